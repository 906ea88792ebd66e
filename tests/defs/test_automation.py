import os
import subprocess
import sys

import dagster as dg
import pytest

from freemind_dagster.definitions import defs
from freemind_dagster.defs import days
from freemind_dagster.defs.instance import PROCESS_TAG, open_instance, this_process
from tests.support.dagster_runs import execute, in_home, tick
from tests.support.exports import THREAD, tweet, write_export

pytestmark = pytest.mark.slow

daily_schedule, inbox_sensor = defs.resolve_schedule_def("daily_schedule"), defs.resolve_sensor_def("inbox_sensor")


@pytest.fixture
def instance(home):
    with in_home(home), open_instance(home.home) as opened:
        yield opened


def sense(instance, cursor=None):
    with dg.build_sensor_context(instance, cursor=cursor, definitions=defs) as context:
        return inbox_sensor.evaluate_tick(context)


def launch(home, request, job="freemind_pipeline"):
    assert execute(home, request.job_name or job, tags=request.tags, run_config=request.run_config).success


def test_both_are_on_by_default_and_the_schedule_ticks_at_six_in_paris():
    assert (daily_schedule.cron_schedule, daily_schedule.execution_timezone) == ("0 6 * * *", "Europe/Paris")
    assert daily_schedule.default_status.value == inbox_sensor.default_status.value == "RUNNING"


def test_a_file_dropped_in_the_inbox_is_imported_then_published_once(home, instance):
    assert not sense(instance).run_requests
    home.home.create()
    os.utime(write_export(home.home.inbox / "export.csv", THREAD), (0, 0))
    (request,) = sense(instance).run_requests
    launch(home, request)
    assert instance.get_dynamic_partitions(days.PARTITIONS) == ["2024-03-04", "2024-03-05", "2024-03-07"]
    second = sense(instance)
    launch(home, second.run_requests[0])
    assert len(home.tweets()) == 4
    assert not sense(instance, second.cursor).run_requests


def test_the_schedule_ranges_over_keys_in_insertion_order_and_works_on_changed_days_only(home, instance):
    home.load(THREAD)
    assert tick(instance).skip_message == "No day has changed."
    home.add([tweet(1, at="2024-01-01 10:00", in_reply_to=103)])
    (request,) = tick(instance).run_requests
    assert request.tags["dagster/asset_partition_range_start"] == "2024-03-05"
    assert request.tags["dagster/asset_partition_range_end"] == "2024-01-01"
    launch(home, request)
    assert home.value("SELECT days FROM runs ORDER BY started_at DESC") == 2
    assert (len(home.tweets()), home.changed_days()) == (5, [])


def test_the_sensor_fails_runs_whose_process_is_gone_and_no_other(instance):
    child = subprocess.Popen([sys.executable, "-c", ""])
    child.wait()
    host, _, started = this_process().rsplit(":", 2)
    processes = [this_process(), f"{host}:{child.pid}:{started}", f"{host}:{os.getpid()}:-99", f"elsewhere:1:{started}"]
    job = defs.resolve_job_def("publish")
    runs = [
        instance.create_run_for_job(job, status=dg.DagsterRunStatus.STARTED, tags={PROCESS_TAG: process})
        for process in processes
    ]
    sense(instance)
    statuses = [instance.get_run_by_id(run.run_id).status.value for run in runs]
    assert statuses == ["STARTED", "FAILURE", "FAILURE", "STARTED"]
