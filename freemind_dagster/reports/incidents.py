"""Incidents: episodes of bursts, each with what its tweets say."""

from collections import Counter
from datetime import UTC, datetime, timedelta

from freemind_dagster.domain.flags import WordList
from freemind_dagster.domain.tweet import DAY_ZONE
from freemind_dagster.reports import bursts, terms
from freemind_dagster.storage import coverage, incidents
from freemind_dagster.storage.db import Db, Row

_EXAMPLES = 3
_OUTAGE_SHARE, _OUTAGE_SHARE_UNDER_ADVERT = 0.5, 0.75
_REACTION_SHARE = 1 / 3


def find(db: Db, gap_days: int, min_authors: int, notice: WordList) -> list[Row]:
    """The rows of `incidents`, from all of `tweets_enriched`."""
    episodes = bursts.detect(incidents.hours(db), coverage.of(db, gap_days), min_authors)
    if not episodes:
        return []
    spans = [(episode.first, episode.last) for episode in episodes]
    found = zip(episodes, incidents.facts(db, spans, notice), incidents.texts(db, spans), strict=True)
    return [_describe(episode, facts, texts["during"], texts["before"]) for episode, facts, texts in found]


def instant(hour: int) -> datetime:
    return datetime.fromtimestamp(0, UTC) + timedelta(hours=hour)


def _describe(episode: bursts.Episode, facts: Row, during: list[Row], before: list[str]) -> Row:
    by_author: dict[str, list[Row]] = {}
    for tweet in during:
        by_author.setdefault(tweet["author"], []).append(tweet)
    said = ["\n".join(tweet["full_text"] for tweet in tweets) for tweets in by_author.values()]
    return {
        "incident_id": f"{episode.onset.day}T{episode.onset.of_day:02}",
        "day": instant(episode.first).astimezone(DAY_ZONE).date(),
        "started_at": instant(episode.first),
        "ended_at": instant(episode.last + 1),
        "kind": _kind(facts),
        "peak_at": instant(episode.peak.number),
        "peak_authors": episode.peak.authors,
        "expected_authors": episode.expected_at_peak,
        "terms": terms.telling(said, before),
        "places": terms.places(said),
        "examples": _examples([tweets[0] for tweets in by_author.values()]),
        **{name: value for name, value in facts.items() if name != "parent_kind"},
    }


def _kind(facts: Row) -> str:
    outage, reacting = facts["panne_share"], facts["parent_share"] or 0
    if reacting < _REACTION_SHARE:
        return "outage" if outage >= _OUTAGE_SHARE else "other"
    if facts["parent_id"] == facts["notice_id"]:
        return "outage"
    if facts["parent_kind"] in ("operator", "incident"):
        # People answer an advert with their old faults, so it takes more of them to make an outage.
        return "outage" if outage >= _OUTAGE_SHARE_UNDER_ADVERT else "advert"
    return "outage" if outage >= _OUTAGE_SHARE else "viral"


def _examples(tweets: list[Row]) -> list[Row]:
    """Of the commonest type, those that share the most words with the others, for their length."""
    commonest = Counter(tweet["type_probleme"] for tweet in tweets).most_common(1)[0][0]
    words = {tweet["id"]: terms.words(tweet["full_text"]) for tweet in tweets}
    shared = Counter(word for used in words.values() for word in used)

    def rank(tweet: Row) -> tuple[bool, float]:
        used = words[tweet["id"]]
        return tweet["type_probleme"] != commonest, -sum(shared[word] - 1 for word in used) / (len(used) + 5)

    return [{"id": tweet["id"], "full_text": tweet["full_text"]} for tweet in sorted(tweets, key=rank)[:_EXAMPLES]]
