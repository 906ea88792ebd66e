"""The form that accepts or corrects one tweet's labels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from freemind_dagster.dashboard import wording
from freemind_dagster.dashboard.components import actions, deciding, notices, safe
from freemind_dagster.domain import french
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.labels import GRAVITY, VALUES, Label, Labels, Value
from freemind_dagster.review.cases import Alternative, Case
from freemind_dagster.review.choices import Changes, Unfit, amend, differences

_PICKED: tuple[Label, ...] = ("utile", "categorie", "type_probleme", "sentiment")
_ALTERNATIVES = 3
_WORTH_SHOWING = 0.1


@dataclass(frozen=True)
class _Form:
    """The tweet as it was when the reviewer opened it: a decision made since is a conflict."""

    case: Case
    proposal: Labels | None

    def key(self, name: str) -> str:
        return f"{name}:{self.case.id}:{deciding.count()}"

    @property
    def start(self) -> dict[str, Any]:
        return self.proposal.model_dump() if self.proposal else self.case.row

    @property
    def stored(self) -> Labels | None:
        try:
            return amend(self.case.row, {})
        except Unfit:
            return None

    def picked(self) -> dict[Label, Any]:
        return {label: st.session_state.get(self.key(label), self.start[label]) for label in _PICKED}

    def labels(self) -> Labels | None:
        """None while one is missing."""
        picked = self.picked()
        if picked["utile"] is False:
            picked = {"utile": False, "sentiment": picked["sentiment"]}
        elif (score := st.session_state.get(self.key(f"score_{picked['sentiment']}"))) is not None:
            picked["score_gravite"] = score
        try:
            return amend(self.start, picked)
        except Unfit:
            return None


def render(case: Case, more_buttons: Callable[[], None] = lambda: None) -> None:
    form: _Form | None = st.session_state.get("editing")
    # Streamlit drops a widget's state once it is off the page: the reviewer left, and now sees the tweet afresh.
    if form is None or form.case.id != case.id or form.key("note") not in st.session_state:
        form = st.session_state["editing"] = _Form(case, case.proposal())
    labels = form.labels()
    with st.container(horizontal=True):
        edited = labels != form.proposal
        st.button(
            "Enregistrer" if edited else "Accepter",
            key=form.key("accept"),
            type="primary",
            icon=":material/check:",
            shortcut="A",
            disabled=labels is None,
            on_click=_save,
            args=(form, {}),
        )
        if form.proposal and form.stored and form.stored != form.proposal:
            st.button("Garder l’actuel", key=form.key("keep"), shortcut="G", on_click=_keep, args=(form,))
        more_buttons()
    with st.container():
        if labels is None:
            safe.caption("Choisissez les étiquettes manquantes.")
        elif changed := differences(case.row, labels):
            safe.caption(f"{'Votre correction' if edited else 'La proposition change'} — {wording.changes(changed)}")
        else:
            safe.caption("Accepter confirme les étiquettes actuelles.")
        if labels:
            _alternatives(form, labels)
    _fields(form, labels)


def shown_case() -> Case | None:
    form: _Form | None = st.session_state.get("editing")
    return form.case if form else None


def _alternatives(form: _Form, labels: Labels) -> None:
    with st.container(horizontal=True, gap="xsmall"):
        for number, other in enumerate(form.case.alternatives(labels)[:_ALTERNATIVES], 1):
            st.button(
                _worded(other),
                key=form.key(f"alternative_{number}"),
                shortcut=str(number),
                help="Corrige cette étiquette et enregistre.",
                on_click=_save,
                args=(form, {other.label: other.value}),
            )


def _worded(other: Alternative) -> str:
    name = wording.value(other.value) if other.label != "utile" else "Utile" if other.value else "Non utile"
    return f"Plutôt **{name}** ({'contrôle' if other.probability is None else french.percent(other.probability)})"


def _fields(form: _Form, labels: Labels | None) -> None:
    useless = form.picked()["utile"] is False
    for label in _PICKED:
        st.pills(
            wording.LABEL[label],
            VALUES[label],
            default=form.start[label],
            required=True,
            format_func=partial(_option, form.case, label),
            key=form.key(label),
            disabled=useless and label in ("categorie", "type_probleme"),
            size="small",
        )
    if labels and labels.utile:
        scale = GRAVITY[labels.sentiment]
        scores, key = range(scale.low, scale.high + 1), form.key(f"score_{labels.sentiment}")
        start = amend(form.start, {**form.picked()}).score_gravite
        st.pills("Gravité", scores, default=start, required=True, format_func=wording.value, key=key, size="small")
    st.text_input(
        "Note", key=form.key("note"), max_chars=1000, placeholder="Note (facultative)", label_visibility="collapsed"
    )


def _option(case: Case, label: Label, value: Value) -> str:
    share = case.answers[label].probabilities.get(value, 0) if label in case.answers else 0
    return wording.value(value) + (f" · {french.percent(share)}" if share >= _WORTH_SHOWING else "")


@notices.guarded
def _keep(form: _Form) -> None:
    deciding.save({form.case.id: form.stored}, form.case.seen, st.session_state.get(form.key("note")))


@notices.guarded
def _save(form: _Form, changes: Changes) -> None:
    picked = form.labels()
    if picked is None:
        raise InputError("Choisissez les étiquettes manquantes.")
    labels = amend(picked.model_dump(), changes)
    # What the reviewer chose, without what followed from it: that is what another tweet can be given.
    chosen = {label: value for label, value in differences(form.start, labels).items() if label in _PICKED}
    if chosen.get("utile") is False:
        chosen = {label: value for label, value in chosen.items() if label in ("utile", "sentiment")}
    saved = deciding.save({form.case.id: labels}, form.case.seen, st.session_state.get(form.key("note")))
    if saved and (chosen := chosen or differences(form.start, labels)):
        actions.note_correction(saved, chosen)
