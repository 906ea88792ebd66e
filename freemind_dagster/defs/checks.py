"""Asset checks: blocking ones for schemas and invariants, one for each of the checker's rules, and the inbox's."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from datetime import date

import dagster as dg

from freemind_dagster.defs import expectations
from freemind_dagster.defs.days import DAYS
from freemind_dagster.defs.history import day_results
from freemind_dagster.defs.history.day_results import Result
from freemind_dagster.defs.metadata import as_table
from freemind_dagster.defs.resources import days_of, plain_failures
from freemind_dagster.domain.declarations import Declaration, Declarations
from freemind_dagster.domain.flow import PUBLISHED
from freemind_dagster.domain.rules import Rule
from freemind_dagster.pipeline.lifecycle.intake import importing, inbox
from freemind_dagster.pipeline.run import Run
from freemind_dagster.storage.queries import counts
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse import changes, declared, invariants
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.invariants import Invariant
from freemind_dagster.storage.warehouse.schema import Table
from freemind_dagster.storage.warehouse.tables import CHECKED, TABLES

# A check's result for the whole run, and for each of its days.
_Outcome = tuple[dg.AssetCheckResult, dict[date, Result]]
# From this many, clearing a whole table at once is quicker than searching the days' rows.
_MANY_DAYS = 100


def _daily(table: Table, name: str, description: str, *, blocking: bool) -> dg.AssetCheckSpec:
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        return dg.AssetCheckSpec(
            name, asset=table.name, description=description, blocking=blocking, partitions_def=DAYS
        )


_BLOCKING = [(held, _daily(held.table, held.name, held.description, blocking=True)) for held in invariants.BLOCKING]
_RULES = {rule: _daily(CHECKED, rule.name, rule.description, blocking=False) for rule in Rule}
DAILY_BLOCKING = [spec for _, spec in _BLOCKING]


def _days(context: dg.AssetCheckExecutionContext, run: Run) -> list[date]:
    """The run's days. A check launched with no partitions looks at every day."""
    if context.has_partition_key or context.has_partition_key_range:
        return days_of(context, run)
    with run.home.warehouse.read() as db:
        return changes.known_days(db)


def _reported(
    context: dg.AssetCheckExecutionContext, outcomes: Mapping[dg.AssetCheckKey, _Outcome]
) -> Iterator[dg.AssetCheckResult]:
    if not context.has_partition_key:
        specs = [spec for spec in context.check_specs if spec.key in outcomes]
        day_results.store(context.instance, context.run.run_id, [(spec, outcomes[spec.key][1]) for spec in specs])
    return (result for result, _ in outcomes.values())


def _shown(samples: Sequence[Row]) -> dict[str, dg.TableMetadataValue]:
    return {"samples": as_table(samples)} if samples else {}


def _blocking_checks(table: Table) -> dg.AssetChecksDefinition:
    """A table's checks are one step: each step costs Dagster more than a check does."""
    ours = [(held, spec) for held, spec in _BLOCKING if held.table is table]

    @dg.multi_asset_check(name=f"{table.name}_checks", specs=[spec for _, spec in ours], can_subset=True)
    def checks(context: dg.AssetCheckExecutionContext, run: dg.ResourceParam[Run]) -> Iterator[dg.AssetCheckResult]:
        selected = {spec.key: held for held, spec in ours if spec.key in context.selected_asset_check_keys}
        with plain_failures(run):
            days = _days(context, run)
            with run.home.warehouse.read() as db:
                outcomes = {key: _hold(db, held, days, by_hand=not run.only_changed) for key, held in selected.items()}
        yield from _reported(context, outcomes)

    return checks


def declared_spec(label: Declaration) -> dg.AssetCheckSpec:
    held = invariants.schema_of(label)
    return _daily(held.table, held.name, held.description, blocking=True)


def declared_checks(declarations: Declarations) -> dg.AssetChecksDefinition:
    @dg.multi_asset_check(name="declared_labels_checks", specs=list(map(declared_spec, declarations)), can_subset=True)
    def checks(context: dg.AssetCheckExecutionContext, run: dg.ResourceParam[Run]) -> Iterator[dg.AssetCheckResult]:
        with plain_failures(run):
            days, now = _days(context, run), {label.step: invariants.schema_of(label) for label in run.declarations}
            with run.home.warehouse.read() as db:
                outcomes = {
                    key: _hold(db, held, days, by_hand=not run.only_changed)
                    if (held := now.get(key.asset_key.to_user_string()))
                    else (dg.AssetCheckResult(passed=True, asset_key=key.asset_key, check_name=key.name), {})
                    for key in context.selected_asset_check_keys
                }
        yield from _reported(context, outcomes)

    return checks


