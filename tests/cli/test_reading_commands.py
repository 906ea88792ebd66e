import json

import pytest

from tests.support.exports import tweet
from tests.support.homes import invoke
from tests.support.paths import REPOSITORY, SAMPLE

FORMS = REPOSITORY / "tests" / "ingest" / "fixtures"


@pytest.mark.parametrize("form", [path.name for path in sorted(FORMS.glob("*")) if path.suffix in (".csv", ".json")])
def test_inspect_prints_the_expected_rows_for_every_form(home, form):
    assert home.cli("inspect", FORMS / form, "--rows").out == (FORMS / "expected.jsonl").read_text()
    assert not home.root.exists()


def test_inspect_says_how_a_file_would_be_read(home):
    out = home.cli("inspect", SAMPLE).out
    assert "330" in out
    assert "14, from 2025-03-03 to 2025-03-16" in out


def test_sql_prints_json_with_every_type_and_repeated_names(thread_home):
    columns = "id, id, day, created_at, utile, 'nan'::DOUBLE AS n, 1.5 AS d, [1] AS l"
    query = f"SELECT {columns} FROM tweets_enriched WHERE id = '102'"
    assert json.loads(thread_home.cli("sql", query, "--json").out) == [
        {
            **{"id": "102", "id_1": "102", "day": "2024-03-05", "created_at": "2024-03-05T10:00:00+01:00"},
            **{"utile": False, "n": None, "d": 1.5, "l": [1]},
        }
    ]
    assert json.loads(thread_home.cli("sql", "FROM runs LIMIT 0", "--json").out) == []


@pytest.mark.slow
def test_a_tweet_cannot_drive_the_terminal(home):
    text = "a\x1b[2J\x9b[bold]b\nc"
    home.load([tweet(1, text)])
    assert home.cli("sql", "SELECT full_text FROM tweets_enriched").out.splitlines()[2] == r"a\x1b[2J\x9b[bold]b\nc"
    as_json = home.cli("sql", "SELECT full_text FROM tweets_enriched", "--json").out
    assert (as_json.isascii(), json.loads(as_json)) == (True, [{"full_text": text}])


@pytest.mark.parametrize(
    ("query", "cause"),
    [("SELEC 1", "SELEC"), ("FROM absent", "absent"), ("DELETE FROM runs", "read-only"), (" ", "empty")],
)
def test_a_wrong_query_is_a_usage_error(thread_home, query, cause):
    assert cause in thread_home.cli("sql", query, code=2).err


@pytest.mark.slow
def test_output_is_utf8_in_any_locale(home):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    out, _ = home.start("inspect", FORMS / "clean.csv", "--rows", env=ascii_only).communicate(timeout=120)
    assert out == (FORMS / "expected.jsonl").read_text()


def test_sql_before_any_run_says_how_to_begin(home):
    assert "freemind run" in home.cli("sql", "SELECT 1", code=2).err


def test_a_flag_may_come_before_the_command(thread_home):
    assert "4" in invoke("--home", thread_home.root, "sql", "SELECT count(*) FROM tweets_enriched").out
