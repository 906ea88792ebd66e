import os
from unittest import mock

import dagster as dg
import pytest

from freemind_dagster.definitions import defs
from freemind_dagster.defs.instance import open_instance
from tests.support import crowds
from tests.support.dagster_runs import execute, in_home

pytestmark = pytest.mark.slow


def test_the_sensor_tells_once_of_a_run_that_failed_in_dagster(thread_home):
    def sense():
        with (
            open_instance(thread_home.home) as instance,
            dg.build_sensor_context(instance, definitions=defs) as context,
        ):
            return defs.resolve_sensor_def("alerts_sensor").evaluate_tick(context).skip_message

    with in_home(thread_home), crowds.webhook() as receiver:
        assert sense().startswith("Off")
        with mock.patch.dict(os.environ, FREEMIND_NOTIFY_URLS=receiver.apprise):
            assert sense() == "No alert is due."
            (thread_home.home.inbox / "notes.csv").write_text("rien,de\nbon,ici\n")
            assert not execute(thread_home, "update").success
            assert (sense().startswith("alerts: 1 sent"), sense()) == (True, "No alert is due.")
    assert [call["title"] for call in receiver.calls] == ["FreeMind · Un traitement a échoué"]
