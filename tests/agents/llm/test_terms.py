"""The short keys and the words in which a model answers."""

import json
import re

import pytest

from freemind_dagster.agents.prompting import outputs
from freemind_dagster.agents.prompting.prompts import EARLIER, load_prompts
from freemind_dagster.agents.prompting.team import Team
from freemind_dagster.backends.chat import Completion
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.labels import CHOICES, VALUES, Labels
from freemind_dagster.settings import Settings
from tests.support.model_server import LABELS, token, values

PROMPTS = load_prompts()
TERMS = list(PROMPTS.terms.values())


def read(content, tokens=()):
    return outputs.read(Completion("m", content, "", False, tokens, 0, 0), TERMS)


@pytest.mark.parametrize(
    "content",
    [
        '{"sujet":"panne","nature":"problème","ton":"énervé","utile":true,"note":5}',
        '{"Sujet": "PANNE", "nature": "probleme", "ton": "Enerve", "utile": "true", "note": "5"}',
        json.dumps(LABELS),
    ],
)
def test_an_answer_is_read_back_into_the_labels_own_names(content):
    answers, problems = read(content)
    assert (values(answers), problems) == (LABELS, {})


def test_probabilities_are_those_of_the_values_behind_the_words():
    tokens = [token('{"nature":"'), token("op", 0.6, {"pro": 0.2, "retour": 0.2}), token('inion"}')]
    answers, _ = read('{"nature":"opinion"}', tokens)
    assert answers["categorie"].probabilities == {"retour_client": 0.75, "probleme": 0.25}


def test_a_correction_speaks_in_the_same_words():
    _, problems = read('{"sujet":"panne","nature":"râle","ton":"calme","utile":true,"note":2}')
    assert '« nature » doit valoir "problème" ou "question" ou "opinion".' in outputs.correction(problems, 2, TERMS)


def test_the_examples_of_the_guide_are_valid_answers_that_fit_it():
    examples = re.findall(r"^\{.*\}$", PROMPTS.system, re.MULTILINE)
    assert len(examples) > 10
    for example in examples:
        assert list(json.loads(example)) == [term.key for term in TERMS]
        Labels(**values(read(example)[0]))


@pytest.mark.parametrize("label", CHOICES)
def test_no_two_words_of_a_label_start_alike(label):
    """Or the first token, which carries the model's doubt, could not tell them apart."""
    assert len({word[:2] for word in PROMPTS.terms[label].words}) == len(VALUES[label])


def test_a_file_with_no_terms_keeps_the_released_schema():
    [agent] = Team(Settings(backend="ollama", model="m", mode="fused", prompts=EARLIER)).agents
    enums = {name: {"type": "string", "enum": list(VALUES[name])} for name in CHOICES}
    score = {"type": "integer", "minimum": -10, "maximum": 10}
    assert agent.schema["properties"] == {"utile": {"type": "boolean"}, **enums, "score_gravite": score}
    assert agent.schema["required"] == list(agent.schema["properties"]) == list(LABELS)


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"humeur": {}}, "terms.humeur: Input should be 'utile'"),
        ({"categorie": {"words": {"avis": "x"}}}, "no value avis to reword. Its values are: probleme"),
        ({"utile": {"words": {"True": "oui"}}}, "Only its key can change"),
        ({"categorie": {"words": {"probleme": "Question"}}}, "terms.categorie uses Question twice"),
        ({"categorie": {"key": "sentiment"}}, "terms uses sentiment twice"),
        ({"categorie": {"words": {"probleme": 'un "souci"'}}}, "words.probleme: It should be one word"),
    ],
)
def test_terms_that_would_be_ambiguous_are_refused(edited_prompts, terms, message):
    with pytest.raises(InputError, match=message):
        load_prompts(edited_prompts(lambda file: file.update(terms=terms)))
