"""The partitions: one per day that has tweets."""

from collections.abc import Sequence
from datetime import date

import dagster as dg

from freemind_dagster.domain.days import Days

PARTITIONS = "days"
DAYS = dg.DynamicPartitionsDefinition(name=PARTITIONS)
# One run for a whole range, with the days handled as one set.
ONE_RUN = dg.BackfillPolicy.single_run()


def register(instance: dg.DagsterInstance, known: Days) -> None:
    """Add the missing days after the existing keys, whose order a running range depends on."""
    registered = set(instance.get_dynamic_partitions(PARTITIONS))
    if missing := [key for key in map(date.isoformat, known) if key not in registered]:
        instance.add_dynamic_partitions(PARTITIONS, missing)


def unregister_others(instance: dg.DagsterInstance, known: Days) -> None:
    """Drop the days that a withdrawal has emptied. Only for the holder of the home's lock."""
    for key in set(instance.get_dynamic_partitions(PARTITIONS)) - set(map(date.isoformat, known)):
        instance.delete_dynamic_partition(PARTITIONS, key)


def range_tags(instance: dg.DagsterInstance, days: Days) -> dict[str, str]:
    """The range from the first to the last of these days. Dagster's ranges follow insertion order, not dates."""
    wanted = set(map(date.isoformat, days))
    keys = [key for key in instance.get_dynamic_partitions(PARTITIONS) if key in wanted]
    return {"dagster/asset_partition_range_start": keys[0], "dagster/asset_partition_range_end": keys[-1]}


def parse(keys: Sequence[str]) -> list[date]:
    if not keys:
        raise dg.Failure("This run's range holds no day. Select days from the list of partitions.")
    try:
        return [date.fromisoformat(key) for key in keys]
    except ValueError as error:
        raise dg.Failure(f"A partition is not a day written YYYY-MM-DD: {error}.") from None
