"""The line above every page: what `freemind status` shows."""

from dataclasses import replace

import streamlit as st

from freemind_dagster.dashboard import messages, session
from freemind_dagster.dashboard.components import safe
from freemind_dagster.dashboard.components.safe import Html, tag
from freemind_dagster.domain import french
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.pipeline.lifecycle.feed.status import FeedStatus, Gap
from freemind_dagster.pipeline.lifecycle.watching import status
from freemind_dagster.pipeline.lifecycle.watching.status import Status
from freemind_dagster.storage.queries import current_tables

_REFRESH_SECONDS = 10
_FILES_NAMED = 10
_GAPS_NAMED = 5
_OUTCOMES = {"published": "publié", "unpublished": "non publié", "killed": "interrompu"}


@st.fragment(run_every=_REFRESH_SECONDS)
def render() -> None:
    try:
        line = _line(current())
    except FreeMindError as error:
        line = _folded(tag("span", "État inconnu", classes="fm-chip fm-error"), [messages.in_french(error)], {})
    safe.show(line)


def current() -> Status:
    home = session.home()
    return _read(home.is_busy() or current_tables.version(home), str(home.root))


@st.cache_data(ttl=_REFRESH_SECONDS - 1, max_entries=4, show_spinner=False)
def _read(version: str | bool, home: str) -> Status:
    """Once for all tabs and clicks, until a run starts or ends."""
    return status.of(session.settings())


def _line(found: Status) -> Html:
    problems = [f"{name} est refusé. {messages.in_french(cause)}" for name, cause in found.refused_files]
    problems += map(messages.in_french, replace(found, refused_files=[]).problems)
    facts = _facts(found)
    if problems:
        state, tone = french.counted(len(problems), "point à régler", "points à régler"), "error"
    elif found.running:
        state, tone = "Traitement en cours", "info"
    elif found.waiting_files:
        state, tone = french.counted(len(found.waiting_files), "fichier en attente", "fichiers en attente"), "warning"
    else:
        state, tone = ("Tout est étiqueté", "success") if found.newest_tweet else ("Aucun tweet", "neutral")
    summary = tag(
        "span",
        tag("span", state, classes=f"fm-chip fm-{tone}"),
        found.newest_tweet and tag("span", f"Dernier tweet le {facts['Dernier tweet']}"),
        found.last_run and tag("span", f"Traitement du {french.moment(found.last_run.started_at)}", classes="fm-wide"),
    )
    return _folded(summary, problems, facts)


def _folded(summary: Html, problems: list[str], facts: dict[str, str]) -> Html:
    return tag(
        "details",
        tag("summary", summary),
        *(tag("div", problem, classes="fm-text fm-notice fm-error") for problem in problems),
        tag(
            "dl", *(tag(name, words) for fact in facts.items() for name, words in zip(("dt", "dd"), fact, strict=True))
        ),
        classes="fm-status",
    )


def _facts(found: Status) -> dict[str, str]:
    run, days = found.last_run, found.waiting_days
    last_run = waiting = "aucun"
    if run:
        outcome = "en cours" if found.running and not run.ended_at else _OUTCOMES.get(run.status, run.status)
        last_run = f"{french.moment(run.started_at)}, {outcome}, {french.counted(run.days, 'jour')}"
    if len(days) == 1:
        waiting = f"le {french.day(days[0])}"
    elif days:
        waiting = f"{french.number(len(days))}, du {french.day(days[0])} au {french.day(days[-1])}"
    return {
        "Dernier traitement": last_run,
        "Dernier tweet": french.moment(found.newest_tweet) if found.newest_tweet else "aucun",
        "Jours en attente": waiting,
        "Fichiers en attente": _named(found.waiting_files),
        "Fichiers refusés": _named([name for name, _ in found.refused_files]),
        **(_feed(found.feed) if found.feed else {"Collecte sur X": "désactivée"}),
    }


def _feed(feed: FeedStatus) -> dict[str, str]:
    today, month = (f"{french.number(cost, 2)}\u00a0$" for cost in (feed.dollars_today, feed.dollars_this_month))
    read = f"{french.number(feed.posts_today)} sur {french.counted(feed.daily_posts, 'tweet')}"
    facts = {
        "Dernière collecte sur X": french.moment(feed.polled_at) if feed.polled_at else "jamais",
        "Lus aujourd’hui": f"{read}, au plus {today} ({month} ce mois-ci)",
        "Trous": "\n".join(map(_gap, feed.gaps[-_GAPS_NAMED:])),
        "Dernière synchronisation": french.moment(feed.synced_at) if feed.synced_at else "",
    }
    return {name: words for name, words in facts.items() if words}


def _gap(gap: Gap) -> str:
    start = f"depuis le {french.moment(gap.start)}" if gap.start else "les 7 derniers jours"
    end = f", jusqu’au {french.moment(gap.end)}" if gap.end else ""
    return f"{start}{end} ({'X ne le sert plus' if gap.lost else 'une prochaine collecte peut le combler'})"


def _named(files: list[str]) -> str:
    return ", ".join(files[:_FILES_NAMED]) + f"… ({len(files)} en tout)" * (len(files) > _FILES_NAMED) or "aucun"
