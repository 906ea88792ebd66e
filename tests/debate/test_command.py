import json
import signal
import subprocess

import pytest

from freemind_dagster.debate import entries as e
from freemind_dagster.debate import record
from freemind_dagster.review.decisions import history
from freemind_dagster.storage.journal.debates import waiting
from tests.debate.stage import BILL, MILD_BILL, marks, says, split, until
from tests.support.model_server import Fail

pytestmark = pytest.mark.slow


def test_a_person_reads_the_debate_questions_it_and_approves_in_the_terminal(stage, home):
    show = stage(statement=split(MILD_BILL), verdict=lambda turn: says(BILL, "Ma raison.\x1b[2J"))
    assert home.tweets()["102"]["checker_status"] == "fail"
    _, out, err = show.cli(102, "--debate-rounds=1", stdin="oui\nmore\nclarify Pourquoi ?\napprove\n")
    assert "'oui' is not an answer" in err
    assert "No round is left" in err
    for line in (
        "[Modérateur] fin du tour 1 : consensus 1,00, accord 0,60",
        "Gate: accepted (24 clauses, 5 requêtes)",
        "Désaccord sur sentiment : mecontent (Expert du guide), negatif (Voix du client), negatif (Contradicteur)",
        "Risque : MEDIUM (0,30)",
        "Il parle surtout d'argent.",
    ):
        assert line in out
    assert "\x1b" not in out
    row = home.tweets()["102"]
    assert ({label: row[label] for label in BILL}, row["label_source"]) == (BILL, "debate")
    asked = len(show.server.calls)
    assert out.startswith(home.cli("debate", 102, "--replay").out)
    assert "add --new" in show.cli(102).err
    assert len(show.server.calls) == asked


def test_with_nobody_at_the_terminal_the_verdict_waits_for_a_later_command(stage, home, monkeypatch):
    monkeypatch.setattr("freemind_dagster.cli.debate_dialogue.publish_days", lambda settings, days: None)
    show = stage()
    outcome = json.loads(show.cli(102, "--strategy", "vote", "--json").out)
    assert (outcome["state"], outcome["verdict"], outcome["requests"]) == ("waiting", BILL, 3)
    for answer, cause in (
        ("override", "Name the labels"),
        ("override sentiment=colere", "choose from"),
        ("override score_gravite=-9", "score_gravite is 3 to 7"),
    ):
        assert cause in home.cli("debate", 102, "--decide", answer, code=2).err
    home.cli("debate", outcome["id"], "--decide", "override sentiment=neutre")
    assert history(show.journal, "102")[0].labels.model_dump() == BILL | {"sentiment": "neutre", "score_gravite": 1}


def test_a_new_debate_replaces_the_one_that_waited(stage):
    show = stage()
    show.cli(102, "--strategy", "vote")
    show.cli(102, "--new")
    first, second = record.every(show.journal)
    assert (first.state, waiting(show.journal)["102"].id) == ("stopped", second.id)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([102], "`freemind explain ID` asks the solver"),
        ([102, "--backend=ollama"], "expert_1 has no model"),
        ([102, "--replay"], "There is no debate about '102'"),
        ([102, "--stop", "--new"], "don't go together"),
        (["--stop"], "Give a tweet's id"),
        (["--disputed"], "--debate-budget"),
    ],
)
def test_a_mistake_is_explained_and_opens_nothing(home, arguments, cause):
    assert cause in home.cli("debate", *arguments, code=2).err
    assert record.every(home.home.journal) == []


def test_an_unknown_tweet_costs_no_request(stage):
    show = stage()
    assert "no labelled tweet" in show.cli(999, code=2).err
    assert show.server.calls == []


def test_a_server_s_failure_interrupts_the_debate_and_loses_no_answer(stage):
    show = stage(verdict=lambda turn: Fail(401) if turn.number == 1 else says(BILL))
    assert "wants a key" in show.cli(102, code=1).err
    assert show.last().state == "interrupted"
    show.cli(102)
    assert (show.last().state, len(show.server.calls)) == ("waiting", 8)


@pytest.mark.parametrize(("blow", "state"), [(signal.SIGKILL, "running"), (signal.SIGINT, "stopped")])
def test_a_killed_debate_resumes_and_asks_nothing_twice(stage, home, blow, state):
    def scores(turn):
        if (turn.seat, turn.number) == ("expert_3", 1):
            show.server.closing.wait()
        return marks(turn, 0.5)

    show = stage(scores=scores)
    with home.start("debate", 102, *show.server.flags(), stdin=subprocess.PIPE) as process:
        until(lambda: show.last() and len(show.last().every(e.Scores)) == 2)
        if blow == signal.SIGKILL:
            assert "under way in another process" in show.cli(102, code=1).err
        process.send_signal(blow)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert show.last().state == state
    show.cli(102)
    assert (show.last().state, show.last().requests) == ("waiting", 7)
    assert {key: count for key, count in show.experts.counts.items() if count > 1} == {("expert_3", "scores"): 2}


def test_a_silent_terminal_gets_one_more_round_and_no_approval(stage, home):
    show = stage()
    flags = (*show.server.flags(), "--debate-silence-seconds=0.2")
    with home.start("debate", 102, *flags, stdin=subprocess.PIPE) as process:
        process.stdin.write("clarify Sûr ?\nappro")
        process.stdin.flush()
        out = process.stdout.read()
    assert process.returncode == 0
    assert out.index("demande une précision") < out.index("un tour de plus") < out.index("file de relecture")
    assert (show.last().rounds_done, show.last().state, history(show.journal, "102")) == (2, "waiting", [])
