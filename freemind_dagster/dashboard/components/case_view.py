"""One case: why it has its place, its thread, a draft reply, and all that can be done to it."""

from datetime import datetime
from zlib import crc32

import streamlit as st

from freemind_dagster.dashboard import messages, navigation, session
from freemind_dagster.dashboard.components import case_acting, notices, safe, tweet_view
from freemind_dagster.dashboard.components.case_acting import STATUS
from freemind_dagster.dashboard.components.safe import Html, tag
from freemind_dagster.desk.cases import actions, drafts, public_reply
from freemind_dagster.desk.cases.queue import Dossier
from freemind_dagster.domain import french
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.text import readable
from freemind_dagster.domain.tweet import byline
from freemind_dagster.storage.rows import Row

_TONES = {"urgente": "error", "haute": "warning"}
_LATEST_SHOWN = 4


def _chip(words: str, tone: str = "neutral") -> Html:
    return tag("span", words, classes=f"fm-chip fm-{tone}")


def chips(case: Row, now: datetime) -> list[Html]:
    if case["status"] == "ouvert":
        delay = french.duration(abs(case["due_at"].timestamp() - now.timestamp()) / 60)
        state = _chip(f"retard de {delay}", "error") if case["late"] else _chip(f"sous {delay}")
    else:
        state = _chip(STATUS[case["status"]].lower(), "success" if case["status"] == "resolu" else "neutral")
    urgency = _chip(f"{case['urgency']} · {case['priority']}", _TONES.get(case["urgency"], "neutral"))
    return [urgency, state, *([_chip(case["owner"], "info")] if case["owner"] else [])]


def render(dossier: Dossier, now: datetime, seen: int, then: str | None) -> None:
    """`then` is the case that opens once this one is dealt with."""
    case = dossier.case
    seen = case_acting.held(case, seen)
    facts = [case["place"], f"dossier {case['case_id']}", f"échéance le {french.moment(case['due_at'])}"]
    safe.show(
        tag(
            "div", tag("b", byline(case["screen_name"]), classes="fm-case-name"), *chips(case, now), classes="fm-chips"
        ),
        tag("div", case["reason"][:1].upper() + case["reason"][1:], classes="fm-text"),
        tag("div", " · ".join(filter(None, facts[: 3 if case["status"] == "ouvert" else 2])), classes="fm-muted"),
    )
    _buttons(case, seen, then)
    with st.container():
        if "self_harm" in case["signs"]:
            safe.notice("error", tweet_view.SELF_HARM)
        if dossier.incident:
            _incident(dossier.incident)
        _thread(dossier)
    with st.container(key="reply"):
        _reply(dossier)
    _history(dossier, seen)
    _others(dossier, seen)
    _regrouping(dossier, seen)


def _buttons(case: Row, seen: int, then: str | None) -> None:
    def button(label: str, key: str, fields: Row, then: str | None = None, *, disabled: bool = False) -> None:
        arguments = ([case], seen, fields, then)
        name = f"{label}:{case['case_id']}"
        st.button(label, key=name, shortcut=key, disabled=disabled, on_click=case_acting.change, args=arguments)

    person = session.reviewer()
    with st.container(horizontal=True, gap="xsmall"):
        if (case["owner"] or "").lower() == person.lower():
            button("Libérer", "L", {"owner": actions.NOBODY})
        else:
            button("Reprendre" if case["owner"] else "Prendre", "P", {"owner": person})
        button("En attente", "A", {"status": "en_attente"}, then, disabled=case["status"] == "en_attente")
        button("Résoudre", "T", {"status": "resolu"}, then, disabled=case["status"] == "resolu")
        button("Rouvrir", "O", {"status": "ouvert"}, disabled=case["status"] == "ouvert")


def _incident(incident: Row) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        safe.notice("info", f"Incident : {incident['title']}")
        if st.query_params.get("incident") != incident["incident_id"]:
            where = {"incident": incident["incident_id"], "page": None, "view": None}
            st.button("Ses dossiers", shortcut="I", on_click=case_acting.go, kwargs=where)


def _thread(dossier: Dossier) -> None:
    own = set(dossier.case["tweet_ids"])
    shown = [tweet_view.tweet(row, "fm-main" * (row["id"] in own)) for row in dossier.thread]
    if earlier := shown[:-_LATEST_SHOWN]:
        with st.expander(f"Début du fil ({french.counted(len(earlier), 'tweet')})"):
            safe.show(*earlier)
    safe.show(*shown[-_LATEST_SHOWN:])


