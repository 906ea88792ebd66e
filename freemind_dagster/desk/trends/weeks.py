"""Each value of a label, week by week."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import date, timedelta
from statistics import fmean, median

from freemind_dagster.desk.trends import rising
from freemind_dagster.domain.days import Window
from freemind_dagster.domain.declarations import Declaration, Declarations, DeclaredValue
from freemind_dagster.domain.labels import CHOICES
from freemind_dagster.domain.text import decode
from freemind_dagster.domain.trends import Example, ValueWeek
from freemind_dagster.storage.queries import customers, trends
from freemind_dagster.storage.queries.coverage import Coverage
from freemind_dagster.storage.warehouse import declared
from freemind_dagster.storage.warehouse.connection import Db

_EXAMPLES = 3
# Older weeks no longer tell what is usual.
_LOOK_BACK = timedelta(weeks=16)
_TITLES = {"categorie": "Catégorie", "type_probleme": "Type de problème"}


def labels(db: Db) -> Declarations:
    """The declared labels, then those of the five that have named values, in the same form."""
    built_in = (
        Declaration(
            name,
            question="",
            default="",
            values=tuple(DeclaredValue(one.name, one.prompt, title=one.french) for one in choices),
            title=_TITLES.get(name, ""),
        )
        for name, choices in CHOICES.items()
    )
    return (*declared.of(db), *built_in)


def monday(day: date) -> date:
    return day - timedelta(day.weekday())


def of(db: Db, label: Declaration, covered: Coverage, window: Window, weeks: int | None = None) -> list[ValueWeek]:
    """Every value in each week that touches the window and has data, oldest first; or in the last `weeks` of those."""
    days: defaultdict[date, list[date]] = defaultdict(list)
    for day in covered.covered_days():
        days[monday(day)].append(day)
    shown = sorted({monday(day) for day in window.select(covered.covered_days())})[-(weeks or 0) :]
    if not shown:
        return []
    whole = {week: list(filter(covered.is_whole, its)) for week, its in days.items()}
    read = [week for week in days if shown[0] - week <= _LOOK_BACK and week <= shown[-1]]
    rows = trends.by_week(db, label.name, read[0], days[read[-1]][-1], [day for week in read for day in whole[week]])
    tweets, authors = ({(row["week"], row["value"]): row[name] for row in rows} for name in ("tweets", "customers"))
    per_day, found = customers.tweets_per_day(db), []
    for week in shown:
        before = [one for one in read if timedelta(0) < week - one <= _LOOK_BACK]
        weights = _weekdays([day for one in before for day in whole[one]], per_day)
        lengths = {one: sum(weights[day.weekday()] for day in whole[one]) for one in (*before, week)}
        for value in label.answers:
            *earlier, now = (rising.Count(authors.get((one, value.name), 0), n) for one, n in lengths.items())
            verdict = rising.judge(now, earlier, len(label.answers))
            found.append(
                ValueWeek(
                    week=week,
                    value=value.name,
                    title=value.french,
                    tweets=tweets.get((week, value.name), 0),
                    days=len(whole[week]),
                    customers=now.customers,
                    usual=None if verdict.usual is None else round(verdict.usual, 1),
                    rising=verdict.rising,
                )
            )
    return _with_examples(db, label, found)


def _weekdays(days: list[date], per_day: Mapping[date, int]) -> list[float]:
    """How busy each day of the week is, so that a Monday alone is not compared with weekends."""
    typical = median(per_day.get(day, 0) for day in days) if days else 0
    busy = [
        1 + median([per_day.get(day, 0) for day in days if day.weekday() == weekday] or [typical])
        for weekday in range(7)
    ]
    return [one / fmean(busy) for one in busy]


def _with_examples(db: Db, label: Declaration, found: list[ValueWeek]) -> list[ValueWeek]:
    confidence = "confidence" if label.name in CHOICES else label.confidence
    wanted = [(one.week, one.value) for one in found if one.rising]
    examples = defaultdict(list)
    for row in trends.examples(db, label.name, confidence, wanted, _EXAMPLES):
        examples[row["week"], row["value"]].append(Example(id=row["id"], text=decode(row["text"])))
    return [one.model_copy(update={"examples": examples[one.week, one.value]}) if one.rising else one for one in found]
