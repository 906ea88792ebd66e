"""Incidents: the bursts of customer tweets, and what each looks like."""

from collections.abc import Mapping
from datetime import date
from typing import Any

import streamlit as st

from freemind_dagster.dashboard import navigation, session
from freemind_dagster.dashboard.components import days, safe
from freemind_dagster.dashboard.components.safe import tag
from freemind_dagster.desk.incident_kinds import as_decided
from freemind_dagster.desk.wording import INCIDENT_KINDS, incident
from freemind_dagster.domain import french
from freemind_dagster.domain.brief import digest
from freemind_dagster.domain.text import decode
from freemind_dagster.domain.tweet import DAY_ZONE
from freemind_dagster.storage.queries import coverage, customers, incidents
from freemind_dagster.storage.rows import Row


def render() -> None:
    with session.read() as db:
        found, per_day = as_decided(db)[::-1], customers.tweets_per_day(db)
        covered = coverage.of(db, session.settings().gap_days)
    st.title("Incidents", anchor=False)
    safe.caption("Un incident est une suite d’heures où bien plus de clients écrivent que d’habitude à cette heure-là.")
    days.chart(_series(per_day, found), covered, "Tweets de clients par jour, avec les incidents et les trous")
    if not found:
        st.info("Aucun incident détecté sur les jours que couvre l’export.")
        return
    wanted = st.query_params.get("incident")
    chosen = next((row for row in found if row["incident_id"] == wanted), found[0])
    left, right = st.columns(2, gap="medium")
    with left:
        _table(found, chosen)
    with right, st.container(border=True):
        if wanted not in (None, chosen["incident_id"]):
            safe.notice("warning", "Cet incident n’existe plus. Voici le plus récent.")
        _details(chosen)


def _table(found: list[Row], chosen: Row) -> None:
    """Its cells are dates and numbers, so that they sort as such."""
    ids = [row["incident_id"] for row in found]
    # A click gives a row's place, so it counts only in the list that was shown.
    key = f"incidents:{digest(ids)}"

    def choose() -> None:
        st.query_params["incident"] = ids[st.session_state[key]["row"]]

    columns: dict[str, Any] = {
        "open": st.column_config.ButtonColumn("", key=key, on_click=choose, width=64, type="tertiary"),
        "Début": st.column_config.DatetimeColumn(format="DD/MM/YY HH[\u00a0h]", width=110),
        "Clients": st.column_config.NumberColumn(width=66),
        "Panne": st.column_config.NumberColumn(format="%d %%", width=62, help="Part des tweets de type panne"),
    }
    st.dataframe(
        [{"open": "Affiché" if row is chosen else "Voir", **_line(row)} for row in found],
        hide_index=True,
        height="content" if len(found) <= 15 else 520,
        column_config=columns,
        key="incidents",
        alt="Les incidents, du plus récent au plus ancien",
    )


def _series(per_day: Mapping[date, int], found: list[Row]) -> list[dict[str, object]]:
    marked = {day for row in found for day in incidents.days_of(row)}
    return [
        {
            "name": name,
            "color": colour,
            "data": [[str(day), n * ((day in marked) == mark)] for day, n in per_day.items()],
        }
        for name, colour, mark in (("Tweets de clients", "#7b8794", False), ("Jour d’incident", "#c8102e", True))
    ]


def _line(row: Row) -> Row:
    return {
        "Début": row["started_at"].astimezone(DAY_ZONE).replace(tzinfo=None),
        "Clients": row["authors"],
        "Panne": round(100 * row["panne_share"]),
        "Nature": INCIDENT_KINDS[row["kind"]],
    }


def _details(row: Row) -> None:
    st.subheader(french.long_day(row["day"], weekday=True).capitalize(), anchor=False)
    safe.text(incident(row))
    for title, words in (("Mots marquants", row["terms"]), ("Lieux cités", row["places"])):
        if words:
            chips = (tag("span", word, classes="fm-chip fm-neutral") for word in words)
            safe.show(tag("span", title, classes="fm-muted"), *chips, classes="fm-chips")
    if row["notice_id"]:
        _tweets("Annonce officielle la plus proche", row["notice_text"])
    else:
        safe.caption("Aucune annonce officielle dans cet export.")
    if row["parent_id"]:
        title = f"Tweet auquel réagissent {french.percent(row['parent_share'])} des clients"
        _tweets(title, row["parent_text"] or f"Le tweet {row['parent_id']} est absent de l’export.")
    _tweets("Exemples", *(example["full_text"] for example in row["examples"]))
    with st.container(horizontal=True):
        navigation.tweet_link(row["examples"][0]["id"], "Ouvrir le premier exemple")
        days.link("triage", "Tweets à traiter ce jour-là", row["day"])
        days.link("briefs", "Synthèse du jour", row["day"])


def _tweets(title: str, *texts: str) -> None:
    safe.show(tag("b", title), *(tag("div", decode(text), classes="fm-text fm-tweet") for text in texts))
