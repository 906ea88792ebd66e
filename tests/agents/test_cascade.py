import json
import shutil
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from freemind_dagster.agents.cascade import bound
from freemind_dagster.agents.cascade.policy import Policy
from freemind_dagster.agents.choice import choose_labeller
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.labels import AGENT, LABELS, VALUES
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.queries import labelled_tweets
from tests.support import oracle
from tests.support.homes import TestHome
from tests.support.model_server import Fail, ScriptedServer

pytestmark = pytest.mark.slow

TARGET = 0.9


@pytest.fixture
def server(known):
    with ScriptedServer(oracle.knowing(known.values())) as server:
        yield server


@pytest.fixture
def questions(known):
    return [replace(example.question, id=id, ctx_before=None) for id, example in known.items()]


@pytest.fixture
def labeller(server, tmp_path):
    return lambda **settings: choose_labeller(Settings(**server.settings(), **settings), Home(tmp_path))


def guessed(answers):
    return [(id, label) for id, five in answers.items() for label, a in five.items() if a.model.endswith("+cascade")]


@given(st.integers(0, 200_000), st.floats(0.5, 0.9999))
def test_the_samples_never_take_more_than_half_of_the_tweets(tweets, target):
    if parts := bound.sizes(tweets, target):
        assert sum(parts) == tweets
        assert parts.sample <= tweets / 2
    else:
        assert tweets < 500 or tweets * (1 - target) < 15 or target > 0.998


def test_the_bound_is_the_loosest_that_keeps_the_risk():
    """By counting, over every way to draw 8 of 20 tweets that all go wrong, one after the other."""
    parts, target = bound.Sizes(0, 8, 0, 12), 0.6
    draws = np.array(list(combinations(range(20), 8)))

    def risk(allowed):
        return np.mean(1 - (draws[:, allowed] - allowed) / 20 < target - 1e-9)

    allowed = bound.allowed_errors(parts, target)
    assert allowed > 0
    assert risk(allowed) <= bound.RISK < risk(allowed + 1)


@pytest.mark.parametrize("mode", ["agents", "fused"])
def test_it_saves_requests_counts_them_and_meets_its_target(labeller, server, questions, mode):
    cascade = labeller(mode=mode, cascade=TARGET)
    answers, sent = oracle.run_steps(cascade, questions), len(server.calls)
    alone = oracle.run_steps(labeller(mode=mode), questions)  # pays for what the cascade didn't
    usage = cascade.usage()
    assert (usage["requests"], usage["cache_hits"]) == (sent, 0)
    assert usage["requests_saved"] == pytest.approx(len(server.calls) - sent, abs=0.02 * sent)
    assert usage["requests_saved"] > 0.1 * len(server.calls)
    assert min(oracle.agreement(questions, answers, alone).values()) >= TARGET
    # Now that the journal has every answer, none gives way to a guess.
    some = [question for question in questions if question.id in dict(guessed(answers))][:20]
    assert not guessed(oracle.run_steps(labeller(mode=mode, cascade=TARGET), some))


@pytest.mark.parametrize("mode", ["agents", "fused"])
def test_counting_a_step_as_agreement_saves_more_and_meets_that_target(labeller, server, questions, mode):
    sent, answers = [], {}
    for steps in (1, 0):  # the second only pays for what the first saved and it doesn't
        answers[steps] = oracle.run_steps(labeller(mode=mode, cascade=TARGET, cascade_steps=steps), questions)
        sent.append(len(server.calls))
    assert len(guessed(answers[1])) > len(guessed(answers[0]))
    assert sent[1] > sent[0]
    alone = oracle.run_steps(labeller(mode=mode), questions)
    assert min(oracle.agreement(questions, answers[1], alone, steps=1).values()) >= TARGET


def test_it_learns_an_llms_habit_and_leaves_it_what_it_cannot_foresee(labeller, server, questions):
    def odd(call):
        noise = sum(oracle.target_of(call).encode()) % 3
        return {"type_probleme": "resiliation", "categorie": ("probleme", "question", "retour_client")[noise]}

    server.script = odd
    answers = oracle.run_steps(labeller(cascade=TARGET), questions)
    labels = [label for _, label in guessed(answers)]
    assert labels.count("type_probleme") > 3 * labels.count("categorie")
    assert labels.count("type_probleme") > 80
    assert sum(five["type_probleme"].value != "resiliation" for five in answers.values()) <= 42


