"""The event log overrides private parts of Dagster's, so it is held to what the stock one stores."""

from collections import Counter

import dagster as dg
import pytest

from freemind_dagster.defs.event_log import PooledEventLog
from freemind_dagster.defs.instance import open_instance

pytestmark = pytest.mark.slow

KEYS = ["a", "b", "c"]
LETTERS = dg.StaticPartitionsDefinition(KEYS)
RANGE = {"dagster/asset_partition_range_start": "a", "dagster/asset_partition_range_end": "c"}


@dg.asset(
    partitions_def=LETTERS,
    backfill_policy=dg.BackfillPolicy.single_run(),
    check_specs=[dg.AssetCheckSpec("fine", asset="letters")],
)
def letters() -> dg.MaterializeResult:
    return dg.MaterializeResult(metadata={"rows": 3}, check_results=[dg.AssetCheckResult(passed=True)])


def what_is_stored(instance):
    run_id = dg.materialize([letters], instance=instance, tags=RANGE).run_id
    records = instance.fetch_materializations(letters.key, limit=10, ascending=True).records
    entry = instance.get_asset_records([letters.key])[0].asset_entry
    (check,) = instance.event_log_storage.get_asset_check_execution_history(next(iter(letters.check_keys)), limit=5)
    return {
        "kinds": [log.dagster_event_type for log in instance.all_logs(run_id)],
        "events": Counter(
            (log.dagster_event_type, log.dagster_event and log.dagster_event.partition)
            for log in instance.all_logs(run_id)
        ),
        "partitions": sorted(record.partition_key for record in records),
        "latest": entry.last_materialization_record.storage_id == records[-1].storage_id,
        "last_run": entry.last_run_id == run_id,
        "versions": sorted(
            instance.event_log_storage.get_latest_tags_by_partition(
                letters.key, dg.DagsterEventType.ASSET_MATERIALIZATION, ["dagster/data_version"]
            )
        ),
        "check": check.status,
    }


def test_it_stores_what_the_stock_event_log_stores(home, tmp_path, capsys):
    with open_instance(home.home) as ours, dg.DagsterInstance.local_temp(str(tmp_path)) as stock:
        assert type(ours.event_log_storage) is PooledEventLog
        stored = what_is_stored(ours)
        assert stored == what_is_stored(stock)
    assert (stored["partitions"], stored["latest"], stored["versions"]) == (KEYS, True, KEYS)
    assert "Falling back" not in capsys.readouterr().err


def test_it_outlives_more_runs_than_it_keeps_open_and_a_wipe(home):
    with open_instance(home.home) as instance:
        first, *_ = [dg.materialize([letters], instance=instance, partition_key="a").run_id for _ in range(10)]
        assert instance.all_logs(first)[-1].dagster_event_type == dg.DagsterEventType.RUN_SUCCESS
        instance.wipe()
        assert what_is_stored(instance)["partitions"] == KEYS


def test_a_configuration_that_the_user_took_over_is_left_alone(home):
    file = home.home.dagster / "dagster.yaml"
    with open_instance(home.home):
        file.write_text("telemetry:\n  enabled: false\n")
    with open_instance(home.home):
        assert file.read_text() == "telemetry:\n  enabled: false\n"
