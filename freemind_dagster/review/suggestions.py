"""Each reviewer's actions, the workflows offered to them and what became of each offer, kept in the journal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Literal, NamedTuple

from freemind_dagster.review import workflows
from freemind_dagster.review.workflows import Step, Steps, Workflow
from freemind_dagster.settings import Settings
from freemind_dagster.storage.journal import events
from freemind_dagster.storage.journal.database import Journal
from freemind_dagster.storage.journal.events import Event, Log

_ACTION, _OFFER, _OUTCOME = "action", "suggestion_offer", "suggestion_outcome"
_PAUSE = timedelta(minutes=30)
_REMEMBERED_ACTIONS = 2_000

CLEAR = Step("filter")

Answer = Literal["accepted", "rejected", "expired", "superseded"]
Ending = Literal["completed", "failed", "stopped"]


@dataclass(frozen=True)
class Offer:
    id: int
    workflow: Workflow
    confidence: float
    done: int
    expires_at: datetime

    @property
    def remaining(self) -> Steps:
        return self.workflow.steps[self.done :]


class Logged(NamedTuple):
    """An offer as the journal keeps it: the workflow by its key alone, as its steps may name a customer."""

    id: int
    at: datetime
    workflow: str
    confidence: float
    action: int
    expires_at: datetime
    outcomes: list[Answer | Ending]


@dataclass(frozen=True)
class Suggestions:
    journal: Journal
    settings: Settings
    reviewer: str
    now: Callable[[], datetime] = field(default=partial(datetime.now, UTC))

    def record(self, step: Step, tweets: Sequence[str] = ()) -> None:
        """`tweets` are those that the action is about: forgetting any of them erases it."""
        with events.log(self.journal, exclusive=True) as log:
            self._close_open_offer(log, "superseded")
            log.add(_ACTION, self.reviewer, {"kind": step.kind, "details": step.details, "tweets": list(tweets)})

    def offer(self) -> Offer | None:
        """Of the workflows being started, the one likely to save most steps. None while an offer is up."""
        with events.log(self.journal, exclusive=True) as log:
            offers, actions = self._offers(log), self._actions(log)
            if not actions or (offers and not offers[-1].outcomes):
                return None
            sittings = _sittings(actions)
            candidates = []
            for workflow in workflows.mine(sittings, self.settings.suggestion_min_count):
                similarity, done = workflows.match(workflow, sittings[-1])
                if similarity < self.settings.suggestion_match or done == len(workflow.steps):
                    continue
                confidence = workflow.confidence(_rejections(offers, workflow.key))
                began = actions[-min(done, len(actions))].id
                # Somebody who has said no is not asked again at their next step.
                declined = any(o.action >= began and o.outcomes[0] in ("rejected", "expired") for o in offers)
                if workflow.is_loop:  # nor at their next tweet
                    sat_down = actions[-len(sittings[-1])].id
                    declined = any(o.action >= sat_down and o.outcomes[0] == "rejected" for o in offers)
                if confidence >= self.settings.suggestion_min_confidence and not declined:
                    saving = confidence * similarity * sum(map(_worth, workflow.steps[done:]))
                    candidates.append((saving, done, confidence, workflow))
            if not candidates:
                return None
            _, done, confidence, workflow = max(candidates, key=lambda candidate: candidate[:2])
            expires_at = self.now() + timedelta(seconds=self.settings.suggestion_seconds)
            data = {"workflow": workflow.key, "confidence": confidence, "done": done, "action": actions[-1].id}
            event = log.add(_OFFER, self.reviewer, data | {"expires_at": expires_at.isoformat()})
        return Offer(event.id, workflow, confidence, done, expires_at)

    def answer(self, offer: Offer, answer: Answer) -> bool:
        """False if it came too late."""
        with events.log(self.journal, exclusive=True) as log:
            return self._offers(log)[-1].id == offer.id and self._close_open_offer(log, answer) == answer

    def end_replay(self, offer: Offer, ending: Ending) -> None:
        with events.log(self.journal) as log:
            log.add(_OUTCOME, self.reviewer, {"offer": offer.id, "outcome": ending})

    def known(self) -> list[tuple[Workflow, int]]:
        """Each workflow, with its rejections."""
        with events.log(self.journal, exclusive=True) as log:
            offers, actions = self._offers(log), self._actions(log)
        found = workflows.mine(_sittings(actions), self.settings.suggestion_min_count)
        return [(workflow, _rejections(offers, workflow.key)) for workflow in found]

    def offers(self) -> list[Logged]:
        with events.log(self.journal, exclusive=True) as log:
            return self._offers(log)

    def _actions(self, log: Log) -> list[Event]:
        after = events.id_before_the_last(self.journal, _REMEMBERED_ACTIONS, _ACTION, self.reviewer)
        return log.read(_ACTION, self.reviewer, after=after)

    def _offers(self, log: Log) -> list[Logged]:
        """Oldest first. One whose time is up is logged as expired here, as its tab may have been closed."""
        offers = {
            event.id: Logged(
                event.id,
                event.at,
                event.data["workflow"],
                event.data["confidence"],
                event.data["action"],
                datetime.fromisoformat(event.data["expires_at"]),
                [],
            )
            for event in log.read(_OFFER, self.reviewer)
        }
        for event in log.read(_OUTCOME, self.reviewer):
            if offer := offers.get(event.data["offer"]):
                offer.outcomes.append(event.data["outcome"])
        for offer in offers.values():
            if not offer.outcomes and self.now() >= offer.expires_at:
                log.add(_OUTCOME, self.reviewer, {"offer": offer.id, "outcome": "expired"})
                offer.outcomes.append("expired")
        return list(offers.values())

    def _close_open_offer(self, log: Log, answer: Answer) -> Answer | None:
        offers = self._offers(log)
        if not offers or offers[-1].outcomes:
            return None
        log.add(_OUTCOME, self.reviewer, {"offer": offers[-1].id, "outcome": answer})
        return answer


def _worth(step: Step) -> float:
    """A correction left to the reviewer saves only the way to it."""
    return 0.5 if step == workflows.ANY_CORRECTION else 1


def _rejections(offers: Sequence[Logged], key: str) -> int:
    count = 0
    for offer in offers:
        if offer.workflow == key and "rejected" in offer.outcomes:
            count += 1
        elif offer.workflow == key and "accepted" in offer.outcomes:
            count = max(count - 2, 0)
    return count


def _sittings(actions: Sequence[Event]) -> list[Steps]:
    """A long pause, an export or clearing the filters ends a piece of work. The last one is under way, or empty."""
    sittings: list[list[Step]] = [[]]
    for before, action in zip([None, *actions], actions, strict=False):
        step = Step(action.data["kind"], tuple(map(tuple, action.data["details"])))
        if before and action.at - before.at > _PAUSE:
            sittings.append([])
        if step != CLEAR:
            sittings[-1].append(step)
        if step == CLEAR or step.kind == "export":
            sittings.append([])
    return [tuple(steps) for steps in sittings]
