"""Incidents: what happened, where, and whose tweets tell of it."""

from collections.abc import Mapping
from datetime import date
from typing import Any

import streamlit as st

from freemind_dagster.dashboard import navigation, session
from freemind_dagster.dashboard.components import browser, days, safe
from freemind_dagster.dashboard.components.safe import tag
from freemind_dagster.desk import wording
from freemind_dagster.desk.incident_kinds import as_decided
from freemind_dagster.domain import french
from freemind_dagster.domain.brief import digest
from freemind_dagster.domain.text import decode, readable
from freemind_dagster.domain.tweet import DAY_ZONE, byline
from freemind_dagster.storage.queries import coverage, customers, incidents
from freemind_dagster.storage.rows import Row

_TWEETS_SHOWN = 200


def render() -> None:
    with session.read() as db:
        found, per_day = as_decided(db)[::-1], customers.tweets_per_day(db)
        covered = coverage.of(db, session.settings().gap_days)
    st.title("Incidents", anchor=False)
    safe.caption(
        "Un incident est un afflux de clients, une panne signalée dans un même secteur, ou l’annonce d’une panne."
    )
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
        browser.scroll_here(wanted)  # on a phone, this is below the table
        if wanted not in (None, chosen["incident_id"]):
            safe.notice("warning", "Cet incident n’existe plus. Voici le plus récent.")
        _details(chosen)
    _members(chosen)


def _table(found: list[Row], chosen: Row) -> None:
    """Its cells are dates and numbers, so that they sort as such."""
    ids = [row["incident_id"] for row in found]
    # A click gives a row's place, so it counts only in the list that was shown.
    key = f"incidents:{digest(ids)}"

    def choose() -> None:
        st.query_params["incident"] = ids[st.session_state[key]["row"]]

    columns: dict[str, Any] = {
        "open": st.column_config.ButtonColumn("", key=key, on_click=choose, width=64, type="tertiary"),
        "Début": st.column_config.DatetimeColumn(format="DD/MM/YY HH:mm", width=120),
        "Clients": st.column_config.NumberColumn(width=66),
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
        "Nature": wording.label(row),
    }


def _details(row: Row) -> None:
    st.subheader(french.long_day(row["day"], weekday=True).capitalize(), anchor=False)
    safe.show(tag("b", row["title"]), classes="fm-text")
    safe.text(wording.figures(row))
    named = wording.named_places(row["places"], row["place_authors"] or ())
    for title, words in (("Mots marquants", row["terms"]), ("Lieux cités", named)):
        if words:
            chips = (tag("span", word, classes="fm-chip fm-neutral") for word in words)
            safe.show(tag("span", title, classes="fm-muted"), *chips, classes="fm-chips")
    if row["notice_id"]:
        _tweets("Annonce officielle", row["notice_text"])
    else:
        safe.caption("Aucune annonce officielle dans cet export.")
    if row["parent_id"]:
        title = f"Tweet auquel réagissent {french.percent(row['parent_share'])} des clients"
        _tweets(title, row["parent_text"] or f"Le tweet {row['parent_id']} est absent de l’export.")
    if row["examples"]:
        _tweets("Exemples", *(example["full_text"] for example in row["examples"]))
    with st.container(horizontal=True):
        if row["examples"]:
            navigation.tweet_link(row["examples"][0]["id"], "Ouvrir le premier exemple")
        struck = {"incident": row["incident_id"]}
        st.page_link(navigation.page("cases"), label="Ses dossiers à traiter", query_params=struck)
        days.link("triage", "Tweets de ce jour-là", row["day"])
        days.link("briefs", "Synthèse du jour", row["day"])


def _members(row: Row) -> None:
    if not row["tweets"]:
        return
    with session.read() as db:
        tweets = incidents.tweets_of(db, row, _TWEETS_SHOWN)
    st.subheader(f"{french.counted(row['tweets'], 'tweet')} dans cet incident", anchor=False)
    if row["tweets"] > _TWEETS_SHOWN:
        safe.caption(f"Voici les {_TWEETS_SHOWN} premiers. La colonne tweet_ids de la table incidents les donne tous.")
    safe.table(
        ("Heure", "Client", "Tweet"),
        (
            (french.moment(one["created_at"], "dd/MM\u00a0HH:mm"), byline(one["screen_name"]), readable(one))
            for one in tweets
        ),
    )


def _tweets(title: str, *texts: str) -> None:
    safe.show(tag("b", title), *(tag("div", decode(text), classes="fm-text fm-tweet") for text in texts))
