import pytest

from freemind_dagster.cli.options import as_variables
from freemind_dagster.domain.errors import InputError
from freemind_dagster.settings import load_settings


def test_a_flag_beats_a_variable_which_beats_the_file(tmp_path, monkeypatch):
    (tmp_path / "freemind.toml").write_text('model = "file"\nconcurrency = 2\ncontext_chars = 10')
    monkeypatch.setenv("FREEMIND_HOME", str(tmp_path))
    monkeypatch.setenv("FREEMIND_MODEL", "variable")
    monkeypatch.setenv("FREEMIND_CONCURRENCY", "3")
    settings = load_settings(model="flag", mode=None)
    assert (settings.model, settings.concurrency, settings.context_chars, settings.mode) == ("flag", 3, 10, "agents")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("concurency = 2", "Did you mean concurrency"),
        ("concurrency = 0", "freemind.toml: concurrency"),
        ('api_key = "x"', "FREEMIND_API_KEY"),
        ('timezone = "Paris"', "not a time zone"),
        ("backend = ollama", "line 1"),
    ],
)
def test_a_wrong_file_is_refused_with_the_cause(tmp_path, content, message):
    (tmp_path / "freemind.toml").write_text(content)
    with pytest.raises(InputError, match=message):
        load_settings(home=tmp_path)


def test_an_error_names_the_layer_that_held_the_value(tmp_path, monkeypatch):
    monkeypatch.setenv("FREEMIND_BACKEND", "gpt")
    with pytest.raises(InputError, match="FREEMIND_BACKEND"):
        load_settings(home=tmp_path)
    with pytest.raises(InputError, match="--backend"):
        load_settings(home=tmp_path, backend="gpt")


def test_a_child_process_gets_the_flags_but_not_the_key(tmp_path, monkeypatch):
    monkeypatch.setenv("FREEMIND_API_KEY", "s3cret")
    settings = load_settings(home=tmp_path, operator_accounts="a, @B", incident_accounts="", concurrency="9")
    variables = as_variables(settings)
    assert "s3cret" not in repr(variables) + repr(settings) + settings.model_dump_json()
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert load_settings() == settings
    assert settings.accounts.operator == {"a", "b"}
