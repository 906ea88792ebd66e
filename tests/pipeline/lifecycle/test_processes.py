"""Real processes: killed, or side by side."""

import subprocess
import sys

import pytest

from freemind_dagster.defs.instance import open_instance
from tests.support.exports import THREAD, tweet
from tests.support.kills import RENAMED, KillTrial
from tests.support.paths import REPOSITORY

pytestmark = pytest.mark.slow

SCHEDULED_RUN = """
import sys, pathlib
from freemind_dagster.defs.instance import open_instance
from tests.support.dagster_runs import execute, in_home, tick
from tests.support.homes import TestHome

home = TestHome(pathlib.Path(sys.argv[1]))
with in_home(home), open_instance(home.home) as instance:
    (request,) = tick(instance).run_requests
print("ticked", flush=True)
sys.exit(not execute(home, "update", tags=request.tags, run_config=request.run_config).success)
"""


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    return KillTrial(tmp_path_factory.mktemp("kills"))


@pytest.mark.xdist_group("kills")
@pytest.mark.parametrize("phase", ["Reading", "A1", "published", RENAMED])
def test_after_a_kill_readers_see_a_whole_version_and_the_next_run_finishes_the_work(trial, phase):
    assert trial.kill_and_resume(phase, seed=1) in ({RENAMED: ["new"]}.get(phase, ["old", "new"]))


def test_a_scheduled_run_and_a_command_at_once_both_end_well(home):
    home.add(THREAD)
    command = [sys.executable, "-c", SCHEDULED_RUN, home.root]
    with subprocess.Popen(
        command, cwd=REPOSITORY, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as scheduled:
        assert scheduled.stdout.readline() == "ticked\n"
        with home.home.lock(print):  # so that they are certain to meet
            by_hand = home.start("run", home.export([tweet(200, at="2024-05-01 10:00")]))
            assert "waiting" in by_hand.stderr.readline()
        by_hand.communicate(timeout=600)
    assert (scheduled.returncode, by_hand.returncode) == (0, 0)
    assert (len(home.tweets()), home.changed_days()) == (5, [])
    with open_instance(home.home) as instance:
        ended = {(run.job_name, run.status.value) for run in instance.get_runs()}
    assert ended == {("update", "SUCCESS"), ("freemind_pipeline", "SUCCESS")}
