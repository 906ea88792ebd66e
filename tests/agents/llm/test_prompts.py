import pytest
from hypothesis import given
from hypothesis import strategies as st

from freemind_dagster.agents.llm import LlmLabeller
from freemind_dagster.agents.prompting.prompts import EARLIER, fill, load_prompts
from freemind_dagster.agents.prompting.team import Team
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.labels import FIRST_LABELS, GRAVITY, VALUES
from freemind_dagster.settings import Settings, load_settings

PROMPTS = load_prompts()
PIECES = ["{{full_text}}", "{{ctx_before}}", "{{blocks.utile}}", "{{sentiment}}", "\\1", "\\g<0>", "\\n", "&amp;", " é"]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=6).map("".join)
NOWHERE = {"backend": "ollama", "base_url": "http://127.0.0.1:1", "model": "m"}


def test_the_built_in_prompts_have_their_version():
    assert PROMPTS.version == "freemind_prompts_v0.3"


@pytest.mark.parametrize(
    ("prompts", "mode", "prompts_hash", "keys"),
    [
        (EARLIER, "agents", "af9d57ec", ["6f3f23cf", "0736dfe6", "f469b8f6", "c001b4e4", "1ee12183"]),
        (EARLIER, "fused", "e758f8f1", ["99172b4e"]),
        (None, "agents", "79c2965c", ["9da8816a", "3260ac04", "63dde1d9", "9d273872", "4ec70d42"]),
        (None, "fused", "3ba40097", ["a3573f55"]),
    ],
)
def test_requests_keep_the_keys_that_paid_answers_are_stored_under(prompts, mode, prompts_hash, keys):
    """Whoever changes these makes every home pay for its answers again."""
    team = Team(Settings(**NOWHERE, mode=mode, prompts=prompts))
    question = Question("1", "a", "b", known={"utile": True, "sentiment": "mixte"})
    assert (team.prompts_hash, [agent.key(question)[:8] for agent in team.agents]) == (prompts_hash, keys)


def test_a_prompts_file_may_list_the_values_itself_or_ask_for_them(edited_prompts):
    def edit(file):
        file["blocks"]["categorie"] = "probleme, question ou retour_client"
        file["agents"]["A4"] = "{{full_text}} {{values.type_probleme}}"

    prompts = load_prompts(edited_prompts(edit))
    assert "\n\nprobleme, question ou retour_client\n\n" in prompts.system
    assert prompts.template("A4").startswith("{{full_text}} - panne : un service")


@pytest.mark.parametrize("name", FIRST_LABELS)
def test_a_prompt_explains_every_value_because_the_model_never_sees_the_schema(name):
    for value in VALUES[name]:
        assert f"- {str(PROMPTS.terms[name].word_for[value]).lower()} : " in PROMPTS.system


def test_the_guide_has_the_bases_that_the_checker_starts_from():
    for sentiment, gravity in GRAVITY.items():
        assert f" {PROMPTS.terms['sentiment'].word_for[sentiment]} {gravity.base}" in PROMPTS.system


@pytest.mark.slow
@given(TEXTS, TEXTS, TEXTS, TEXTS)
def test_any_text_reaches_the_prompt_unchanged(text, before, after, refs):
    template = "{{full_text}}|{{ ctx_before }}|{{ctx_after}}|{{ctx_refs}}"
    assert fill(template, Question("1", text, before, after, refs)) == f"{text}|{before}|{after}|{refs}"


def test_every_prompt_shows_the_tweet_and_what_it_answers_or_quotes_if_there_is_any():
    for template in PROMPTS.templates.values():
        prompt = fill(template, Question("1", "AAA", "BBB", "CCC", "DDD"))
        assert [prompt.count(text) for text in ("AAA", "BBB", "CCC", "DDD", "{{")] == [1, 1, 0, 1, 0]
        assert fill(template, Question("1", "AAA")).startswith("<tweet_cible>\nAAA")


def test_a5_is_told_the_other_answers_and_the_range():
    known = {"utile": True, "categorie": "question", "sentiment": "positif", "type_probleme": None}
    question = Question("1", "x", known=known)
    assert "Ton content : base -4, de -6 à -2" in Team(Settings(**NOWHERE)).agents[4].messages(question)[1]["content"]
    prompt = fill(load_prompts(EARLIER).template("A5"), question)
    assert "utile = true, categorie = question, sentiment = positif, type_probleme = inconnu" in prompt
    assert "la base est -4 et la plage va de -6 à -2" in prompt


