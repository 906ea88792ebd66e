import os
import subprocess
import sys
from unittest import mock

import dagster as dg
import pytest

from freemind_dagster.definitions import defs
from freemind_dagster.defs import automation as automation_module
from freemind_dagster.defs import days
from freemind_dagster.defs.instance import PROCESS_TAG, open_instance, this_process
from freemind_dagster.storage.warehouse.steps import raw_tweets
from tests.support.dagster_runs import colours, in_home, sense, tick
from tests.support.exports import THREAD, tweet, write_export

pytestmark = pytest.mark.slow

daily_schedule, inbox_sensor = defs.resolve_schedule_def("daily_schedule"), defs.resolve_sensor_def("inbox_sensor")


@pytest.fixture
def instance(home):
    with in_home(home), open_instance(home.home) as opened:
        yield opened


def drop(home, name, rows):
    home.home.create()
    file = home.home.inbox / name
    file.write_text(rows) if isinstance(rows, str) else write_export(file, rows)
    os.utime(file, (0, 0))


def launch(instance, outcome):
    assert len(outcome.run_requests) == 1
    return defs.resolve_job_def("update").execute_in_process(instance=instance, raise_on_error=False)


def test_both_are_on_by_default_and_the_schedule_ticks_at_six_in_paris():
    assert (daily_schedule.cron_schedule, daily_schedule.execution_timezone) == ("0 6 * * *", "Europe/Paris")
    assert daily_schedule.default_status.value == inbox_sensor.default_status.value == "RUNNING"


def test_a_file_dropped_in_the_inbox_is_imported_then_published_once(home, instance):
    assert not sense(instance).run_requests
    drop(home, "export.csv", THREAD)
    first = sense(instance)
    assert launch(instance, first).success
    assert instance.get_dynamic_partitions(days.PARTITIONS) == ["2024-03-04", "2024-03-05", "2024-03-07"]
    assert len(home.tweets()) == 4
    assert not sense(instance, first.cursor).run_requests


@pytest.mark.parametrize("automation", [tick, sense])
def test_they_import_first_drop_a_mistyped_key_and_touch_only_the_changed_days(home, instance, automation, capsys):
    home.load(THREAD)
    assert not automation(instance).run_requests
    instance.add_dynamic_partitions(days.PARTITIONS, ["2024-3-9"])
    drop(home, "late.csv", [tweet(1, at="2024-01-01 10:00", in_reply_to=104)])
    assert launch(instance, automation(instance)).success
    assert instance.get_dynamic_partitions(days.PARTITIONS) == ["2024-01-01", "2024-03-04", "2024-03-05", "2024-03-07"]
    assert "'2024-3-9' is dropped" in capsys.readouterr().err
    (run,) = instance.get_runs(dg.RunsFilter(job_name="freemind_pipeline"))
    touched = {log.dagster_event.partition for log in instance.all_logs(run.run_id) if log.dagster_event}
    assert touched == {None, "2024-01-01", "2024-03-07"}
    assert (len(home.tweets()), home.changed_days()) == (5, [])


def test_a_refused_file_fails_the_run_and_the_check_once_and_holds_up_no_other(home, instance):
    drop(home, "good.csv", THREAD)
    drop(home, "notes.csv", "a,b\n1,2\n")
    first = sense(instance)
    failure = launch(instance, first).failure_data_for_node("import_and_materialise").error.message
    assert ("notes.csv" in failure, "column" in failure, len(home.tweets())) == (True, True, 4)
    key = dg.AssetCheckKey(dg.AssetKey("published"), "inbox_read")
    evaluation = instance.get_latest_asset_check_evaluation_record(key).evaluation
    assert (evaluation.passed, "notes.csv" in evaluation.description) == (False, True)
    assert "No new file" in sense(instance, first.cursor).skip_message


def test_a_failed_run_is_tried_again_later_and_later(home, instance, monkeypatch):
    def sense_after(seconds):
        with mock.patch.object(automation_module, "time", mock.Mock(time=lambda: ended() + seconds)):
            return sense(instance, first.cursor)

    def ended():
        return instance.get_run_records(dg.RunsFilter(job_name="update"), limit=1)[0].end_time

    drop(home, "export.csv", THREAD)
    first = sense(instance)
    with monkeypatch.context() as patch:
        patch.setattr(raw_tweets, "load_raw", lambda *_: 1 / 0)
        assert not launch(instance, first).success
        assert "tried again in" in sense_after(55).skip_message
        assert not launch(instance, sense_after(65)).success
    assert "tried again in" in sense_after(115).skip_message
    assert launch(instance, sense_after(125)).success
    assert (len(home.tweets()), set(colours(instance, "daily_briefs").values())) == (4, {"green"})
    assert not sense_after(9999).run_requests


def test_the_sensor_materialises_an_import_but_not_the_days_that_a_run_left_on_purpose(home, instance):
    home.add(THREAD)
    assert sense(instance).run_requests
    home.cli("run", "--to", "2024-03-04")
    assert not sense(instance).run_requests
    assert tick(instance).run_requests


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
