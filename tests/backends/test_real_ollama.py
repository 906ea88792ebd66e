"""Run by `.ci/ollama pytest ...`. The model is tiny: these tests prove the protocol, never the labels."""

import pytest

from freemind_dagster.agents.llm import LlmLabeller
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.labels import LABELS, in_domain
from freemind_dagster.settings import Settings

pytestmark = pytest.mark.slow

TWEETS = ("@free Plus de fibre depuis mardi, et personne ne rappelle.", "Merci @Freebox, dépannage rapide 👍")


@pytest.mark.parametrize("mode", ["agents", "fused"])
def test_a_real_server_gives_valid_labels_with_confidence(ollama, journal, label, backend, mode):
    labeller = LlmLabeller(Settings(**ollama(backend), mode=mode, concurrency=2), journal)
    for answers in label(labeller, *TWEETS).values():
        for name in LABELS if answers["utile"].value else LABELS[:4]:
            answer = answers[name]
            assert in_domain(name, answer.value), answer
            assert 0 < answer.probabilities[answer.value] <= answer.confidence <= 1
            assert answer.model == labeller.model
    assert labeller.usage()["prompt_tokens"] > labeller.usage()["completion_tokens"] > 0


def test_a_real_server_refuses_a_long_prompt_instead_of_cutting_it(ollama, journal):
    long = "la box redémarre " * 3000
    questions = [Question("tweet", long), Question("context", TWEETS[0], ctx_before=long * 2)]
    labeller = LlmLabeller(Settings(**ollama("ollama")), journal)
    answers = {question.id: given["utile"] for question, given in labeller.answer(questions, ("utile",))}
    assert "too long" in answers["tweet"].error
    assert answers["context"].error is None


def test_a_real_server_s_unknown_model_is_explained(ollama, journal, label, backend):
    with pytest.raises(FreeMindError, match="no model named absent"):
        label(LlmLabeller(Settings(**ollama(backend) | {"model": "absent"}), journal), TWEETS[0])
