"""Offering a workflow at the foot of the explorer, and replaying it."""

import math
import time
from collections.abc import Sequence
from datetime import UTC, datetime

import streamlit as st

from freemind_dagster.dashboard import messages, wording
from freemind_dagster.dashboard.components import actions, editor, filter_bar, notices, safe
from freemind_dagster.dashboard.components.safe import tag
from freemind_dagster.domain import french
from freemind_dagster.domain.labels import ADAPTERS, LABELS, Label, Value
from freemind_dagster.review.replay import Replay
from freemind_dagster.review.suggestions import Offer
from freemind_dagster.review.workflows import ANY_CORRECTION, Step, Workflow

_STEPS_SHOWN = 3
SECONDS_PER_STEP = 0.7
_ENDINGS = {"completed": "Parcours terminé", "stopped": "Parcours arrêté", "failed": "Parcours interrompu"}


def worded(step: Step) -> str:
    """Untrusted text, since it may quote a search."""
    if step.kind == "open":
        return "Ouvrir un tweet"
    if step == ANY_CORRECTION:
        return "Le corriger vous-même"
    if step.kind == "correct":
        return f"Corriger — {wording.changes(_changes(step))}"
    if step.kind == "export":
        return f"Exporter en {dict(step.details)['format']}"
    parts = (f"{filter_bar.TITLES[name]} : {filter_bar.worded(name, text) or 'tous'}" for name, text in step.details)
    return f"Filtrer — {', '.join(parts)}"


def name_of(workflow: Workflow) -> str:
    if workflow.is_loop:
        changes = wording.changes(_changes(workflow.steps[-1]))
        return "Ouvrir et corriger à la suite" + (f" ({changes})" if changes else "")
    verbs = {"open": "lire", "correct": "corriger", "export": "exporter"}
    subjects = [
        filter_bar.worded(name, text)
        if name in ("type_probleme", "categorie", "sentiment", "last_days", "search")
        else f"{filter_bar.TITLES[name].lower()} {filter_bar.worded(name, text).lower()}"
        for step in workflow.steps
        if step.kind == "filter"
        for name, text in step.details
        if text
    ]
    doing = ", ".join(dict.fromkeys(verbs[step.kind] for step in workflow.steps if step.kind in verbs)) or "filtrer"
    return doing.capitalize() + (f" ({', '.join(subjects)})" if subjects else "")


def _changes(step: Step) -> dict[Label, Value]:
    texts = dict(step.details)
    return {label: ADAPTERS[label].validate_python(texts[label]) for label in LABELS if label in texts}


def render() -> None:
    """Last on the page: a replay moves on once the previous step has been drawn."""
    replay: Replay | None = st.session_state.get("replay")
    saved = st.session_state.pop("just_saved", ())
    if replay and replay.state == "asking" and st.query_params.get("tweet") in saved:  # with the tweet's own form
        st.session_state.pop("acted", None)
        replay.move_on()
    elif replay and replay.state == "asking" and "tweet" not in st.query_params:
        replay.stop()
    if st.session_state.pop("acted", False):
        if replay:  # the reviewer has taken over
            replay.stop()
            replay = st.session_state["replay"] = None
        if offer := actions.suggestions().offer():
            st.session_state["offer"] = offer
    with st.bottom:
        if replay:
            _replay(replay)
        elif "offer" in st.session_state:
            _offer()
    if replay and replay.state == "running":
        time.sleep(SECONDS_PER_STEP)
        _advance(replay)
        st.rerun()


@st.fragment(run_every=1)
def _offer() -> None:
    offer: Offer | None = st.session_state.get("offer")
    if offer is None:
        st.rerun()
    seconds = (offer.expires_at - datetime.now(UTC)).total_seconds()
    if seconds <= 0:
        actions.suggestions().answer(st.session_state.pop("offer"), "expired")
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        progress = f"{french.counted(offer.done, 'étape faite')} sur {len(offer.workflow.steps)}"
        steps = [worded(step) for step in offer.remaining[:_STEPS_SHOWN]]
        steps += ["Ouvrir le suivant, et ainsi de suite"] if offer.workflow.is_loop else []
        safe.show(
            tag("b", f"Continuer ce parcours ? {name_of(offer.workflow)}"),
            tag(
                "div",
                f"Confiance {french.percent(offer.confidence)} · {progress} · {math.ceil(seconds)} s",
                classes="fm-muted",
            ),
            _steps([(words, "neutral") for words in steps]),
        )
        st.button("Continuer", key="accept_offer", type="primary", on_click=_accept)
        st.button("Non merci", key="reject_offer", on_click=_reject)