def _hold(db: Db, invariant: Invariant, days: list[date], *, by_hand: bool) -> _Outcome:
    """A schema's suite says the same as its SQL, and takes seconds to load: it runs to name a fault, or by hand."""
    table = declared.tables(db)[invariant.table.name]
    intact = invariants.has_declared_columns(db, table)  # if not, no query on its rows can be trusted to run
    in_doubt = intact and not (len(days) >= _MANY_DAYS and invariants.holds_everywhere(db, invariant))
    offenders, samples = invariants.breach(db, invariant, days) if in_doubt else invariants.Breach(0, [])
    unmet, details = [], {}
    if invariant.name == invariants.SCHEMA:
        unmet = expectations.unmet(db, table, days) if by_hand or offenders or not intact else []
        details = {"unmet_expectations": unmet}
    passed = intact and not unmet and not offenders
    result = dg.AssetCheckResult(
        asset_key=table.name,
        check_name=invariant.name,
        passed=passed,
        metadata={"days": len(days), "offending_rows": offenders, **_shown(samples), **details},
    )
    at_fault = invariants.offenders_per_day(db, invariant, days) if offenders else {}
    others = Result(passed or bool(at_fault))
    return result, dict.fromkeys(days, others) | {
        day: Result(False, (("offending_rows", rows),)) for day, rows in at_fault.items()
    }


@dg.multi_asset_check(specs=list(_RULES.values()), can_subset=True)
def checker_rules(context: dg.AssetCheckExecutionContext, run: dg.ResourceParam[Run]) -> Iterator[dg.AssetCheckResult]:
    """How often each rule fired. One that flags tweets fails, as a warning, above the `warn_rate` setting."""
    selected = {spec.key: rule for rule, spec in _RULES.items() if spec.key in context.selected_asset_check_keys}
    with plain_failures(run):
        days = _days(context, run)
        with run.home.warehouse.read() as db:
            checked, fired = counts.rows_per_day(db, CHECKED, days), counts.rules_per_day(db, days)
            outcomes = {
                key: _rate(db, rule, {day: checked.get(day, 0) for day in days}, fired.get(rule.name, {}), run)
                for key, rule in selected.items()
            }
    yield from _reported(context, outcomes)


def _rate(db: Db, rule: Rule, checked: dict[date, int], fired: dict[date, int], run: Run) -> _Outcome:
    """A rule that raises no flag fails only if a tweet escaped its correction."""
    days, corrects = list(checked), rule in invariants.CORRECTED
    uncorrected = invariants.offenders_per_day(db, invariants.CORRECTED[rule], days) if corrects else {}

    def passes(count: int, tweets: int, *, escaped: bool) -> bool:
        return not escaped if corrects else not count or count / tweets <= run.settings.warn_rate

    count, tweets = sum(fired.values()), sum(checked.values())
    result = dg.AssetCheckResult(
        asset_key=CHECKED.name,
        check_name=rule.name,
        passed=passes(count, tweets, escaped=bool(uncorrected)),
        severity=dg.AssetCheckSeverity.WARN,
        metadata={
            "fired": count,
            "tweets": tweets,
            "rate": round(count / tweets, 4) if tweets else 0.0,
            **_shown(counts.rule_samples(db, rule.name, days) if count else []),
        },
    )
    return result, {
        day: Result(
            passes(fired.get(day, 0), checked[day], escaped=day in uncorrected), (("fired", fired.get(day, 0)),)
        )
        for day in days
    }


@dg.asset_check(asset=PUBLISHED)
def inbox_read(run: dg.ResourceParam[Run]) -> dg.AssetCheckResult:
    """No file in the inbox was refused."""
    refused = inbox.refused(run.home, importing.read_options(run.settings))
    return dg.AssetCheckResult(passed=not refused, description="\n".join(refused.values()) or None)


CHECKS = [
    *(_blocking_checks(table) for table in TABLES.values() if any(held.table is table for held, _ in _BLOCKING)),
    checker_rules,
    inbox_read,
]
