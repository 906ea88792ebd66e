"""One debate in a terminal: its messages as they arrive, and the person's answers."""

import io
import os
import select
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, field
from typing import cast, get_args

from freemind_dagster.cli.commands.explain import gate_lines
from freemind_dagster.cli.decided import publish_days
from freemind_dagster.cli.output import harmless, say, to_json
from freemind_dagster.debate import entries as e
from freemind_dagster.debate import narration, record, risk, validation
from freemind_dagster.debate.experts.panel import load_panel
from freemind_dagster.debate.moderator import Conducted, Moderator, conducting
from freemind_dagster.debate.transcript import CLOSED, Transcript
from freemind_dagster.domain.errors import FreeMindError, InputError
from freemind_dagster.domain.labels import ADAPTERS, LABELS, VALUES, Labels
from freemind_dagster.review.choices import Unfit, amend
from freemind_dagster.review.reviewer import default_reviewer
from freemind_dagster.rules.findings import in_words, label_set, spelled
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.queries import current_tables

_ANSWERS = "approve, reject, more, clarify QUESTION, override LABEL=VALUE..., stop or later"


@dataclass
class Sitting:
    settings: Settings
    home: Home
    as_json: bool
    _shown: int = 0
    _asked_after: int = 0
    _typed: bytearray = field(default_factory=bytearray)

    def hold(self, name: str, strategy: e.Strategy | None, *, new: bool) -> None:
        """Opens a debate on the tweet, or goes on with its last."""
        earlier = record.find(self.home.journal, name)
        fresh = new or not earlier or strategy not in (None, earlier.opened.strategy)
        if earlier and not fresh and earlier.state in CLOSED:
            self._finish(earlier)
            say(f"This debate is over ({earlier.state}). To hold another, add --new.")
            return
        moderator = self._moderator()
        tweet_id = earlier.opened.tweet_id if earlier else name
        self._conduct(
            moderator, earlier.id if earlier and not fresh else moderator.open(tweet_id, strategy or "debate")
        )

    def replay(self, name: str, *, stop: bool) -> None:
        debate_id = self._existing(name).id
        if stop:
            validation.stop(self.home.journal, debate_id, default_reviewer(self.settings))
        self._finish(record.load(self.home.journal, debate_id))

    def decide(self, name: str, answer: str) -> None:
        transcript = self._existing(name)
        self._shown = len(transcript.entries)
        # Only these need a server, whose settings are then checked before anything is recorded.
        moderator = self._moderator() if answer.lower().split()[:1] in (["more"], ["clarify"]) else None
        self._answer(transcript, answer)
        if moderator:
            with suppress(Conducted), conducting(self.home, transcript.id):  # or whoever conducts it will go on
                moderator.advance(transcript.id)
        self._conclude(record.load(self.home.journal, transcript.id))

    def _moderator(self) -> Moderator:
        return Moderator(self.settings, self.home, load_panel(self.settings), watch=self._show)

    def _existing(self, name: str) -> Transcript:
        if transcript := record.find(self.home.journal, name):
            return transcript
        raise InputError(f"There is no debate about {name!r}. Open one with `freemind debate ID`.")

    def _conduct(self, moderator: Moderator, debate_id: str) -> None:
        journal = self.home.journal
        with conducting(self.home, debate_id):
            validation.resume(journal, debate_id)
            try:
                transcript = moderator.attend(debate_id, self._listen)
            except KeyboardInterrupt:
                if record.load(journal, debate_id).state != "waiting":
                    validation.stop(journal, debate_id, default_reviewer(self.settings))
                transcript = record.load(journal, debate_id)
        self._conclude(transcript)

    def _conclude(self, transcript: Transcript) -> None:
        self._finish(transcript)
        command = f"freemind debate {transcript.opened.tweet_id}"
        if transcript.state in ("approved", "overridden"):
            with redirect_stdout(sys.stderr if self.as_json else sys.stdout):
                publish_days(self.settings, current_tables.unpublished_days(self.home))
        elif transcript.state == "waiting":
            say(f"No label has changed. Validate in the dashboard, or with `{command} --decide approve`.")
        elif transcript.state == "stopped":
            say(f"Stopped. The transcript is kept, and `{command}` goes on from there.")
        elif transcript.state == "abandoned":
            raise FreeMindError("No expert gave a usable answer. Try --new with a larger model or --answer-tokens.")

    def _finish(self, transcript: Transcript) -> None:
        self._show(transcript)
        if self.as_json:
            verdict, assessed = transcript.last(e.Verdict), risk.assess(transcript)
            outcome = {
                **{name: getattr(transcript, name) for name in ("id", "state", "phase", "round", "requests")},
                "tweet_id": transcript.opened.tweet_id,
                "verdict": verdict and verdict.labels.model_dump(),
                "risk": {"score": assessed.score, "level": assessed.level},
                "entries": [entry.model_dump() | {"at": entry.at} for entry in transcript.entries],
            }
            print(to_json(outcome))

    def _show(self, transcript: Transcript) -> None:
        for count in range(self._shown + 1, len(transcript.entries) + 1):
            lines = [*map(harmless, _lines(transcript.until(count)))]
            print(*lines, sep="\n", file=sys.stderr if self.as_json else sys.stdout, flush=True)
        self._shown = max(self._shown, len(transcript.entries))

    def _listen(self, transcript: Transcript) -> bool:
        if self._asked_after != len(transcript.entries):
            self._asked_after = len(transcript.entries)
            say(f"Your decision? {_ANSWERS}")
        line = self._read_line()
        if line == "" or (line or "").strip().lower() == "later":
            return False
        if line and line.strip():
            try:
                self._answer(transcript, line)
            except InputError as error:
                say(str(error))
        return True

    def _read_line(self) -> str | None:
        """None while nothing has been typed, and empty at the end of the input."""
        try:
            source = sys.stdin.fileno()
        except (io.UnsupportedOperation, AttributeError):
            return sys.stdin.readline() if sys.stdin else ""
        while not self._typed.endswith(b"\n"):
            if not select.select([source], [], [], 0)[0]:
                return None
            if not (byte := os.read(source, 1)):
                break
            self._typed += byte
        line = self._typed.decode(errors="replace")
        self._typed.clear()
        return line

    def _answer(self, transcript: Transcript, answer: str) -> None:
        word, _, rest = answer.encode(errors="replace").decode().strip().partition(" ")
        journal, reviewer, action = self.home.journal, default_reviewer(self.settings), cast(e.Action, word.lower())
        if word.lower() == "stop":
            validation.stop(journal, transcript.id, reviewer)
        elif action not in get_args(e.Action):
            raise InputError(f"{word!r} is not an answer. Give {_ANSWERS}.")
        elif action == "override":
            validation.decide(journal, transcript, action, reviewer=reviewer, labels=_overriding(transcript, rest))
        else:
            validation.decide(journal, transcript, action, reviewer=reviewer, note=rest)


