"""Asset checks: blocking ones for schemas and invariants, and one for each of the checker's rules."""

from collections.abc import Iterator
from datetime import date

import dagster as dg

from freemind_dagster.defs import expectations
from freemind_dagster.defs.metadata import as_table
from freemind_dagster.defs.resources import days_of, plain_failures
from freemind_dagster.domain.rules import Rule
from freemind_dagster.pipeline.run import Run
from freemind_dagster.storage.queries import counts
from freemind_dagster.storage.warehouse import changes, invariants
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.invariants import Invariant
from freemind_dagster.storage.warehouse.schema import Table
from freemind_dagster.storage.warehouse.tables import CHECKED, TABLES


def _days(context: dg.AssetCheckExecutionContext, run: Run) -> list[date]:
    """The run's days. A check launched alone has no partitions, and looks at every day."""
    if context.has_partition_key or context.has_partition_key_range:
        return days_of(context, run)
    with run.home.warehouse.read() as db:
        return changes.known_days(db)


def _blocking_checks(table: Table, held: list[Invariant]) -> dg.AssetChecksDefinition:
    """A table's checks are one step: each step costs Dagster more than a check does."""
    specs = [dg.AssetCheckSpec(i.name, asset=table.name, description=i.description, blocking=True) for i in held]

    @dg.multi_asset_check(name=f"{table.name}_checks", specs=specs, can_subset=True)
    def checks(context: dg.AssetCheckExecutionContext, run: dg.ResourceParam[Run]) -> Iterator[dg.AssetCheckResult]:
        selected = {key.name for key in context.selected_asset_check_keys}
        with plain_failures(run):
            days = _days(context, run)
            with run.home.warehouse.read() as db:
                results = [_hold(db, invariant, days) for invariant in held if invariant.name in selected]
        yield from results

    return checks


def _hold(db: Db, invariant: Invariant, days: list[date]) -> dg.AssetCheckResult:
    table = invariant.table
    by_suite = invariant.name == invariants.SCHEMA
    unmet = expectations.unmet(db, table, days) if by_suite else []
    intact = invariants.has_declared_columns(db, table)  # if not, no query on its rows can be trusted to run
    look_at_rows = intact and (bool(unmet) or not by_suite)
    offenders, samples = invariants.breach(db, invariant, days) if look_at_rows else invariants.Breach(0, [])
    details = {"unmet_expectations": unmet} if by_suite else {}
    return dg.AssetCheckResult(
        asset_key=table.name,
        check_name=invariant.name,
        passed=intact and not unmet and not offenders,
        metadata={"days": len(days), "offending_rows": offenders, "samples": as_table(samples), **details},
    )


@dg.multi_asset_check(
    specs=[dg.AssetCheckSpec(rule.name, asset=CHECKED.name, description=rule.description) for rule in Rule],
    can_subset=True,
)
def checker_rules(context: dg.AssetCheckExecutionContext, run: dg.ResourceParam[Run]) -> Iterator[dg.AssetCheckResult]:
    """How often each rule fired. One that flags tweets fails, as a warning, above the `warn_rate` setting."""
    selected = [Rule[key.name] for key in sorted(context.selected_asset_check_keys)]
    with plain_failures(run):
        days = _days(context, run)
        with run.home.warehouse.read() as db:
            checked, fired = counts.rule_counts(db, days)
            samples = {rule: counts.rule_samples(db, rule.name, days) for rule in selected if rule.name in fired}
            uncorrected = {
                rule: invariants.breach(db, invariants.CORRECTED[rule], days).rows
                for rule in selected
                if rule.flag == "ok"
            }
    for rule in selected:
        count = fired.get(rule.name, 0)
        rate = count / checked if checked else 0.0
        yield dg.AssetCheckResult(
            asset_key=CHECKED.name,
            check_name=rule.name,
            passed=not uncorrected[rule] if rule in uncorrected else rate <= run.settings.warn_rate,
            severity=dg.AssetCheckSeverity.WARN,
            metadata={
                "fired": count,
                "tweets": checked,
                "rate": round(rate, 4),
                "samples": as_table(samples.get(rule, [])),
            },
        )


CHECKS = [
    *(
        _blocking_checks(table, held)
        for table in TABLES.values()
        if (held := [invariant for invariant in invariants.BLOCKING if invariant.table is table])
    ),
    checker_rules,
]
