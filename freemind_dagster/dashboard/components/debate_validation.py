"""What a person needs to decide a verdict, and the five things that they can do."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from freemind_dagster.dashboard import session, wording
from freemind_dagster.dashboard.components import notices, safe
from freemind_dagster.dashboard.components.explanation import chips
from freemind_dagster.dashboard.components.safe import tag
from freemind_dagster.dashboard.messages import Refusal
from freemind_dagster.debate import entries as e
from freemind_dagster.debate import narration, risk, validation
from freemind_dagster.debate.experts.panel import NoServer
from freemind_dagster.debate.moderator import Moderator
from freemind_dagster.debate.transcript import Transcript
from freemind_dagster.domain import french
from freemind_dagster.domain.labels import GRAVITY, LABELS, NOT_USEFUL_FORM, VALUES, Labels
from freemind_dagster.review.choices import amend, differences
from freemind_dagster.rules.findings import label_set
from freemind_dagster.storage.journal import reviews

LEVELS: dict[risk.Level, tuple[str, str]] = {
    "LOW": ("faible", "success"),
    "MEDIUM": ("moyen", "warning"),
    "HIGH": ("élevé", "error"),
    "CRITICAL": ("critique", "error"),
}


def moderator() -> Moderator:
    try:
        return Moderator.of(session.settings(), session.home())
    except NoServer:
        raise Refusal("Il faut un serveur de modèles, et aucun n’est configuré.") from None


def render(transcript: Transcript) -> None:
    """Once there is a verdict. The fields stay in place while the debate moves, or what is being typed would go."""
    verdict, decision = transcript.every(e.Verdict)[-1], transcript.last(e.Decision)
    with st.container():
        _verdict(transcript, verdict)
    if transcript.phase != "closed":
        _choices(transcript, verdict)
    elif decision:
        told = narration.tell(decision)
        safe.notice("info", f"{told.speaker} {told.title}.")


def _verdict(transcript: Transcript, verdict: e.Verdict) -> None:
    st.subheader("Verdict" if transcript.phase in ("validation", "closed") else "Dernier verdict", anchor=False)
    safe.show(chips(label_set(verdict.labels), transcript.opened.labels))
    if label_set(verdict.labels) != transcript.opened.labels:
        safe.caption("En couleur : ce qui change par rapport aux étiquettes d’avant le débat.")
    safe.text(narration.summary(transcript))
    points = [
        f"Désaccord sur « {wording.LABEL[label]} » : "
        + ", ".join(f"{wording.value(value)} ({narration.NAMES[seat]})" for seat, value in values.items())
        for label, values in narration.disagreements(transcript).items()
    ]
    points += [f"Avertissement du solveur : {clause.french}" for clause in verdict.ruling.warnings]
    if points:
        safe.show(tag("ul", *(tag("li", point) for point in points), classes="fm-list"))
    _risk(risk.assess(transcript))


def _risk(assessed: risk.Risk) -> None:
    name, tone = LEVELS[assessed.level]
    factors = [
        tag("li", f"{factor.name} (+{french.number(factor.points, 1)}). ", tag("i", factor.mitigation))
        for factor in assessed.factors
    ]
    title = tag("b", f"Risque {name} : {french.number(assessed.score, 1)}")
    safe.show(title, tag("ul", *factors, classes="fm-list"), classes=f"fm-notice fm-{tone}")


def _choices(transcript: Transcript, verdict: e.Verdict) -> None:
    home, waiting, note_key = session.home(), transcript.state == "waiting", f"note:{transcript.id}"
    correction = _Correction(transcript.id, verdict.labels)
    with reviews.ledger(home.journal) as book:
        other = validation.overtaking(book, transcript)

    @notices.guarded
    def decide(action: e.Action) -> None:
        conductor = moderator() if action in ("more", "clarify") else None
        # Read now: the press may have come together with the last change.
        labels = correction.labels() if action == "approve" else verdict.labels
        own = labels if labels != verdict.labels or (action == "approve" and overruled) else None
        validation.decide(
            home.journal,
            transcript,
            "override" if own else action,
            reviewer=session.reviewer(),
            note=st.session_state.get(note_key),
            labels=own,
            last_review=other.id if other else 0,
        )
        if conductor:
            conductor.attend_in_background(transcript.id)
        st.session_state[note_key] = ""

    def button(action: e.Action, name: str, allowed: bool = True, **options: Any) -> None:
        # With the verdict in the key, a click meant for one verdict can't land on the next.
        key = f"{action}:{verdict.number}:{len(transcript.every(e.Decision))}"
        st.button(name, key=key, on_click=decide, args=(action,), disabled=not (waiting and allowed), **options)

    overruled = other is not None and other.labels != verdict.labels
    with st.container():
        if other:
            safe.notice("warning", f"{other.reviewer} a décidé ce tweet depuis : {wording.summary(other.labels)}.")
        if transcript.state == "running":
            safe.notice("info", "Le débat continue. Votre note et votre correction attendent le prochain verdict.")
    with st.expander("Corriger le verdict", key=f"correcting:{transcript.id}"):
        correction.fields()
    st.text_input("Note, ou question pour le juge", key=note_key, max_chars=1000, persist_state="session")
    changes = differences(label_set(verdict.labels), correction.labels())
    with st.container():
        if changes:
            safe.caption(f"Votre correction — {wording.changes(changes)}")
    with st.container(horizontal=True, gap="xsmall"):
        name = "Enregistrer ma correction" if changes else "Remplacer sa décision" if overruled else "Approuver"
        button("approve", name, type="primary")
        button("reject", "Rejeter")
        button("clarify", "Demander une précision")
        button("more", "Un tour de plus", transcript.has_round_left)


@dataclass(frozen=True)
class _Correction:
    """The labels that this person has changed stay theirs. The others follow the verdict."""

    debate_id: str
    verdict: Labels

    def _key(self, name: str) -> str:
        return f"correction:{self.debate_id}:{name}"

    def labels(self) -> Labels:
        state = st.session_state
        shown = state.get(self._key("shown"), {})
        moved = {label: now for label, was in shown.items() if (now := state.get(self._key(label), was)) != was}
        own = state[self._key("own")] = state.get(self._key("own"), {}) | moved
        labels = amend(label_set(self.verdict), {label: own[label] for label in ("utile", "sentiment") if label in own})
        # As current values, not as changes, so that they give way to the guide: a score to its sentiment's range.
        return amend({**label_set(labels), **own}, {})

    def fields(self) -> None:
        """Only what fits the guide is offered."""
        labels = self.labels()
        scale = GRAVITY[labels.sentiment]
        options = {**VALUES, "score_gravite": range(scale.low, scale.high + 1) if labels.utile else (0,)}
        for label in LABELS:
            key = self._key(label)
            if st.session_state.get(key) != getattr(labels, label):
                st.session_state[key] = getattr(labels, label)
            fixed = not labels.utile and label in NOT_USEFUL_FORM
            st.selectbox(wording.LABEL[label], options[label], format_func=wording.value, key=key, disabled=fixed)
        st.session_state[self._key("shown")] = label_set(labels)
