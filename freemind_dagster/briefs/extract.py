"""The first stage: a period's figures, incidents and tweets."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, timedelta
from statistics import median
from typing import Self

from freemind_dagster.desk import wording
from freemind_dagster.desk.incident_kinds import as_decided
from freemind_dagster.domain import french
from freemind_dagster.domain.brief import Evidence, Figure, Incident, Item, Period, Quote, Series
from freemind_dagster.domain.flags import FLAG_NAMES
from freemind_dagster.domain.labels import TYPES
from freemind_dagster.storage.queries import briefs, coverage, customers, incidents
from freemind_dagster.storage.queries.coverage import Coverage
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse.connection import Db

HISTORY_DAYS = 28
_FEWEST_USUAL_DAYS = 14
_QUOTE_CHARS = 200

_FIGURES = {
    "tweets": "Tweets de clients",
    "usual": "Tweets d’un jour ordinaire",
    "authors": "Clients distincts",
    "useful": "Tweets utiles au support",
    "grave": f"Tweets graves ({customers.GRAVE} et plus)",
    "answered": "Tweets avec une réponse",
    "answered_24h": "Réponses sous 24 h",
    "median_delay": "Délai médian de réponse",
    "redirected": "Simples renvois en privé",
    "grave_unanswered": f"Tweets graves {wording.NO_REPLY}",
    "doubtful": "Tweets aux étiquettes incertaines",
    **{f"type_{kind.name}": f"Tweets de type {kind.french.lower()}" for kind in TYPES},
    **{f"flag_{flag}": f"Tweets signalés : {name}" for flag, name in FLAG_NAMES.items()},
}
# Only in the brief of a week that is not whole, or that follows one.
COVERED = {"whole_days": "Jours entièrement couverts", "per_day": "Tweets par jour couvert"}


@dataclass(frozen=True)
class Surroundings:
    """What a brief takes from other days."""

    coverage: Coverage
    tweets_per_day: Mapping[date, int]
    incidents_per_day: Mapping[date, list[Row]]

    @classmethod
    def read(cls, db: Db, gap_days: int) -> Self:
        per_day = defaultdict(list)
        for row in as_decided(db):
            for day in incidents.days_of(row):
                per_day[day].append(row)
        return cls(coverage.of(db, gap_days), customers.tweets_per_day(db), per_day)

    def history(self, period: Period) -> list[int | None]:
        """Tweets on the period's last day, and on those before it."""
        return [self.tweets_per_day.get(day, 0) if self.coverage.covers(day) else None for day in history_days(period)]

    def usual(self, period: Period) -> float | None:
        earlier = self._whole(history_days(period)[:-1])
        return median(earlier) if len(earlier) >= _FEWEST_USUAL_DAYS and not period.is_week else None

    def _whole(self, days: Iterable[date]) -> list[int]:
        return [self.tweets_per_day.get(day, 0) for day in days if self.coverage.is_whole(day)]

    def covered(self, period: Period) -> dict[str, float]:
        """What can still be compared when days are missing."""
        counts = self._whole(period.days)
        return {"whole_days": len(counts), **({"per_day": round(sum(counts) / len(counts), 1)} if counts else {})}

    def partial_days(self, period: Period) -> int:
        return sum(self.coverage.covers(day) and not self.coverage.is_whole(day) for day in period.days)

    def missing_days(self, period: Period) -> int:
        return sum(not self.coverage.covers(day) for day in period.days)

    def incidents(self, period: Period) -> list[Incident]:
        return [_incident(row) for row in self.incident_rows(period)]

    def incident_rows(self, period: Period) -> list[Row]:
        rows = {row["incident_id"]: row for day in period.days for row in self.incidents_per_day.get(day, [])}
        return sorted(rows.values(), key=lambda row: -row["authors"])

    def notes(self, period: Period) -> list[str]:
        """The gaps in the period, and in the one that it is compared with or follows."""
        gaps = dict.fromkeys(filter(None, map(self.coverage.gap_of, [*period.previous.days, *period.days])))
        notes = [wording.gap(gap) for gap in gaps]
        compared = [*period.previous.days, *period.days] if period.is_week else period.days
        for days, note in ((self.coverage.partial, wording.partial), (self.coverage.thin, wording.thin)):
            if some := [day for day in compared if day in days]:
                notes.append(note(some))
        if period.is_week and period.previous.first < self.coverage.first:
            notes.append(f"L’export commence le {french.long_day(self.coverage.first)}.")
        if period.last > self.coverage.last:
            notes.append(f"L’export s’arrête le {french.long_day(self.coverage.last)} : la semaine est incomplète.")
        return notes


