import os
from unittest import mock

import dagster as dg
import pytest

from freemind_dagster.definitions import defs
from freemind_dagster.defs import fetching
from freemind_dagster.defs.instance import open_instance
from tests.support.dagster_runs import execute, in_home
from tests.support.feeds import fed_home, ids
from tests.support.x_server import QUOTA, TOKEN

pytestmark = pytest.mark.slow


def test_the_sensor_polls_with_no_run_and_leaves_to_the_job_what_a_tick_cannot_do(home, monkeypatch):
    def sense():
        with open_instance(home.home) as instance, dg.build_sensor_context(instance, definitions=defs) as context:
            return defs.resolve_sensor_def("x_sensor").evaluate_tick(context)

    with fed_home(home) as fed, in_home(home):
        assert sense().skip_message.startswith("Off")
        with mock.patch.dict(os.environ, fed.x.variables()):
            rows = fed.write(2)
            assert (len(sense().run_requests), fed.x.requests) == (1, [])
            results = [execute(home, fetching.FETCH)]
            rows += fed.write(3)
            assert (sense().skip_message, sense().skip_message) == ("Fetched 3 new posts.", "Fetched 0 new posts.")
            assert (fed.stored(), home.changed_days()) == (ids(*rows), ["2025-03-10"])
            with home.home.lock(print):
                assert sense().skip_message.startswith("A run is under way")
            fed.x.fail_next(QUOTA, QUOTA)
            asked = len(fed.x.requests)
            assert (len(sense().run_requests), len(sense().run_requests), len(fed.x.requests)) == (1, 1, asked + 1)
            results.append(execute(home, fetching.FETCH))
            assert "failed. It is tried again in" in sense().skip_message
            results.append(execute(home, fetching.FETCH))
            assert sense().skip_message == "Fetched 0 new posts."
            monkeypatch.setattr(fetching, "_SECONDS_TO_POLL", 0)
            assert len(sense().run_requests) == 1
    assert [result.success for result in results] == [True, False, True]
    with open_instance(home.home) as instance:
        events = "".join(dg.serialize_value(event) for result in results for event in instance.all_logs(result.run_id))
    assert "credit at X is spent" in events
    assert not any(secret in events for secret in (TOKEN, "client_", "plus de connexion"))
