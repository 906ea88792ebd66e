"""The second stage. Each figure is counted again from the imported tweets, one by one, without Extract's queries."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from statistics import median

from freemind_dagster.briefs.extract import COVERED, Surroundings, days_read, rounded
from freemind_dagster.domain import french
from freemind_dagster.domain.brief import Dropped, Evidence, Figure, Incident, Item, Period, Quote, Series
from freemind_dagster.domain.tweet import DAY_ZONE
from freemind_dagster.storage.queries import briefs
from freemind_dagster.storage.queries.customers import GRAVE
from freemind_dagster.storage.warehouse.connection import Db

_MISMATCH = "le recalcul donne un autre résultat"


@dataclass
class _Tally:
    counts: dict[str, int] = field(default_factory=lambda: defaultdict(int))
    hours: list[int] = field(default_factory=lambda: [0] * 24)
    authors: set[str] = field(default_factory=set)
    delays: list[float] = field(default_factory=list)

    def add(self, tweet: briefs.Imported) -> None:
        for key in _counted_in(tweet):
            self.counts[key] += 1
        self.hours[tweet.hour] += 1
        self.authors.add(tweet.author)
        if tweet.replied is not None:
            self.delays.append((tweet.replied - tweet.posted) / 60)

    def value(self, key: str) -> float | None:
        if key == "median_delay":
            return rounded(median(self.delays)) if self.delays else None
        return len(self.authors) if key == "authors" else self.counts[key]


def _counted_in(tweet: briefs.Imported) -> list[str]:
    keys = ["tweets"]
    if tweet.flags:
        keys += [f"flag_{flag}" for flag in tweet.flags]
    if tweet.utile:
        keys += ["useful", f"type_{tweet.type_probleme}"]
    if (tweet.score_gravite or 0) >= GRAVE:
        keys += ["grave"] if tweet.replied is not None else ["grave", "grave_unanswered"]
    if tweet.replied is not None:
        keys += ["answered", "answered_24h"] if tweet.replied - tweet.posted <= 86_400 else ["answered"]
    if tweet.reply_kind == "redirect":
        keys.append("redirected")
    if tweet.checker_status == "fail" or (tweet.confidence is not None and tweet.confidence < briefs.DOUBTFUL):
        keys.append("doubtful")
    return keys


class _Recount:
    def __init__(self, db: Db, extracted: Sequence[Evidence], around: Surroundings) -> None:
        periods = [evidence.period for evidence in extracted]
        found = [incident for evidence in extracted for incident in evidence.of_kind(Incident)]
        incident_days = {day for incident in found for day in _days_of(incident)}
        days = sorted({*days_read(periods), *incident_days})
        start = {day: Period.of(day, week=periods[0].is_week).first for day in days}
        self._tallies: defaultdict[date, _Tally] = defaultdict(_Tally)
        self._members: defaultdict[str, list[tuple[float, str, bool]]] = defaultdict(list)
        for tweet in briefs.imported_tweets(db, days):
            self._tallies[start[tweet.day]].add(tweet)
            if name := tweet.incident_id:
                self._members[name].append((tweet.posted, tweet.author, tweet.type_probleme == "panne"))
        self._around = replace(around, tweets_per_day=briefs.imported_per_day(db))
        self._texts = briefs.imported_texts(db, [q.tweet_id for evidence in extracted for q in evidence.of_kind(Quote)])

    def fault(self, item: Item, period: Period) -> str | None:
        match item:
            case Figure():
                return self._figure_fault(item, period)
            case Series(key="hours"):
                return None if item.values == self._tallies[period.first].hours else _MISMATCH
            case Series():
                return None if item.values == self._around.history(period) else _MISMATCH
            case Incident():
                return None if self._confirms(item) else _MISMATCH
            case Quote() if item.text in self._texts.get(item.tweet_id, ""):
                return None
        return "la citation ne se trouve pas dans le tweet importé"

    def _figure_fault(self, figure: Figure, period: Period) -> str | None:
        key = figure.key
        again = self._value(key, period)
        if again != figure.value:
            found = "rien" if again is None else french.number(again)
            return f"{french.number(figure.value)} extrait, {found} au recalcul"
        if figure.previous is not None and figure.previous != self._value(key, period.previous):
            return f"{_MISMATCH} pour la semaine précédente"
        return None

    def _value(self, key: str, period: Period) -> float | None:
        if key == "usual":
            return rounded(self._around.usual(period))
        return self._around.covered(period).get(key) if key in COVERED else self._tallies[period.first].value(key)

    def _confirms(self, incident: Incident) -> bool:
        start, end = incident.started_at.timestamp(), incident.ended_at.timestamp()
        tweets = [one for one in self._members[incident.key.removeprefix("incident:")] if start <= one[0] < end]
        hours = Counter(hour for hour, _ in {(posted // 3600, author) for posted, author, _ in tweets})
        return (
            len({author for _, author, _ in tweets}) == incident.authors
            and max(hours.values(), default=0) == incident.peak_authors
            and math.isclose(sum(is_outage for *_, is_outage in tweets), incident.panne_share * len(tweets))
        )


def _days_of(incident: Incident) -> list[date]:
    first, last = (moment.astimezone(DAY_ZONE).date() for moment in (incident.started_at, incident.ended_at))
    return Period(first=first, last=last).days


def validate(db: Db, extracted: Sequence[Evidence], around: Surroundings) -> Iterator[Evidence]:
    recount = _Recount(db, extracted, around)
    for evidence in extracted:
        faults = {item.key: recount.fault(item, evidence.period) for item in evidence.items}
        dropped = [
            Dropped(key=item.key, what=_name(item), reason=fault)
            for item in evidence.items
            if (fault := faults[item.key])
        ]
        kept = [item for item in evidence.items if not faults[item.key]]
        yield evidence.model_copy(update={"items": kept, "dropped": dropped})


def _name(item: Item) -> str:
    if isinstance(item, Incident):
        return f"Incident {french.hours(item.started_at, item.ended_at)}"
    return f"Citation du tweet {item.tweet_id}" if isinstance(item, Quote) else item.text
