import csv
import json
import signal
import subprocess
import sys
import threading
from dataclasses import asdict

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from freemind_dagster import FreeMindError, InputError, label
from freemind_dagster.domain.labels import LABELS, Labels
from tests.support.exports import read_export, tweet
from tests.support.homes import invoke
from tests.support.model_server import Fail, Say, ScriptedServer
from tests.support.paths import SAMPLE

OUTAGE = "plus de fibre depuis 3 jours"
RESULT = (*LABELS, "confidence", "checker_status", "service", "service_confidence", "motif", "motif_confidence")


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(path, rows, delimiter=","):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


def label_file(file, out, *flags, column="message", code=0):
    outcome = invoke("label", "--file", file, "--column", column, "--out", out, *flags)
    assert outcome.code == code, outcome
    return outcome


@pytest.mark.slow
def test_importing_the_package_loads_no_library_and_labelling_no_dagster(tmp_path):
    script = """
import sys
before = set(sys.modules)
import freemind_dagster
assert {name.split(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names == {"freemind_dagster"}
assert freemind_dagster.label("plus de fibre depuis 3 jours").type_probleme == "panne"
assert not {"dagster", "great_expectations", "streamlit"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr, list(tmp_path.iterdir())) == (0, "", "", [])


def test_texts_get_the_labels_that_a_run_gives_them(home):
    texts = [row["full_text"] for row in read_export(SAMPLE)[::4]] + ["RT @Free_1337: retour à la normale", ""]
    home.load([tweet(number, text) for number, text in enumerate(texts, start=1)])
    rows = home.rows(f"SELECT full_text AS text, {', '.join(RESULT)} FROM tweets_enriched ORDER BY id::INTEGER")
    assert {row["checker_status"] for row in rows} == {"ok", "warn"}
    assert [asdict(result) for result in label(texts)] == [pytest.approx(row, abs=1e-5) for row in rows]


@settings(max_examples=15)
@given(st.lists(st.text(max_size=30) | st.just(OUTAGE), max_size=6))
def test_any_texts_come_back_in_order_with_labels_that_fit_the_guide(texts):
    results = label(iter(texts))
    assert [result.text for result in results] == texts
    for result in results:
        Labels(**{name: getattr(result, name) for name in LABELS})


@pytest.mark.parametrize(
    ("texts", "keywords", "cause"),
    [
        (["a", None], {}, "Text 2 is None"),
        (pd.Series(["a", float("nan")]), {}, "Text 2 is nan"),
        (["a\udcff"], {}, "not whole characters"),
        (pd.DataFrame({"text": ["a"]}), {}, "not DataFrame"),
        (None, {}, "must be a list"),
        ("a", {"bakend": "m"}, "Did you mean backend"),
        ("a", {"concurrency": 0}, "concurrency=: "),
        ("a", {"home": 3}, "home=: "),
        ("a", {"backend": "ollama"}, "Name the model"),
    ],
)
def test_a_mistake_is_named(texts, keywords, cause):
    with pytest.raises(InputError, match=cause):
        label(texts, **keywords)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("backend", "keywords", "requests"),
    [("ollama", {}, 9), ("openai", {"mode": "fused"}, 2), ("ollama", {"cascade": 0.9, "examples": 2}, 9)],
)
def test_an_llm_is_asked_once_for_each_distinct_text_and_no_file_is_left(tmp_path, capsys, backend, keywords, requests):
    with ScriptedServer(lambda call: {"utile": False} if "zxqw" in call.prompt else None) as server:
        first, noise, again = label([OUTAGE, "zxqw", OUTAGE], **server.settings(backend), **keywords)
    assert (first, first.sentiment, first.score_gravite, first.confidence) == (again, "negatif", 5, None)
    assert (noise.utile, noise.categorie, noise.score_gravite) == (False, "retour_client", 0)
    assert (len(server.calls), list(tmp_path.iterdir()), tuple(capsys.readouterr())) == (requests, [], ("", ""))


@pytest.mark.slow
def test_an_invalid_answer_is_a_fail_and_a_server_that_refuses_is_an_error():
    with ScriptedServer(lambda call: Say("non") if call.labels == ("sentiment",) else None) as server:
        result = label(OUTAGE, **server.settings())
        assert (result.sentiment, result.type_probleme, result.checker_status) == (None, "panne", "fail")
        server.script = lambda call: Fail(401)
        with pytest.raises(FreeMindError, match="API_KEY"):
            label(OUTAGE, **server.settings())


@pytest.mark.slow
def test_a_home_lends_its_settings_and_is_left_as_it_was(thread_home):
    def contents():
        return {file: file.read_bytes() for file in thread_home.root.rglob("*") if file.is_file()}

    with ScriptedServer(lambda call: {"type_probleme": "facturation"}) as server:
        lines = [f'{name} = "{value}"' for name, value in server.settings().items()]
        (thread_home.root / "freemind.toml").write_text("\n".join(lines))
        before = contents()
        assert label(OUTAGE, home=thread_home.root, examples=1).type_probleme == "facturation"
    assert contents() == before


def test_the_command_prints_a_table_or_a_list_of_objects():
    (printed,) = json.loads(invoke("label", OUTAGE, "--json").out)
    assert printed == asdict(label(OUTAGE))
    shown = invoke("label", OUTAGE, "run", "a\x1b[2J").out
    assert (len(shown.splitlines()), "panne" in shown, "\x1b" in shown) == (5, True, False)


@pytest.mark.parametrize("arguments", [[], ["a", "--file", "f"], ["--file", "f", "--out", "o.csv"]])
def test_the_command_wants_texts_or_a_whole_table(arguments):
    outcome = invoke("label", *arguments)
    assert (outcome.code, "--column" in outcome.err) == (2, True)


def test_a_table_keeps_its_rows_and_columns_and_gains_the_labels(tmp_path):
    rows = [["Réf", "Message", "sentiment"], ["007", OUTAGE, "bof"], ["008", "", ""], ["009", "=1+1\nsuite", "?"]]
    label_file(table(tmp_path / "in.csv", rows), "out.jsonl", column="Message")
    found = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert list(found[0]) == ["Réf", "Message", "sentiment_original", *RESULT]
    assert [list(row.values())[:3] for row in found] == rows[1:]
    assert [[row[name] for name in RESULT] for row in found] == [
        [getattr(result, name) for name in RESULT] for result in label([row[1] for row in rows[1:]])
    ]
    assert sorted(file.name for file in tmp_path.iterdir()) == ["in.csv", "out.jsonl"]


@pytest.mark.parametrize("delimiter", [",", ";"])
def test_a_text_stays_text_in_a_spreadsheet_and_a_csv_keeps_its_separator(tmp_path, delimiter):
    file = table(tmp_path / "in.csv", [["n", "message"], ["1", "=1+1"]], delimiter)
    for flags, cell in (([], "'=1+1"), (["--verbatim"], "=1+1")):
        label_file(file, "out.csv", *flags)
        lines = (tmp_path / "out.csv").read_text(encoding="utf-8-sig").splitlines()
        assert next(csv.DictReader(lines, delimiter=delimiter))["message"] == cell
    label_file(file, "out.xlsx")
    cell = openpyxl.load_workbook(tmp_path / "out.xlsx").active["B2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_a_cell_too_long_for_a_sheet_is_named_by_its_row(tmp_path):
    file = table(tmp_path / "in.csv", [["message", "suite"], ["a", ""], ["b", "x" * 40_000]])
    assert "The suite of row 2 is over" in label_file(file, "out.xlsx", code=2).err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("content", "out", "cause"),
    [
        ("n,texte\n1,a\n", "out.csv", "message"),
        ("n,message\n1,a\n", "in.csv", "is the file to label"),
        ("n,message\n1,a\n", "out.doc", "must end in"),
        ("n,message\n1,a\n", "nowhere/out.csv", "folder that exists"),
        ("n,message\n1,a\n2,b,c,d\n", "out.csv", "line 3"),
    ],
)
def test_a_table_that_is_refused_costs_no_request_and_changes_nothing(tmp_path, content, out, cause):
    (tmp_path / "in.csv").write_text(content)
    with ScriptedServer() as server:
        assert cause in label_file("in.csv", out, *server.flags(), code=2).err
    assert (server.calls, [file.read_text() for file in tmp_path.iterdir()]) == ([], [content])


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_an_interrupted_table_resumes_without_paying_twice(home, tmp_path, stop):
    file = table(tmp_path / "in.csv", [["n", "message"], *([n, f"panne numéro {n}"] for n in range(8))])
    stopped = threading.Event()

    def hang_on_the_twentieth(call):
        if call.number == 20:
            stopped.wait(60)

    with ScriptedServer(hang_on_the_twentieth) as server:
        flags = [*server.flags(), "--concurrency", 1]
        with home.start("label", "--file", file, "--column", "message", "--out", "out.csv", *flags) as process:
            server.wait_for_calls(20)
            process.send_signal(stop)
            assert "Traceback" not in process.communicate()[1]
        stopped.set()
        assert not (tmp_path / "out.csv").exists()
        for _ in ("resumed", "done already"):
            assert "out.csv.answers.sqlite" in label_file(file, "out.csv", *flags).err
            assert len(server.calls) == 8 * 5 + 1  # the one that was never answered
    assert [row["type_probleme"] for row in read_export(tmp_path / "out.csv")] == ["panne"] * 8
    assert not home.root.exists()