def test_a5_gets_the_whole_scale_when_the_sentiment_is_invalid():
    assert "de -10 à 10." in fill(PROMPTS.template("A5"), Question("1", "x", known={"sentiment": None}))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda file: file.pop("version"), "version: Field required"),
        (lambda file: file["global"].update(system_header=" "), "global.system_header: It is empty"),
        (lambda file: file["global"].update(system_header="{{full_text}}"), "system_header can't use"),
        (lambda file: file["global"].update(guide="{{context}}"), "global.guide can't use"),
        (lambda file: file.update(lean=2), "lean: Input should be less than or equal to 1"),
        (lambda file: file["agents"].update(A6="{{full_text}}"), "agents.A6"),
        (lambda file: file["agents"].update(A2=3), "agents.A2: Input should be a valid string"),
        (lambda file: file["agents"].update(A2="{{ctx_before}}"), "agents.A2 never shows the tweet"),
        (lambda file: file["agents"].update(A2="{{full_text}} {{ctx_befor}}"), "A2 can't use {{ctx_befor}}"),
        (lambda file: file["agents"].update(A2="{{full_text}} {{sentiment}}"), "A2 can't use {{sentiment}}"),
        (lambda file: file["agents"].pop("A4"), "no prompt for A4"),
        (lambda file: file.update(fuzed="x"), "fuzed: Extra inputs"),
    ],
)
def test_a_bad_prompts_file_is_refused_with_the_place(edited_prompts, journal, edit, message):
    path = edited_prompts(edit)
    with pytest.raises(InputError, match=message) as error:
        LlmLabeller(Settings(**NOWHERE, prompts=path), journal)
    assert str(path) in str(error.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "can't be read"), (b'{\n"version": ,}', "line 2"), (b'"\xe9"', "not UTF-8"), (b"[]", "a JSON object")],
)
def test_an_unreadable_prompts_file_is_refused(tmp_path, content, message):
    if content:
        (tmp_path / "p.json").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_prompts(tmp_path / "p.json")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model": None}, "--model"),
        ({"backend": "openai", "base_url": None}, "--base-url"),
        ({"api_key": "sk-one\ntwo"}, "FREEMIND_API_KEY"),
        ({"agent_models": "A9=x"}, "--agent-models: 'A9=x' is not an agent"),
        ({"base_url": "http://127.0.0.1:1/v1?key=sk-one"}, "FREEMIND_API_KEY"),
        ({"mlflow_uri": "http://me:sk-one@127.0.0.1:1"}, "MLFLOW_TRACKING_PASSWORD"),
    ],
)
def test_a_missing_or_bad_setting_is_named(tmp_path, journal, change, message):
    with pytest.raises(InputError, match=message) as error:
        LlmLabeller(load_settings(home=tmp_path, **NOWHERE | change), journal)
    assert "sk-one" not in str(error.value)


def test_agents_models_can_be_a_table_in_the_settings_file(tmp_path):
    (tmp_path / "freemind.toml").write_text('model = "small"\n[agent_models]\nA3 = "big:7b"\nutile = "tiny"\n')
    settings = load_settings(home=tmp_path)
    assert [settings.model_for(name) for name in FIRST_LABELS] == ["tiny", "small", "big:7b", "small"]


def test_the_name_follows_what_shapes_labels_and_nothing_else(edited_prompts, journal):
    def name(**change):
        return LlmLabeller(Settings(**NOWHERE | change), journal).name

    assert name() == name(base_url="http://127.0.0.1:2", concurrency=9, api_key="k", timeout=5)
    assert name() == name(prompts=edited_prompts(lambda file: file["fused"].append("Autre mode.")))
    others = [
        name(backend="openai"),
        name(model="n"),
        name(mode="fused"),
        name(agent_models="A5=n"),
        name(prompts=edited_prompts(lambda file: file.update(version="v2"))),
        name(prompts=edited_prompts(lambda file: file["blocks"]["utile"].append("Et plus."))),
        name(prompts=edited_prompts(lambda file: file["terms"]["utile"].update(key="lire"))),
        name(prompts=edited_prompts(lambda file: file.update(lean=0))),
        name(thinking="on"),
    ]
    assert len({name(), *others}) == 10
    assert not journal.path.exists()
