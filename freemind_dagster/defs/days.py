"""The partitions: one per day that has tweets."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import date
from itertools import zip_longest

import dagster as dg

from freemind_dagster.domain.days import Days
from freemind_dagster.domain.progress import Say

PARTITIONS = "days"
_chosen: ContextVar[list[str] | None] = ContextVar("chosen_days", default=None)


class _Days(dg.DynamicPartitionsDefinition):
    """A run holds one key or one range. Within `only`, its range leaves out the days that weren't chosen."""

    def get_partition_keys_in_range(self, partition_key_range: dg.PartitionKeyRange) -> Sequence[str]:
        keys = _chosen.get()
        if keys and (keys[0], keys[-1]) == (partition_key_range.start, partition_key_range.end):
            return keys
        return super().get_partition_keys_in_range(partition_key_range)


DAYS = _Days(name=PARTITIONS)
# One run for a whole range, with the days handled as one set.
ONE_RUN = dg.BackfillPolicy.single_run()


@contextmanager
def only(keys: Sequence[str]) -> Iterator[None]:
    token = _chosen.set(list(keys))
    try:
        yield
    finally:
        _chosen.reset(token)


def keys_of(days: Days) -> list[str]:
    return sorted(map(date.isoformat, days))


def are_registered(instance: dg.DagsterInstance, known: Days) -> bool:
    return list(instance.get_dynamic_partitions(PARTITIONS)) == keys_of(known)


def register(instance: dg.DagsterInstance, known: Days, say: Say) -> None:
    """Make the partitions these days, in date order. Only for the holder of the home's lock.

    Dagster lists keys as they were added, so those that follow a late day are taken out and added again. Their events
    and statuses stay.
    """
    found, wanted = instance.get_dynamic_partitions(PARTITIONS), keys_of(known)
    for key in sorted(set(found) - set(wanted)):
        instance.delete_dynamic_partition(PARTITIONS, key)
        if not _day(key):
            say(f"Warning: the partition {key!r} is dropped, as it is not a day written YYYY-MM-DD.")
    kept = sorted(set(found) & set(wanted), key={key: at for at, key in enumerate(found)}.__getitem__)
    in_place = next((at for at, (one, other) in enumerate(zip_longest(kept, wanted)) if one != other), len(kept))
    for key in kept[in_place:]:
        instance.delete_dynamic_partition(PARTITIONS, key)
    if wanted[in_place:]:
        instance.add_dynamic_partitions(PARTITIONS, wanted[in_place:])


def tags_for(days: Days) -> dict[str, str]:
    first, *others = keys_of(days)
    if not others:
        return {"dagster/partition": first}
    return {"dagster/asset_partition_range_start": first, "dagster/asset_partition_range_end": others[-1]}


def parse(keys: Sequence[str]) -> list[date]:
    """A mistyped key among others is passed over."""
    if days := [day for key in keys if (day := _day(key))]:
        return days
    cause = f"{keys[0]!r} is not a day written YYYY-MM-DD" if keys else "This run's range holds no day"
    raise dg.Failure(f"{cause}. Select days from the list of partitions.", allow_retries=False)


def _day(key: str) -> date | None:
    with suppress(ValueError):
        day = date.fromisoformat(key)
        return day if day.isoformat() == key else None
    return None
