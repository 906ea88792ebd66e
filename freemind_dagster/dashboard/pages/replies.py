"""Réponses: how long customers wait for the operator, and one customer's history."""

from collections.abc import Mapping
from datetime import timedelta

import streamlit as st

from freemind_dagster.dashboard import session
from freemind_dagster.dashboard.components import days, fields, figures, safe
from freemind_dagster.dashboard.pages.triage import cards
from freemind_dagster.desk.wording import NO_REPLY
from freemind_dagster.domain import flags, french
from freemind_dagster.domain.cases import PRESS
from freemind_dagster.domain.days import Window
from freemind_dagster.domain.labels import TYPES
from freemind_dagster.domain.tweet import byline
from freemind_dagster.storage.queries import coverage, customers
from freemind_dagster.storage.rows import Row

_PERIODS = {0: "Tout l’export", **{count: f"{count} derniers jours" for count in (7, 30, 90)}}
_GRAVITIES: dict[str | None, str] = {
    "grave": "Grave (7\u00a0à\u00a010)",
    "serious": "Sérieuse (4\u00a0à\u00a06)",
    "mild": "Légère (1\u00a0à\u00a03)",
    "none": "Nulle ou positive",
    None: "Inconnue",
}
_PERSISTENT = 10


def render() -> None:
    def follow() -> None:
        st.query_params["customer"] = st.session_state["customer"]

    st.session_state["customer"] = handle = st.query_params.get("customer", "").strip()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title("Réponses", anchor=False)
        st.text_input(
            "Historique d’un client",
            key="customer",
            placeholder="@pseudo",
            on_change=fields.while_shown(follow),
            width=220,
        )
        last_days = st.selectbox(
            "Période",
            _PERIODS,
            format_func=_PERIODS.__getitem__,
            width=190,
            disabled=bool(handle),
            key="replies_days",
            persist_state="session",
        )
    if handle:
        _history(handle)
    else:
        _overview(last_days)


def _history(handle: str) -> None:
    with session.read() as db:
        tweets = customers.history(db, handle)
    st.button("Retour aux délais", icon=":material/arrow_back:", on_click=st.query_params.clear)
    safe.text(f"{handle} : {french.counted(len(tweets), 'tweet')} dans cet export, du plus ancien au plus récent.")
    cards(tweets, f"history_{handle}", ranked=False)


def _overview(last_days: int) -> None:
    with session.read() as db:
        covered = coverage.of(db, session.settings().gap_days)
        last = days.latest(covered.covered_days(), covered)
        window = Window(last - timedelta(days=last_days - 1) if last_days else None)
        overall, by_gravity, by_type = (customers.delays(db, by, window) for by in ("all", "gravity", "type"))
        weeks = customers.delays(db, "week", Window())
        persistent = customers.persistent(db, window, _PERSISTENT, flags.load(session.home().root)[PRESS])
    if not overall:
        st.info("Aucun tweet de client sur cette période.")
        return
    _figures(overall[0])
    left, right = st.columns(2, border=True)
    with left:
        _table("Gravité", _GRAVITIES, by_gravity)
    with right:
        _table("Type", {**{kind.name: kind.french for kind in TYPES}, None: "Inconnu"}, by_type)
    left, right = st.columns([3, 2], border=True)
    with left:
        answered = {str(row["grouped_by"]): row["median_minutes"] for row in weeks if row["answered"]}
        unit, minutes = ("jours", 1440) if max(answered.values(), default=0) > 4 * 1440 else ("heures", 60)
        st.markdown(f"**Délai médian par semaine, en {unit}**")
        medians = [[week, round(median / minutes, 1)] for week, median in answered.items()]
        days.chart([{"name": "Délai médian", "color": "#0072b2", "data": medians}], covered, "Délai médian par semaine")
    with right:
        st.markdown("**Clients qui reviennent le plus souvent**")
        lines = [
            (byline(row["screen_name"]), row["days"], row["tweets"], french.day(row["last_day"])) for row in persistent
        ]
        safe.table(("Client", "Jours", "Tweets", "Dernier"), lines)


def _delay(row: Row) -> str:
    return french.duration(row["median_minutes"]) if row["answered"] else french.NOTHING


def _figures(row: Row) -> None:
    shown = {
        "Tweets de clients": french.number(row["tweets"]),
        "Délai médian": _delay(row),
        "Réponse sous 24\u00a0h": french.percent(row["within_24h"] / row["tweets"]),
        "Simple renvoi en privé": french.percent(1 - row["helped"] / row["answered"] if row["answered"] else None),
        NO_REPLY.capitalize(): french.number(row["tweets"] - row["answered"]),
    }
    figures.row((label, value, None) for label, value in shown.items())
    safe.caption(
        "Le délai va du tweet à la première réponse directe d’un compte de l’opérateur. Les renvois sont une part des "
        "tweets qui ont une réponse. Un tweet sans réponse ici a pu en recevoir une en privé, ou après l’export."
    )


def _table(title: str, names: Mapping[str | None, str], rows: list[Row]) -> None:
    groups = {row["grouped_by"]: row for row in rows}
    lines = [
        (
            name,
            french.number(row["tweets"]),
            _delay(row),
            *(french.percent(row[count] / row["tweets"]) for count in ("answered", "within_24h", "helped")),
        )
        for group, name in names.items()
        if (row := groups.get(group))
    ]
    safe.table((title, "Tweets", "Délai médian", "Répondus", "Sous 24\u00a0h", "Aide publique"), lines)