def history_days(period: Period) -> list[date]:
    return Period(first=period.last - timedelta(days=HISTORY_DAYS), last=period.last).days


def days_read(periods: Sequence[Period]) -> list[date]:
    compared = [period.previous for period in periods if period.is_week]
    return sorted({day for period in (*periods, *compared) for day in period.days})


def extract(db: Db, periods: Sequence[Period], around: Surroundings) -> Iterator[Evidence]:
    """The periods are all days or all weeks."""
    unit: briefs.Unit = "week" if periods[0].is_week else "day"
    figures = briefs.figures(db, days_read(periods), unit)
    quotes = defaultdict(list)
    for row in briefs.urgent_tweets(db, [day for period in periods for day in period.days], unit):
        quotes[row["period"]].append(_quote(row))
    for period in periods:
        missing = around.missing_days(period)
        missing_before = around.missing_days(period.previous) if period.is_week else None
        items: list[Item] = [Series(key="history", text="Tweets de clients par jour", values=around.history(period))]
        if missing < len(period.days):  # a gap has no figures: zeros would pass for a calm period
            now: Row = figures.get(period.first, briefs.NO_TWEET) | {"usual": around.usual(period)}
            before = {} if missing_before in (None, 7) else figures.get(period.previous.first, briefs.NO_TWEET)
            if not period.is_week:
                values = [now["hours"].get(hour, 0) for hour in range(24)]
                items.append(Series(key="hours", text="Tweets de clients par heure", values=values))
            items += [
                Figure(key=key, text=text, value=rounded(now[key]), previous=rounded(before.get(key)))
                for key, text in _FIGURES.items()
                if now[key] is not None
            ]
            if period.is_week:
                items += _on_covered_days(around.covered(period), around.covered(period.previous))
        yield Evidence(
            period=period,
            missing_days=missing,
            previous_missing_days=missing_before,
            partial_days=around.partial_days(period),
            coverage_notes=around.notes(period),
            items=[*items, *around.incidents(period), *quotes[period.first]],
        )


def _on_covered_days(now: Mapping[str, float], before: Mapping[str, float]) -> list[Figure]:
    if now["whole_days"] == before["whole_days"] == 7:
        return []
    return [Figure(key=key, text=COVERED[key], value=now[key], previous=before.get(key)) for key in now]


def rounded(value: float | None) -> float | None:
    """Half up, with a margin: two ways to compute a median may differ in their last bit."""
    return None if value is None else int(value + 0.5 + 1e-6)


def _incident(row: Row) -> Incident:
    return Incident(
        key=f"incident:{row['incident_id']}",
        text=wording.incident(row),
        title=row["title"],
        subject=wording.subject(row),
        looks_like=row["kind"],
        **{name: row[name].astimezone(UTC) for name in ("started_at", "ended_at")},
        **{name: row[name] for name in ("authors", "peak_authors", "panne_share", "terms", "places", "notice_id")},
        place_authors=row["place_authors"] or [],
    )


def _quote(row: Row) -> Quote:
    text = row["full_text"]
    cut = len(text) > _QUOTE_CHARS
    return Quote(
        key=f"tweet:{row['id']}",
        text=text[:_QUOTE_CHARS].rsplit(" ", 1)[0] if cut else text,
        cut=cut,
        tweet_id=row["id"],
        created_at=row["created_at"].astimezone(UTC),
        gravity=row["score_gravite"],
        flags=row["flags"],
        reply_kind=row["reply_kind"],
    )
