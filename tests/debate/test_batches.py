import dagster as dg
import pytest

from freemind_dagster.debate import record
from freemind_dagster.debate.comparison import compare
from freemind_dagster.debate.disputed import debate_disputed
from freemind_dagster.definitions import defs
from freemind_dagster.domain.labels import Labels
from freemind_dagster.storage.journal import reviews
from freemind_dagster.storage.journal.debates import waiting
from tests.debate.stage import BILL, MILD_BILL, OUTAGE, says, split

pytestmark = pytest.mark.slow


def test_runs_keep_to_their_budget_and_go_on_where_the_last_ended(stage, home):
    show = stage()

    def run(budget, doubt_below=0.95):
        report = debate_disputed(show.settings(debate_budget=budget, doubt_below=doubt_below), home.home, print)
        return report.requests, dict(report.states), report.left

    assert run(0) == (0, {}, 0)
    assert run(5) == (5, {"interrupted": 1}, 1)
    assert len(show.server.calls) == 5
    assert run(100, doubt_below=0.6) == (2, {"waiting": 1}, 0)
    assert run(100) == (7, {"waiting": 1}, 0)
    assert run(100) == (0, {}, 0)
    assert (list(waiting(show.journal)), len(show.server.calls)) == (["102", "104"], 14)
    assert "2 debate verdicts to validate" in home.cli("review", "list").err
    assert reviews.last_id(show.journal) == 0


def test_the_asset_is_opt_in_and_runs_while_another_run_holds_the_home(stage, home, monkeypatch):
    show = stage()
    for name, value in {"home": home.root, **show.server.settings()}.items():
        monkeypatch.setenv(f"FREEMIND_{name.upper()}", str(value))
    job, debates_schedule = defs.resolve_job_def("debate_disputed"), defs.resolve_schedule_def("debates_schedule")
    assert job.execute_in_process().success
    assert show.server.calls == []
    assert isinstance(debates_schedule(), dg.SkipReason)
    monkeypatch.setenv("FREEMIND_DEBATE_BUDGET", "50")
    assert isinstance(debates_schedule(), dg.RunRequest)
    with home.home.lock(print):
        metadata = job.execute_in_process().asset_materializations_for_node("debates")[0].metadata
    assert (metadata["requests"].value, metadata["waiting"].value) == (7, 1)


def test_a_comparison_gives_each_method_s_labels_and_cost_and_changes_nothing(stage, home):
    show = stage(statement=split(), verdict=lambda turn: says(MILD_BILL))
    reference = dict.fromkeys(["101", "102", "106", "999"], Labels(**BILL))

    def outcome(limit, **flags):
        trials = compare(show.settings(debate_rounds=2, **flags), home.home, reference, limit, print)
        return {method: (trial.labels, trial.requests) for method, trial in trials.items()}

    assert [requests for _, requests in outcome(1).values()] == [1, 3, 13]
    assert outcome(None) == {
        method: (dict.fromkeys(["101", "102"], Labels(**labels)), requests)
        for method, labels, requests in (("single", OUTAGE, 2), ("vote", BILL, 6), ("debate", MILD_BILL, 26))
    }
    assert len(show.server.calls) == 26
    assert (waiting(show.journal), record.every(show.journal), reviews.last_id(show.journal)) == ({}, [], 0)
    outcome(1, model="another")
    assert len(show.server.calls) == 39
