"""The first three stages in a row, with what people have decided."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date

from freemind_dagster.briefs import prose
from freemind_dagster.briefs.extract import Surroundings, extract
from freemind_dagster.briefs.synthesise import synthesise
from freemind_dagster.briefs.validate import validate
from freemind_dagster.desk.trends import weeks
from freemind_dagster.domain.brief import Brief, Evidence, Figure, Period, Sentence
from freemind_dagster.domain.days import Window
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.trends import ValueWeek
from freemind_dagster.settings import Settings
from freemind_dagster.storage.journal import brief_records
from freemind_dagster.storage.journal.brief_records import Record
from freemind_dagster.storage.journal.database import Journal
from freemind_dagster.storage.warehouse import declared
from freemind_dagster.storage.warehouse.connection import Db

_TREND_LABEL, _TREND_WEEKS = "motif", 4


def compose(db: Db, periods: Sequence[Period], around: Surroundings, records: Mapping[str, Record]) -> Iterator[Brief]:
    for evidence in _validated(db, periods, around):
        yield finish(evidence, records[evidence.period.key])


def _validated(db: Db, periods: Sequence[Period], around: Surroundings) -> Iterator[Evidence]:
    if periods:
        yield from validate(db, list(extract(db, periods, around)), around)


def brief_of(db: Db, journal: Journal, day: date, *, week: bool, gap_days: int) -> Brief:
    evidence = evidence_of(db, day, week=week, gap_days=gap_days)
    return finish(evidence, brief_records.records(journal)[evidence.period.key])


def evidence_of(db: Db, day: date, *, week: bool, gap_days: int) -> Evidence:
    """Validated, with nothing struck."""
    around = Surroundings.read(db, gap_days)
    first, last = around.coverage.first, around.coverage.last
    if first > last:
        raise InputError("There are no tweets to write a brief from. Start with `freemind run FILE`.")
    if not Period.of(first, week=week).first <= day <= Period.of(last, week=week).last:
        raise InputError(f"{day} is outside the export, which goes from {first} to {last}.")
    evidence = next(_validated(db, [Period.of(day, week=week)], around))
    return evidence.model_copy(update={"trends": _trends(db, evidence.period, around)}) if week else evidence


def _trends(db: Db, week: Period, around: Surroundings) -> list[ValueWeek]:
    """None for a week with no data, or for tables that an older release published."""
    label = next((one for one in declared.of(db) if one.name == _TREND_LABEL), None)
    if not label or around.missing_days(week) == len(week.days):
        return []
    return weeks.of(db, label, around.coverage, Window(last=week.last), _TREND_WEEKS)


def finish(evidence: Evidence, record: Record) -> Brief:
    evidence = _without(evidence, record.struck)
    evidence = _without(prose.validated(evidence, record.prose.get(evidence.digest, [])), record.struck)
    decision = record.decision
    status = decision.status if decision and decision.digest == evidence.digest else "draft"
    return Brief(status=status, decision=decision, synthesis=synthesise(evidence), evidence=evidence)


def _without(evidence: Evidence, keys: Collection[str]) -> Evidence:
    struck = [*evidence.struck, *(item for item in evidence.items if item.key in keys)]
    kept = [item for item in evidence.items if item.key not in keys]
    trends = [
        one.model_copy(update={"examples": [tweet for tweet in one.examples if f"tweet:{tweet.id}" not in keys]})
        for one in evidence.trends
    ]
    return evidence.model_copy(update={"items": kept, "struck": struck, "trends": trends})


def add_prose(settings: Settings, journal: Journal, brief: Brief, *, again: bool = False) -> bool:
    """Have the LLM write for a draft that has no prose yet, and say whether it did. No connection may be open."""
    sentences = {sentence.key for sentence in brief.evidence.of_kind(Sentence)}
    evidence = _without(brief.evidence, sentences)
    if not settings.brief_prose or brief.status != "draft" or not any(f.value for f in evidence.of_kind(Figure)):
        return False
    if not again and evidence.digest in brief_records.records(journal)[evidence.period.key].prose:
        return False
    brief_records.add_prose(journal, evidence, settings.model or "", prose.write(settings, evidence))
    return True