def _overriding(transcript: Transcript, pairs: str) -> Labels:
    """The verdict, but for the labels that are named."""
    changes = {}
    for pair in pairs.lower().replace(",", " ").split() or [""]:
        name, _, text = pair.partition("=")
        label = next((label for label in LABELS if label == name.replace("-", "_")), None)
        if label is None:
            raise InputError(f"Name the labels to change, as in `override categorie=question`: {', '.join(LABELS)}.")
        try:
            changes[label] = ADAPTERS[label].validate_python(text)
        except ValueError:
            raise InputError(f"{label}={text}: choose from {', '.join(map(spelled, VALUES[label]))}.") from None
    verdict = transcript.last(e.Verdict)
    try:
        return amend(label_set(verdict.labels) if verdict else transcript.opened.labels, changes)
    except Unfit as error:
        raise InputError(f"These labels don't fit the guide: {error}.") from None


def _lines(transcript: Transcript) -> Iterator[str]:
    """For the last entry."""
    entry = transcript.entries[-1]
    told = narration.tell(entry)
    if isinstance(entry, e.Opened):
        yield f"Débat {transcript.id} sur le tweet {entry.tweet_id} de @{entry.author} : {entry.text}"
    yield f"[{told.speaker}] {told.title}"
    body = [in_words(told.labels) if told.labels else "", told.text, *told.details]
    if isinstance(entry, e.Opened):
        body += [f"{source.ref} : {source.title}" for source in entry.sources]
    for citation in told.citations:
        body.append(f"{citation.source or '?'} : « {citation.quote} »{'' if citation.found else ' INTROUVABLE'}")
    if isinstance(entry, e.Vote):
        body += [f"{narration.NAMES[seat]} : {in_words(ballot)}" for seat, ballot in entry.ballots.items()]
    if told.ruling:
        body += gate_lines(told.ruling)
    yield from (f"    {line}" for line in body if line)
    if isinstance(entry, e.Verdict):
        yield from _briefing(transcript, entry)


def _briefing(transcript: Transcript, verdict: e.Verdict) -> Iterator[str]:
    assessed = risk.assess(transcript)
    yield ""
    yield f"Résumé : {narration.summary(transcript)}"
    yield f"Verdict : {in_words(verdict.labels)}"
    yield f"Avant : {in_words(transcript.opened.labels)}"
    for label, values in narration.disagreements(transcript).items():
        yield f"Désaccord sur {label} : " + ", ".join(f"{spelled(v)} ({narration.NAMES[s]})" for s, v in values.items())
    yield f"Risque : {assessed.level} ({narration.decimal(assessed.score)})"
    for factor in assessed.factors:
        yield f"    +{narration.decimal(factor.points)} {factor.name}. {factor.mitigation}"
