"""The form that accepts or corrects one tweet's labels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from freemind_dagster.dashboard import messages, wording
from freemind_dagster.dashboard.components import actions, deciding, declared, notices, safe
from freemind_dagster.domain import french
from freemind_dagster.domain.declarations import Chosen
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
    """The solver's. It is offered, but the form starts on the labels that the page shows."""

    def key(self, name: str) -> str:
        return f"{name}:{self.case.id}:{deciding.count()}"

    def picked(self) -> dict[Label, Any]:
        return {label: st.session_state.get(self.key(label), self.case.row[label]) for label in _PICKED}

    def values(self) -> Chosen:
        """The declared labels that the reviewer has changed. The others stay the machine's."""
        picked = {label.name: st.session_state.get(self.key(f"declared_{label.name}")) for label in declared.labels()}
        changed = {name: value for name, value in picked.items() if value and value != self.case.row.get(name)}
        return {} if self.picked()["utile"] is False else changed

    def labels(self) -> Labels | None:
        """None while one is missing."""
        picked = self.picked()
        if picked["utile"] is False:
            picked = {"utile": False, "sentiment": picked["sentiment"]}
        elif (score := st.session_state.get(self.key(f"score_{picked['sentiment']}"))) is not None:
            picked["score_gravite"] = score
        try:
            return amend(self.case.row, picked)
        except Unfit:
            return None


def hold(case: Case) -> Case:
    """The tweet as the form has it, for the rest of the page to show the same labels. Call it before `render`."""
    form: _Form | None = st.session_state.get("editing")
    # Streamlit drops a widget's state once it is off the page: the reviewer left, and now sees the tweet afresh.
    if form is None or form.case.id != case.id or form.key("note") not in st.session_state:
        form = st.session_state["editing"] = _Form(case, case.proposal())
    return form.case


def render(more_buttons: Callable[[], None]) -> None:
    form: _Form = st.session_state["editing"]
    labels = form.labels()
    changed = differences(form.case.row, labels) if labels else {}
    with st.container(horizontal=True):
        st.button(
            "Enregistrer" if changed or form.values() else "Accepter",
            key=form.key("accept"),
            type="primary",
            icon=":material/check:",
            shortcut="A",
            disabled=labels is None,
            on_click=notices.guarded(_save),
            args=(form, {}),
        )
        more_buttons()
    if labels is None:
        safe.caption("Choisissez les étiquettes manquantes.")
    elif changed or form.values():
        words = filter(None, [wording.changes(changed), *declared.words(form.values())])
        safe.caption(f"Votre correction — {', '.join(words)}")
    else:
        safe.caption(f"Accepter confirme : {wording.summary(labels)}.")
    _fields(form, labels)
    _declared_fields(form)
    with st.container(horizontal=True, gap="xsmall"):
        _alternatives(form, labels, with_proposal=not changed)
    st.text_input(
        "Note", key=form.key("note"), max_chars=1000, placeholder="Note (facultative)", label_visibility="collapsed"
    )


def correct(tweet_id: str | None, changes: Changes) -> None:
    """Save the open form with these changes, as its own buttons do."""
    form: _Form | None = st.session_state.get("editing")
    if form is None or form.case.id != tweet_id:
        raise messages.Refusal("Aucun tweet n’est ouvert.")
    if not _save(form, changes):
        raise messages.Refusal("Quelqu’un d’autre vient de décider pour ce tweet.")


def _alternatives(form: _Form, labels: Labels | None, *, with_proposal: bool) -> None:
    """Each corrects and saves in one press."""

    def button(words: str, key: str, changes: Changes) -> None:
        # The changes are in the button's key, so a press can't land on another that has taken its place.
        name = form.key(f"alternative:{key}:{changes}")
        st.button(
            words,
            key=name,
            shortcut=key,
            size="small",
            wrap=True,
            on_click=notices.guarded(_save),
            args=(form, changes),
        )

    others = form.case.alternatives(labels)[:_ALTERNATIVES] if labels else []
    for number, other in enumerate(others, 1):
        button(_worded(other), str(number), {other.label: other.value})
    proposed = differences(form.case.row, form.proposal) if form.proposal and with_proposal else {}
    if form.proposal and proposed and proposed not in ({other.label: other.value} for other in others):
        words = ", ".join(_proposed(form.case, *change) for change in proposed.items())
        button(f"Le solveur propose {words}", "S", differences({}, form.proposal))


def _proposed(case: Case, label: Label, value: Value) -> str:
    share = _share(case, label, value)
    return f"**{_name(label, value)}**" + (f" ({french.percent(share)})" if share and label in _PICKED else "")


def _worded(other: Alternative) -> str:
    origin = "contrôle" if other.probability is None else french.percent(other.probability)
    return f"Plutôt **{_name(other.label, other.value)}** ({origin})"


def _name(label: Label, value: Value) -> str:
    if label == "utile":
        return "Utile" if value else "Non utile"
    return f"gravité {value}" if label == "score_gravite" else wording.value(value)


def _fields(form: _Form, labels: Labels | None) -> None:
    useless = form.picked()["utile"] is False
    for label in _PICKED:
        st.pills(
            wording.LABEL[label],
            VALUES[label],
            default=form.case.row[label],
            required=True,
            format_func=partial(_option, form.case, label),
            key=form.key(label),
            disabled=useless and label in ("categorie", "type_probleme"),
            size="small",
        )
    if labels and labels.utile:
        scale = GRAVITY[labels.sentiment]
        scores, key = range(scale.low, scale.high + 1), form.key(f"score_{labels.sentiment}")
        start = amend(form.case.row, form.picked()).score_gravite
        st.pills("Gravité", scores, default=start, required=True, format_func=wording.value, key=key, size="small")


def _declared_fields(form: _Form) -> None:
    with st.container(horizontal=True):
        for label in declared.labels():
            names, given = [value.name for value in label.answers], form.case.row.get(label.name)
            st.selectbox(
                label.french,
                names,
                names.index(given) if given in names else None,
                partial(declared.french, label),
                key=form.key(f"declared_{label.name}"),
                placeholder="Sans valeur",
                disabled=form.picked()["utile"] is False,
                width=200,
            )


def _share(case: Case, label: Label, value: Value) -> float:
    """For the agent's own answer, the figure that the table of answers shows."""
    if (answer := case.answers.get(label)) is None:
        return 0
    return (answer.value == value and answer.confidence) or answer.probabilities.get(value, 0)


def _option(case: Case, label: Label, value: Value) -> str:
    share = _share(case, label, value)
    return wording.value(value) + (f" · {french.percent(share)}" if share >= _WORTH_SHOWING else "")


def _save(form: _Form, changes: Changes) -> bool:
    """False if somebody else has decided otherwise."""
    row, picked = form.case.row, form.labels()
    try:
        labels = amend(picked.model_dump() if picked else row | form.picked(), changes)
    except Unfit:
        raise messages.Refusal("Il manque une étiquette, ou cette correction ne convient pas aux autres.") from None
    # What the reviewer chose, without what followed from it: that is what another tweet can be given.
    chosen = {label: value for label, value in differences(row, labels).items() if label in _PICKED}
    if chosen.get("utile") is False:
        chosen = {label: value for label, value in chosen.items() if label in ("utile", "sentiment")}
    note, values = st.session_state.get(form.key("note")), form.values() if labels.utile else {}
    saved = deciding.save({form.case.id: labels}, form.case.seen, note, values)
    if saved and (chosen := chosen or differences(row, labels)):
        actions.note_correction(saved, chosen)
    return bool(saved)
