"""À traiter: the queue of cases, beside the one that is open."""

import math
from datetime import datetime
from pathlib import Path

import streamlit as st

from freemind_dagster.dashboard import session
from freemind_dagster.dashboard.components import case_acting, case_view, fields, notices, safe
from freemind_dagster.dashboard.components.safe import tag
from freemind_dagster.desk.cases import queue
from freemind_dagster.domain import french
from freemind_dagster.domain.text import readable
from freemind_dagster.domain.tweet import byline
from freemind_dagster.storage.queries import cases
from freemind_dagster.storage.queries.cases import View
from freemind_dagster.storage.rows import Row

_PER_PAGE = 7
_VIEWS: dict[View, str] = {
    "queue": "Tous",
    "mine": "Les miens",
    "unowned": "Sans responsable",
    "late": "En retard",
    "resolved": "Résolus",
    "missed": "Expirés sans réponse",
}


def render() -> None:
    params, person = st.query_params, session.reviewer()
    view: View = next((one for one in _VIEWS if one == params.get("view")), "queue")
    waiting = not st.session_state.get("hide_waiting")
    with cases.desk(session.settings(), person) as desk:
        incident = desk.incident(params.get("incident"))
        struck = incident["incident_id"] if incident else None
        counts = desk.counts(incident=struck, waiting=waiting)
        pages = max(1, math.ceil(counts[view] / _PER_PAGE))
        page = min(pages, max(1, int(asked) if (asked := params.get("page", "")[:9]).isdecimal() else 1))
        # With one more on each side, for the keys to go on to.
        first = max(0, (page - 1) * _PER_PAGE - 1)
        around = desk.listed(view, incident=struck, waiting=waiting, limit=_PER_PAGE + 2, offset=first)
        rows, name = around[page > 1 :][:_PER_PAGE], params.get("case")
        named = next((row for row in around if row["case_id"] == name), None) or (desk.find(name) if name else None)
        opened = named or next(iter(rows), None)
        dossier, tweets = queue.dossier(desk, opened) if opened else None, desk.tweets(rows)
        group = desk.listed(incident=struck) if struck else []
    st.html(Path(case_view.__file__).with_suffix(".css"))
    _header(view, counts)
    notices.show()
    case_acting.conflicts()
    with st.container():
        if name and not named:
            safe.notice("warning", "Ce dossier n’existe pas, ou il a été effacé.")
        if incident:
            _incident(incident, group, desk.seen)
    if not dossier:
        params.pop("case", None)
        st.success("Aucun dossier ici.")
        return
    # The case stays open whatever others do to the queue meanwhile.
    if name != dossier.case["case_id"]:
        params["case"] = dossier.case["case_id"]
    places = [{"case": row["case_id"], "page": str(at // _PER_PAGE + 1)} for at, row in enumerate(around, first)]
    before, after = _neighbours(places, dossier.case["case_id"], page)
    left, right = st.columns([2, 3], gap="medium")
    with left, st.container(key="case-list", gap="xsmall"):
        for row in rows:
            _card(row, tweets.get(row["case_id"]), desk.now, is_open=row["case_id"] == dossier.case["case_id"])
        _steps(before, after, page, pages)
    with right, st.container(key="case-open"):
        following = after or before
        case_view.render(dossier, desk.now, desk.seen, following["case"] if following else None)


def _neighbours(places: list[dict[str, str]], case_id: str, page: int) -> tuple[Row | None, Row | None]:
    at = next((at for at, place in enumerate(places) if place["case"] == case_id), None)
    if at is None:
        return None, next((place for place in places if place["page"] == str(page)), None)
    return places[at - 1] if at else None, next(iter(places[at + 1 :]), None)


def _header(view: View, counts: dict[View, int]) -> None:
    def choose() -> None:
        case_acting.go(view=st.session_state["case_view"], case=None, page=None)

    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("À traiter", anchor=False)
        st.toggle(
            "Masquer ceux en attente",
            key="hide_waiting",
            persist_state="session",
            on_change=fields.while_shown(lambda: case_acting.go(case=None, page=None)),
        )
        case_acting.undo_button()
    st.session_state["case_view"] = view
    st.pills(
        "Vue",
        list(_VIEWS),
        required=True,
        format_func=lambda one: f"{_VIEWS[one]} · {french.number(counts[one])}",
        key="case_view",
        on_change=fields.while_shown(choose),
        label_visibility="collapsed",
        wrap=True,
    )


def _incident(incident: Row, group: list[Row], seen: int) -> None:
    together = queue.together(group, session.reviewer())
    apart = len(group) - len(together)
    with st.container(border=True):
        safe.show(tag("b", incident["title"]), classes="fm-text")
        safe.caption(
            f"{french.counted(len(together), 'dossier')} à traiter ensemble."
            + f" {french.counted(apart, 'autre')} à part : urgence, ou autre responsable." * bool(apart)
        )
        with st.container(horizontal=True):
            for label, changes in (
                ("Tout prendre", {"owner": session.reviewer()}),
                ("Tout mettre en attente", {"status": "en_attente"}),
                ("Tout résoudre", {"status": "resolu"}),
            ):
                st.button(label, disabled=not together, on_click=case_acting.change, args=(together, seen, changes))
            everything = dict.fromkeys(("incident", "case", "page"))
            st.button("Revenir à toute la file", type="tertiary", on_click=case_acting.go, kwargs=everything)


def _card(case: Row, tweet: Row | None, now: datetime, *, is_open: bool) -> None:
    with st.container(key=f"case-card-{case['case_id']}", gap=None):
        safe.show(
            tag("div", tag("b", byline(case["screen_name"])), *case_view.chips(case, now), classes="fm-chips"),
            tag("div", case["reason"], classes="fm-case-line"),
            tag("div", safe.shortened(readable(tweet), 140) if tweet else None, classes="fm-case-line fm-muted"),
            classes="fm-case" + " fm-case-open" * is_open,
        )
        st.button("Ouvrir", key=f"open:{case['case_id']}", on_click=case_acting.go, kwargs={"case": case["case_id"]})


def _steps(before: Row | None, after: Row | None, page: int, pages: int) -> None:
    def turn(label: str, to: int) -> None:
        where = {"page": str(to), "case": None}
        st.button(label, type="tertiary", disabled=not 1 <= to <= pages, on_click=case_acting.go, kwargs=where)

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        for label, key, place in (("Précédent", "K", before), ("Suivant", "J", after)):
            st.button(label, shortcut=key, disabled=not place, on_click=case_acting.go, kwargs=place)
        st.space("stretch")
        turn("‹ Page", page - 1)
        st.caption(f"{french.number(page)} / {french.number(pages)}", width="content")
        turn("Page ›", page + 1)
