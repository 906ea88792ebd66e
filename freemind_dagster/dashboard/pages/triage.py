"""Par jour: a day's customer tweets, most urgent first."""

import math

import streamlit as st

from freemind_dagster.dashboard import navigation, session, wording
from freemind_dagster.dashboard.components import browser, days, safe, tweet_view
from freemind_dagster.dashboard.components.safe import tag
from freemind_dagster.desk.triage import FRENCH, reasons
from freemind_dagster.desk.wording import NO_REPLY, gap, incident
from freemind_dagster.domain import french
from freemind_dagster.domain.flags import DANGER_FLAGS, FLAGS
from freemind_dagster.domain.text import readable
from freemind_dagster.storage.queries import coverage, customers, incidents
from freemind_dagster.storage.rows import Row

_PER_PAGE = 20


def render() -> None:
    with session.read() as db:
        covered, busy = coverage.of(db, session.settings().gap_days), list(customers.tweets_per_day(db))
        day = days.chosen(busy, covered)
        tweets = customers.by_urgency(db, day)
        found = [row for row in incidents.every(db) if day in incidents.days_of(row)]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Par jour", anchor=False)
        days.picker(day, busy, covered)
    waiting = [tweet for tweet in tweets if not tweet["first_reply_at"]]
    with st.container(horizontal=True, vertical_alignment="center"):
        safe.text(f"{french.long_day(day, weekday=True).capitalize()} : {_tally(len(tweets), len(waiting))}.")
        hide = st.toggle("Masquer ceux qui ont une réponse", key="hide_answered", persist_state="session")
    if missing := covered.gap_of(day):
        safe.notice("warning", gap(missing))
    for row in found:
        safe.notice("info", incident(row))
    if hide and (count := sum(_in_danger(tweet) for tweet in tweets if tweet["first_reply_at"])):
        safe.notice("error", f"Parmi les tweets masqués, {count} avec un risque pour la personne ou une menace.")
    cards(waiting if hide else tweets, f"triage_{day}_{hide}", ranked=True)


def _tally(tweets: int, waiting: int) -> str:
    if not tweets:
        return "aucun tweet de client"
    counted = french.counted(tweets, "tweet de client", "tweets de clients")
    if waiting:
        return f"{counted}, {french.number(waiting)} {NO_REPLY}"
    return f"{counted}, {'tous ont' if tweets > 1 else 'qui a'} reçu une réponse"


def _in_danger(tweet: Row) -> bool:
    return any(flag in DANGER_FLAGS for flag in tweet["flags"])


def cards(tweets: list[Row], key: str, *, ranked: bool) -> None:
    listing, pages = st.container(), math.ceil(len(tweets) / _PER_PAGE)
    first = ((st.pagination(pages, key=key, persist_state="session") if pages > 1 else 1) - 1) * _PER_PAGE
    for rank, tweet in enumerate(tweets[first : first + _PER_PAGE], start=first + 1):
        with listing.container(border=True):
            _card(tweet, rank if ranked else None)


def _card(tweet: Row, rank: int | None) -> None:
    left, right = st.columns([6, 1])
    with left.container(gap="xsmall"):
        safe.show(
            tag("b", f"{rank}.") if rank else None,
            *(
                tag("span", why, classes=f"fm-chip fm-{_tone(subject, tweet)}")
                for subject, why in reasons(tweet, FRENCH).items()
            ),
            browser.if_last_open(tweet["id"]),
            classes="fm-chips",
        )
        safe.text(readable(tweet))
        safe.caption(f"{wording.signature(tweet)} · {wording.value(tweet['type_probleme'])}")
        if "self_harm" in tweet["flags"]:
            safe.notice("error", tweet_view.SELF_HARM)
    with right.container(gap=None, key=f"links-{tweet['id']}"):
        navigation.tweet_link(tweet["id"])
        if rank and tweet["screen_name"]:
            customer = {"customer": tweet["screen_name"]}
            st.page_link(
                navigation.page("replies"), label="Historique", icon=":material/history:", query_params=customer
            )


def _tone(subject: str, tweet: Row) -> str:
    if subject in DANGER_FLAGS or (subject == "gravity" and (tweet["score_gravite"] or 0) >= customers.GRAVE):
        return "error"
    if subject == "reply":
        return {None: "warning", "redirect": "neutral", "help": "success"}[tweet["reply_kind"]]
    return "warning" if subject in FLAGS else "info" if subject == "contact" else "neutral"
