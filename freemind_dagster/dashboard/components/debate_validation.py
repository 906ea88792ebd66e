"""What a person needs to decide a verdict, and the five things that they can do."""

from collections.abc import Sequence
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
from freemind_dagster.domain.labels import GRAVITY, VALUES, Label, Labels, Value
from freemind_dagster.review.choices import amend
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
    verdict, decision = transcript.every(e.Verdict)[-1], transcript.last(e.Decision)
    st.subheader("Verdict", anchor=False)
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
    if transcript.state == "waiting":
        _choices(transcript, verdict)
    elif decision and transcript.phase == "closed":
        told = narration.tell(decision)
        safe.notice("info", f"{told.speaker} {told.title}.")


def _risk(assessed: risk.Risk) -> None:
    name, tone = LEVELS[assessed.level]
    factors = [
        tag("li", f"{factor.name} (+{french.number(factor.points, 1)}). ", tag("i", factor.mitigation))
        for factor in assessed.factors
    ]
    title = tag("b", f"Risque {name} ({assessed.level}) : {french.number(assessed.score, 1)}")
    safe.show(title, tag("ul", *factors, classes="fm-list"), classes=f"fm-notice fm-{tone}")


def _choices(transcript: Transcript, verdict: e.Verdict) -> None:
    home = session.home()
    # With the verdict in each key, a click meant for one verdict can't land on the next.
    prefix = f"{verdict.number}:{len(transcript.every(e.Decision))}"

    @notices.guarded
    def decide(action: e.Action, labels: Labels | None = None) -> None:
        conductor = moderator() if action in ("more", "clarify") else None
        note = st.session_state.get(f"note:{prefix}")
        validation.decide(home.journal, transcript, action, reviewer=session.reviewer(), note=note, labels=labels)
        if conductor:
            conductor.attend_in_background(transcript.id)

    def button(action: e.Action, name: str, labels: Labels | None = None, **options: Any) -> None:
        st.button(name, key=f"{action}:{prefix}", on_click=decide, args=(action, labels), **options)

    with reviews.ledger(home.journal) as book:
        other = validation.overtaking(book, transcript)
    if other:
        safe.notice("warning", f"{other.reviewer} a décidé ce tweet depuis : {wording.summary(other.labels)}.")
    st.text_input("Note, ou question pour le juge", key=f"note:{prefix}", max_chars=1000)
    with st.container(horizontal=True, gap="xsmall"):
        button("approve", "Approuver", type="primary", disabled=other is not None and other.labels != verdict.labels)
        button("reject", "Rejeter")
        button("clarify", "Demander une précision")
        button("more", "Un tour de plus", disabled=not transcript.has_round_left)
    with st.expander("Corriger le verdict"):
        button("override", "Enregistrer ma correction", _own_labels(verdict.labels, prefix))


def _own_labels(start: Labels, prefix: str) -> Labels:
    """Only what fits the guide is offered."""

    def pick(label: Label, labels: Labels, options: Sequence[Value]) -> Labels:
        # A sentiment has its own scores, and so its own widget for them.
        key = f"{label}:{prefix}:{labels.sentiment if label == 'score_gravite' else ''}"
        value = st.selectbox(
            wording.LABEL[label], options, options.index(getattr(labels, label)), wording.value, key=key
        )
        return amend(label_set(labels), {label: value})

    labels = pick("utile", start, VALUES["utile"])
    labels = pick("sentiment", labels, VALUES["sentiment"])
    if not labels.utile:
        return labels
    labels = pick("categorie", labels, VALUES["categorie"])
    labels = pick("type_probleme", labels, VALUES["type_probleme"])
    scale = GRAVITY[labels.sentiment]
    return pick("score_gravite", labels, range(scale.low, scale.high + 1))
