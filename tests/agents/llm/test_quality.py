"""Telling the user, before a long run, whether their model is worth it."""

import re

import pytest

from freemind_dagster.agents.prompting.prompts import load_prompts
from freemind_dagster.classifier import examples
from freemind_dagster.classifier.store import ModelStore
from freemind_dagster.pipeline import model_check
from freemind_dagster.review import decisions
from freemind_dagster.settings import Settings
from tests.support import oracle
from tests.support.homes import TestHome
from tests.support.learning import _original, filled

__all__ = ["_original", "filled"]

pytestmark = pytest.mark.slow

BIASED = {"categorie": "retour_client", "type_probleme": "autre"}


@pytest.fixture
def home(tmp_path):
    return TestHome(tmp_path / "home")


def review(home, known, count):
    for id in list(known)[:count]:
        decisions.decide(home.home.journal, {id: known[id].labels}, reviewer="relecture", seen=0)


def test_the_invented_tweets_are_in_no_corpus_and_in_no_prompt():
    texts = {one.question.full_text for one in examples.for_checking()}
    assert len(texts) == 100
    assert not texts & {one.question.full_text for one in examples.corpus()}
    assert not [text for text in texts if text in load_prompts().system]


def test_a_biased_model_is_called_worse_and_no_home_is_made(home, serve):
    report = home.cli("doctor", "--quality", *serve(lambda call: BIASED).flags(), "--mode=fused").out
    assert re.search(r"built-in labeller +0\.\d\d ±0\.\d\d", report)
    assert re.search(r"Your model: worse than the built-in labeller, -\d+ points .* don't relabel", report)
    assert "100 invented ones" in report
    assert re.search(r"s a tweet, so .* for 1,000", report)
    assert not home.root.exists()


def test_a_perfect_model_is_called_better_with_the_time_that_the_home_would_take(filled, serve):
    right = oracle.knowing(examples.for_checking())
    server = serve(lambda call: right(call) if call.number > 1 else None)
    flags, before = [*server.flags(), "--mode=fused"], filled.tweets()
    assert "was never checked here" in filled.cli("plan", *flags, "--relabel").err

    report = filled.cli("doctor", "--quality", *flags).out
    assert re.search(r"your model +1\.00 ±0\.00", report)
    assert "Your model: better than the built-in labeller" in report
    assert "to relabel this home's 150 tweets" in report
    assert (len(server.calls), filled.tweets()) == (101, before)

    server.script = lambda call: None
    assert filled.cli("doctor", "--quality", *flags).out.count("1.00 ±0.00") == report.count("1.00 ±0.00")
    assert len(server.calls) == 102
    assert "never checked" not in filled.cli("run", *flags, "--relabel").err
    assert filled.cli("run", *flags, "--relabel", "--model=other").err.count("other was never checked") == 1


@pytest.mark.parametrize(("count", "reviewed"), [(49, False), (50, True)])
def test_reviews_are_used_once_there_are_enough_and_their_answers_serve_the_run(filled, known, serve, count, reviewed):
    review(filled, known, count)
    server = serve(oracle.knowing([*known.values(), *examples.for_checking()]))
    found = model_check.check(Settings(home=filled.root, **server.settings(), mode="fused"), 60, print)
    assert (found.reviewed, found.tweets) == (reviewed, 50 if reviewed else 60)
    assert found.scores[model_check.MODEL]["categorie_accuracy"].value == 1
    server.calls.clear()
    filled.load(**server.settings(), mode="fused", relabel=True)
    assert len(server.calls) == 150 - 50 * reviewed


@pytest.mark.parametrize(("learnt", "shipped", "tweets"), [(10, False, 60), (30, True, 70)])
def test_a_trained_model_is_not_scored_on_what_it_learnt(filled, known, serve, learnt, shipped, tweets):
    review(filled, known, 70)
    store = ModelStore(filled.home.models)
    weights = store.current().load()
    weights.heads["utile"][-1] += 0.5
    trained = store.use(store.save(weights, list(known)[:learnt]).name)
    found = model_check.check(Settings(home=filled.root, **serve().settings(), mode="fused"), 100, print)
    assert (found.built_in != trained.name, found.tweets) == (shipped, tweets)


def test_quality_needs_a_model(home):
    assert "--backend" in home.cli("doctor", "--quality", code=2).err


@pytest.mark.parametrize("mode", ["agents", "fused"])
def test_a_run_warns_once_and_early_of_a_model_that_contradicts_what_is_sure(home, known, rows, serve, mode, capsys):
    home.load(rows[:80], **serve(oracle.knowing(known.values())).settings(), mode=mode)
    assert "contradicts" not in capsys.readouterr().out
    home.load(**serve(lambda call: BIASED).settings() | {"model": "biased"}, mode=mode, relabel=True)
    [among] = re.findall(r"biased contradicts the built-in labeller on \d+ of the first (\d+)", capsys.readouterr().out)
    assert int(among) <= 30