def _reply(dossier: Dossier) -> None:
    settings, case = session.settings(), dossier.case
    try:
        draft = drafts.write(settings, dossier, ask=False)
    except FreeMindError as error:
        safe.notice("warning", messages.in_french(error))
        return
    # What was typed stays with its case, until the model is asked for another draft.
    key = f"field-E:{case['case_id']}:{crc32(draft.text.encode()) if draft.by_model else ''}"
    label = "Brouillon rédigé par le modèle (E)" if draft.by_model else "Brouillon de réponse (E)"
    text = st.text_area(label, draft.text, key=key, height="content", persist_state="session")
    with st.container():
        if draft.refused:
            safe.caption(f"Le texte du modèle est écarté : il {' et '.join(one.french for one in draft.refused)}.")
        if found := public_reply.faults(text):
            safe.notice("warning", f"Cette réponse sera publique, et elle {' et '.join(one.french for one in found)}.")
    with st.container(horizontal=True, vertical_alignment="center"):
        if link := public_reply.link(case["tweet_ids"][-1], text):
            st.link_button("Répondre sur X", link, type="primary", shortcut="X")
        if drafts.can_ask(settings, dossier) and not (draft.by_model or draft.refused):
            ask = notices.guarded(lambda: drafts.write(settings, dossier, ask=True))
            st.button("Rédiger avec le modèle", key=f"ask:{case['case_id']}", shortcut="M", on_click=ask)
        navigation.tweet_link(case["tweet_ids"][-1], "Étiquettes du tweet")


def _history(dossier: Dossier, seen: int) -> None:
    case = dossier.case
    key = f"field-N:{case['case_id']}"

    def save() -> None:
        if note := st.session_state[key].strip():
            case_acting.change([case], seen, {"note": note})
            if not {"case_clash", "error"} & st.session_state.keys():
                st.session_state[key] = ""

    with st.form(f"note:{case['case_id']}", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input("Note interne (N)", key=key, max_chars=actions.NOTE_CHARS, autocomplete="off")
        st.form_submit_button("Ajouter", on_click=save)
    lines = (f"{french.moment(one['acted_at'])} · {case_acting.in_words(one)}" for one in dossier.history[::-1])
    safe.show(tag("ul", *(tag("li", line) for line in lines), classes="fm-list"))


def _others(dossier: Dossier, seen: int) -> None:
    case = dossier.case
    with st.container(gap="xsmall"):
        safe.show(tag("b", "Autres dossiers de ce client" if dossier.others else "Aucun autre dossier pour ce client"))
        for other in dossier.others:
            name = other["case_id"]
            with st.container(horizontal=True, vertical_alignment="center"):
                safe.text(f"{french.day(other['day'])} · {STATUS[other['status']]} · {other['reason']}")
                st.button("Voir", f"see:{name}", type="tertiary", on_click=case_acting.go, kwargs={"case": name})
                st.button(
                    "Fusionner", f"add:{name}", type="tertiary", on_click=case_acting.merge, args=(case, seen, name)
                )
        if case["screen_name"]:
            customer = {"customer": case["screen_name"]}
            st.page_link(
                navigation.page("replies"), label="Tous ses tweets", icon=":material/history:", query_params=customer
            )


def _regrouping(dossier: Dossier, seen: int) -> None:
    case, state = dossier.case, st.session_state
    owner, other, leaving = (f"{name}:{case['case_id']}:{len(dossier.history)}" for name in ("to", "with", "apart"))
    texts = {
        row["id"]: f"{french.moment(row['created_at'])} · {safe.shortened(readable(row), 80)}" for row in dossier.tweets
    }
    with st.expander("Confier, fusionner ou scinder"):
        with st.form(f"form-{owner}", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
            st.text_input("Nom du responsable", key=owner, max_chars=actions.NAME_CHARS)
            st.form_submit_button(
                "Confier", on_click=lambda: state[owner] and case_acting.change([case], seen, {"owner": state[owner]})
            )
        with st.form(f"form-{other}", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
            st.text_input("Numéro d’un autre dossier, ou de l’un de ses tweets", key=other)
            st.form_submit_button("Fusionner ici", on_click=lambda: case_acting.merge(case, seen, state[other]))
        if len(texts) > 1:
            with st.form(f"form-{leaving}", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
                label = "Tweets à mettre dans un nouveau dossier"
                st.multiselect(label, list(texts), None, texts.__getitem__, leaving, placeholder="", select_all=False)
                st.form_submit_button("Scinder", on_click=lambda: case_acting.split(case, seen, state[leaving]))