def _steps(steps: Sequence[tuple[str, str]]) -> safe.Html:
    return tag("div", *(tag("span", text, classes=f"fm-chip fm-{tone}") for text, tone in steps), classes="fm-chips")


@notices.guarded
def _accept() -> None:
    suggestions = actions.suggestions()
    if (offer := st.session_state.pop("offer", None)) and suggestions.answer(offer, "accepted"):
        st.session_state["replay"] = Replay(suggestions, offer)
        st.session_state["replay_opened"] = {st.query_params.get("tweet")}


@notices.guarded
def _reject() -> None:
    if offer := st.session_state.pop("offer", None):
        actions.suggestions().answer(offer, "rejected")


def _replay(replay: Replay) -> None:
    steps = replay.steps
    current = {"failed": "error", "stopped": "neutral"}.get(replay.state, "info")
    marked = [
        (f"✓ {worded(step)}", "success")
        if place < replay.made
        else (worded(step), current if place == replay.made else "neutral")
        for place, step in enumerate(steps)
    ]
    title = _ENDINGS.get(replay.state, "Parcours en cours")
    changes = _changes(steps[replay.made]) if replay.state == "asking" else {}
    if changes:
        title = f"Changer les étiquettes de ce tweet ? {wording.changes(changes)}"
    elif replay.state == "asking":
        title = "Corrigez ou acceptez ce tweet : le parcours reprend ensuite."
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        safe.show(tag("b", title), replay.failure and f". {replay.failure}", _steps(marked))
        # In the keys, so that a second click can't answer for the next tweet.
        tweet = st.query_params.get("tweet")
        if changes:
            st.button("Oui, corriger", key=f"confirm_step:{tweet}", type="primary", on_click=_confirm, args=(replay,))
        if replay.state == "asking" and replay.offer.workflow.is_loop:
            st.button("Tweet suivant", key=f"pass_step:{tweet}", on_click=_pass, args=(replay,))
        if replay.is_over:
            st.button("Fermer", key="close_replay", on_click=st.session_state.pop, args=("replay", None))
        else:
            st.button("Arrêter", key="stop_replay", on_click=notices.guarded(replay.stop))


def _confirm(replay: Replay) -> None:
    if replay.state == "asking":
        _advance(replay, confirmed=True)


def _pass(replay: Replay) -> None:
    if replay.state == "asking":
        replay.move_on()


@notices.guarded
def _advance(replay: Replay, confirmed: bool = False) -> None:
    replay.advance(_make, confirmed=confirmed)
    st.session_state.pop("acted", None)


def _make(step: Step) -> None:
    details = dict(step.details)
    if step.kind == "filter":
        actions.set_filters(details)
        if not actions.listing().total:
            raise messages.Refusal("Aucun tweet ne correspond à ces filtres.")
    elif step.kind == "open":
        _open_next()
    elif step.kind == "correct":
        editor.correct(st.query_params.get("tweet"), _changes(step))
    else:
        actions.close_tweet()
        actions.export(details["format"], verbatim=details["verbatim"] == "true")


def _open_next() -> None:
    """The first tweet that nobody has decided: down the page from the one that is open, then from its top."""
    opened, rows = st.session_state["replay_opened"], actions.listing().rows
    after = next((place for place, row in enumerate(rows) if row["id"] == st.query_params.get("tweet")), 0)
    for row in (*rows[after:], *rows[:after]):
        if row["id"] not in opened and row["label_source"] != "human":
            opened.add(row["id"])
            actions.open_tweet(row["id"])
            return
    raise messages.Refusal("Cette page n’a plus de tweet à relire.")
