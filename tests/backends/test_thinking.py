"""Each server's own switch for thinking, and the fields that a user adds."""

import pytest

from freemind_dagster.domain.errors import FreeMindError, InputError
from freemind_dagster.settings import load_settings
from tests.support.model_server import LABELS, Fail, Say, values

pytestmark = pytest.mark.slow

OFF, ON = {"enable_thinking": False}, {"enable_thinking": True}


def switches(call):
    return {
        name: call.body[name] for name in ("think", "chat_template_kwargs", "reasoning_effort") if name in call.body
    }


@pytest.mark.parametrize(
    ("backend", "thinking", "first", "again"),
    [
        ("ollama", "auto", {"think": False}, {}),
        ("ollama", "off", {"think": False}, {"think": False}),
        ("ollama", "on", {"think": True}, {"think": True}),
        ("openai", "auto", {"chat_template_kwargs": OFF, "reasoning_effort": "none"}, {"chat_template_kwargs": OFF}),
        ("openai", "on", {"chat_template_kwargs": ON}, {"chat_template_kwargs": ON}),
    ],
)
def test_each_server_gets_its_switch_and_by_default_a_broken_schema_is_asked_again_without_it(
    serve, labeller, label, backend, thinking, first, again
):
    server = serve(lambda call: None if call.is_retry else Say("C'est une panne."))
    assert values(label(labeller(server, backend, mode="fused", thinking=thinking), "a")["0"]) == LABELS
    assert list(map(switches, server.calls)) == [first, again]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("chat_template_kwargs", "Unrecognized request argument supplied: chat_template_kwargs"),
        ("reasoning_effort", "Unsupported value: 'reasoning_effort' does not support 'none' with this model."),
    ],
)
def test_a_switch_that_is_refused_is_dropped_and_the_other_stays(serve, labeller, label, name, message):
    server = serve(lambda call: Fail(400, message) if name in call.body else None)
    assert values(label(labeller(server, "openai", mode="fused", concurrency=1), "a", "b")["1"]) == LABELS
    assert [len(switches(call)) for call in server.calls] == [2, 1, 1]


def test_fields_are_merged_into_the_request_and_null_takes_one_out(serve, labeller, label):
    server, fields = serve(), '{"keep_alive": "1h", "options": {"num_gpu": 0, "seed": null}, "think": null}'
    label(labeller(server, mode="fused", request_fields=fields), "a")
    [call] = server.calls
    assert (call.body["keep_alive"], call.body["options"]["num_gpu"], call.body["options"]["num_ctx"]) == (
        "1h",
        0,
        4096,
    )
    assert "seed" not in call.body["options"]
    assert not switches(call)


def test_a_field_that_the_server_refuses_stops_the_run_and_is_pointed_at(serve, labeller, label):
    server = serve(lambda call: Fail(400, "unknown field: top_q") if "top_q" in call.body else None)
    with pytest.raises(FreeMindError, match=r"top_q.*Check --request-fields"):
        label(labeller(server, "openai", request_fields='{"top_q": 1}'), "a")


def test_what_may_change_an_answer_asks_again_however_it_is_spelt(serve, labeller, label):
    server, counts = serve(), []
    fields = [{"request_fields": one} for one in ('{"a": 1, "b": 2}', {"b": 2, "a": 1}, "{}")]
    for settings in ({}, {"thinking": "off"}, {"thinking": "on"}, *fields):
        label(labeller(server, mode="fused", **settings), "a")
        counts.append(len(server.calls))
    assert counts == [1, 1, 2, 3, 3, 3]


@pytest.mark.parametrize(
    ("fields", "message"),
    [("think=false", "not JSON"), ("[1]", "a JSON object"), ('{"format": "json"}', "FreeMind sets format itself")],
)
def test_bad_fields_are_refused(tmp_path, fields, message):
    with pytest.raises(InputError, match=f"--request-fields: .*{message}"):
        load_settings(home=tmp_path, request_fields=fields)


def test_fields_can_be_a_table_in_the_settings_file(tmp_path):
    (tmp_path / "freemind.toml").write_text("[request_fields.options]\nnum_gpu = 0\n")
    assert load_settings(home=tmp_path).request_fields == '{"options": {"num_gpu": 0}}'
