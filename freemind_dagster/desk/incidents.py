"""Incidents: episodes of bursts, each with what its tweets say."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from itertools import accumulate, chain

from freemind_dagster.desk import bursts, terms
from freemind_dagster.desk.incident_kinds import kind
from freemind_dagster.domain.brief import Period
from freemind_dagster.domain.flags import WordList
from freemind_dagster.domain.tweet import DAY_ZONE
from freemind_dagster.storage.queries import coverage, incidents
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse.connection import Db

_EXAMPLES = 3
_DAY = timedelta(days=1)
_AT_A_TIME = 50  # episodes, each with up to 800 texts
_WORTH_SPREADING = 150

_Batch = list[tuple[Row, Row]]
"""Some episodes' facts and texts."""


def find(
    db: Db,
    gap_days: int,
    min_authors: int,
    notice: WordList,
    changed: Collection[date] | None = None,
    spread: Callable[[Callable[[_Batch], list[Row]], Iterable[_Batch]], Iterable[list[Row]]] = map,
) -> list[Row]:
    """The rows of `incidents`, from all of `tweets_enriched`.

    Given the days that have `changed` since the table was filled, an episode far from them keeps its description.
    `spread` does the work of `map` when there are many to describe.
    """
    hours = incidents.hours(db)
    episodes = bursts.detect(hours, coverage.of(db, gap_days), min_authors)
    read = dict(zip(episodes, _days_read(episodes, hours), strict=True))
    stored = {} if changed is None else {_span(row): row for row in incidents.unless_parent_on(db, sorted(changed))}
    rows = {
        episode: row | _timing(episode)
        for episode in episodes
        if (row := stored.get(_span(_timing(episode)))) and set(read[episode]).isdisjoint(changed or ())
    }
    stale = [episode for episode in episodes if episode not in rows]

    def batches() -> Iterator[_Batch]:
        for start in range(0, len(stale), _AT_A_TIME):
            some = stale[start : start + _AT_A_TIME]
            spans, days = [(one.first, one.last) for one in some], sorted({day for one in some for day in read[one]})
            yield list(zip(incidents.facts(db, spans, notice, days), incidents.texts(db, spans, days), strict=True))

    described = chain.from_iterable((spread if len(stale) >= _WORTH_SPREADING else map)(_describe_all, batches()))
    rows |= {episode: _timing(episode) | row for episode, row in zip(stale, described, strict=True)}
    return [rows[episode] for episode in episodes]


def _days_read(episodes: Sequence[bursts.Episode], hours: Sequence[incidents.Hour]) -> Iterator[list[date]]:
    """For each: its days, those of the tweets that it is compared with, and one on each side for a notice."""
    earlier = [0, *accumulate(hour.tweets for hour in hours)]
    for episode in episodes:
        start = bisect_left(hours, episode.first, key=lambda hour: hour.number)
        compared = hours[max(bisect_right(earlier, earlier[start] - incidents.TEXTS_READ) - 1, 0)]
        first, last = min(compared.day, _day(episode.first) - _DAY), _day(episode.last) + _DAY
        yield Period(first=first, last=last).days


def instant(hour: int) -> datetime:
    return datetime.fromtimestamp(0, UTC) + timedelta(hours=hour)


def _day(hour: int) -> date:
    return instant(hour).astimezone(DAY_ZONE).date()


def _span(row: Row) -> tuple[float, float]:
    return row["started_at"].timestamp(), row["ended_at"].timestamp()


def _timing(episode: bursts.Episode) -> Row:
    return {
        "incident_id": f"{episode.onset.day}T{episode.onset.of_day:02}",
        "day": _day(episode.first),
        "started_at": instant(episode.first),
        "ended_at": instant(episode.last + 1),
        "peak_at": instant(episode.peak.number),
        "peak_authors": episode.peak.authors,
        "expected_authors": episode.expected_at_peak,
    }


def _describe_all(batch: _Batch) -> list[Row]:
    return [_describe(facts, texts["during"], texts["before"]) for facts, texts in batch]


def _describe(facts: Row, during: list[Row], before: list[str]) -> Row:
    by_author: dict[str, list[Row]] = {}
    for tweet in during:
        by_author.setdefault(tweet["author"], []).append(tweet)
    said = ["\n".join(tweet["full_text"] for tweet in tweets) for tweets in by_author.values()]
    return {
        "kind": kind(facts),
        "terms": terms.telling(said, before),
        "places": terms.places(said),
        "examples": _examples([tweets[0] for tweets in by_author.values()]),
        **{name: value for name, value in facts.items() if name != "parent_kind"},
    }


def _examples(tweets: list[Row]) -> list[Row]:
    """Of the commonest type, those that share the most words with the others, for their length."""
    commonest = Counter(tweet["type_probleme"] for tweet in tweets).most_common(1)[0][0]
    words = {tweet["id"]: terms.words(tweet["full_text"]) for tweet in tweets}
    shared = Counter(word for used in words.values() for word in used)

    def rank(tweet: Row) -> tuple[bool, float]:
        used = words[tweet["id"]]
        return tweet["type_probleme"] != commonest, -sum(shared[word] - 1 for word in used) / (len(used) + 5)

    return [{"id": tweet["id"], "full_text": tweet["full_text"]} for tweet in sorted(tweets, key=rank)[:_EXAMPLES]]