def policy_for(answers, target):
    """When the built-in labeller reads every tweet alike, so that a threshold lets all through or none."""
    parts = bound.sizes(5000, target)
    reading = np.concatenate([np.full(len(VALUES[label]), 1 / len(VALUES[label])) for label in LABELS[:4]])
    given = [dict(zip(LABELS, answers(number), strict=True)) for number in range(parts.sample)]
    policy = Policy.choose(parts, target, np.arange(5000), np.tile(reading, (parts.sample, 1)), given, fused=False)
    alone = {
        label for label in LABELS if policy.student.guess(label, reading, "negatif").doubt < policy.thresholds[label]
    }
    return alone, policy.audited


def test_an_llms_invalid_answers_vouch_for_no_guess():
    assert policy_for(lambda number: [None] * 5, 0.9) == (set(), dict.fromkeys(LABELS, 1))


def test_a_wrong_sentiment_counts_against_the_score_that_it_would_move():
    def answers(number):
        """The sentiment alone and the score alone are each wrong for 1 tweet in 10, and never together."""
        return (
            True,
            "probleme",
            "mecontent" if number % 10 == 0 else "negatif",
            "panne",
            {0: 4, 1: 6}.get(number % 10, 5),
        )

    alone, audited = policy_for(answers, 0.7)
    assert alone == set(LABELS)
    assert audited == pytest.approx(dict.fromkeys(LABELS, 1) | {"sentiment": 0.91, "score_gravite": 0.83}, abs=0.02)
    alone, _ = policy_for(answers, 0.85)
    assert {"utile", "categorie", "type_probleme"} <= alone
    assert not {"sentiment", "score_gravite"} <= alone


def test_a_policy_from_before_a_value_was_declared_is_not_used(labeller, questions, monkeypatch):
    labeller(cascade=TARGET, mode="fused").prepare(lambda: questions, print, lambda: None)
    assert labeller(cascade=TARGET, mode="fused").policy
    monkeypatch.setitem(VALUES, "categorie", (*VALUES["categorie"], "idee"))
    assert labeller(cascade=TARGET, mode="fused").policy is None


def test_too_few_tweets_all_go_to_the_llm(home, server, rows):
    outcome = home.load(rows[:20], **server.settings(), cascade=0.95)
    assert {row["llm_model"] for row in home.tweets().values()} == {"scripted"}
    assert outcome.record("published").requests_saved == 0
    assert outcome.record("published").audited_agreement is None


def test_a_stopped_run_resumes_where_it_was_and_the_plan_the_trace_and_the_record_say_what_happened(
    home, server, rows, tmp_path
):
    settings, flags = server.settings() | {"cascade": TARGET}, [*server.flags(), f"--cascade={TARGET}"]
    home.add(rows)
    shutil.copytree(home.root, tmp_path / "unbroken")
    first_plan = json.loads(home.cli("plan", *flags, "--json").out)
    assert not server.calls

    unbroken = TestHome(tmp_path / "unbroken")
    unbroken.load(**settings)
    needed, script = len(server.calls), server.script
    assert first_plan["requests_at_least"] == 4 * first_plan["cascade_sample"] < needed < first_plan["requests"]

    answered = []
    for stop in (300, needed - 60):  # inside the sample, then among the rest

        def until(call, stop=stop):
            return Fail(401) if len(answered) >= stop else answered.append(call.prompt) or script(call)

        server.script = until
        with pytest.raises(FreeMindError):
            home.load(**settings, concurrency=1)
    plan = json.loads(home.cli("plan", *flags, "--json").out)
    server.script, server.calls = script, []
    summary = home.cli("run", *flags).out
    assert plan["cascade_sample"] == 0
    assert plan["requests_at_least"] <= len(server.calls) == 60 <= plan["requests"] < 150
    assert len({*answered, *(call.prompt for call in server.calls)}) == needed
    columns = f"SELECT id, {', '.join(LABELS)}, llm_model, a2a_trace FROM tweets_enriched ORDER BY id"
    assert home.rows(columns) == unbroken.rows(columns)

    assert "requests saved by the built-in labeller" in summary
    assert "estimated on 40 fresh tweets: utile " in summary
    [record] = unbroken.rows("FROM runs")
    assert (record["requests"], record["audited_tweets"]) == (needed, 40)
    assert TARGET <= record["audited_agreement"] <= 1
    by = [json.loads(row["a2a_trace"])["answered_by"] for row in unbroken.tweets().values()]
    assert sum(model != "scripted" for models in by for model in models.values()) == record["requests_saved"]
    assert all(set(models) >= {AGENT[label] for label in LABELS[:4]} for models in by)
    with unbroken.home.warehouse.read() as db:
        assert len(labelled_tweets.by_an_llm(db, 1000)) == sum(set(models.values()) == {"scripted"} for models in by)
