import csv
import json
import shutil
from datetime import datetime

import openpyxl
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.tweet import MAIN_COLUMNS, Tweet
from freemind_dagster.exports import xlsx
from freemind_dagster.ingest import Export, ReadOptions, open_table
from freemind_dagster.review import decisions
from tests.support.exports import read_export, tweet
from tests.support.homes import TestHome
from tests.support.labellers import ScriptedLabeller
from tests.support.reviewing import BILLING, CHAT, FAIL, REPLY, SURE, WARN

FORMULAS = ["=1+1", "+33 1", "-2+3", "@free bonjour", "\t=1", "\r=1", "  =1", "＝1"]
OTHERS = ["'déjà", 'a;"b",c\r\nd\\n &amp; <r>e</r> ', "#N/A !", "007", "🙂\u2028\x85fin"]
TEXTS = {str(1800000000000000001 + place): text for place, text in enumerate(FORMULAS + OTHERS)}
EXTRAS = {"=agence": "=Lyon", 'a"b; $x': "0042", "sentiment": "le mien"}


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    home = TestHome(tmp_path_factory.mktemp("odd") / "home")
    rows = [tweet(id, text, name="=nom", favorite_count=3, **EXTRAS) for id, text in TEXTS.items()]
    home.load(rows, labeller=ScriptedLabeller(lambda _: (True, "retour_client", "positif", "autre", -4)))
    return home


def export(home, path, *options):
    home.cli("export", path, *options)
    return path


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=";"))


def read_tweets(path):
    return sorted(Export(path, ReadOptions()).rows(), key=lambda row: row.id)


@pytest.mark.slow
def test_csv_guards_every_text_that_a_spreadsheet_would_run_and_no_number(odd, tmp_path):
    rows = read_csv(export(odd, tmp_path / "out.csv"))
    assert [row["full_text"] for row in rows] == ["'" + text for text in FORMULAS] + OTHERS
    assert (rows[0]["name"], rows[0]["'=agence"], rows[0]["score_gravite"]) == ("'=nom", "'=Lyon", "-4")


def test_csv_has_the_mark_separator_and_decimal_comma_of_a_french_excel(odd, tmp_path):
    path = export(odd, tmp_path / "out.csv")
    assert path.read_bytes().startswith(b'\xef\xbb\xbf"id";"created_at";')
    assert read_csv(path)[0]["confidence"] == "0,9000"


@pytest.mark.slow
def test_a_verbatim_csv_is_imported_as_the_same_tweets_and_exported_again(odd, home, tmp_path):
    home.load(export(odd, tmp_path / "out.csv", "--verbatim"), labeller=ScriptedLabeller())
    select = f"SELECT {', '.join(MAIN_COLUMNS)}, favorite_count FROM tweets_enriched ORDER BY id"
    assert home.rows(select) == odd.rows(select)
    again = read_csv(export(home, tmp_path / "again.csv", "--verbatim"))[0]
    sentiments = [again[name] for name in ("sentiment_original", "sentiment_original_original", "sentiment")]
    assert sentiments == ["le mien", "positif", "negatif"]


@pytest.mark.parametrize("name", ["out.parquet", "out.jsonl"])
def test_parquet_and_json_lines_are_exact(odd, tmp_path, name):
    path = export(odd, tmp_path / name)
    exact = name.endswith("parquet")
    rows = pq.read_table(path).to_pylist() if exact else list(map(json.loads, path.read_text().splitlines()))
    assert {row["id"]: row["full_text"] for row in rows} == TEXTS
    first, stored = rows[0], odd.tweets()[rows[0]["id"]]
    assert [first[name] for name in ("=agence", 'a"b; $x', "sentiment_original")] == list(EXTRAS.values())
    assert all(first[name] == stored[name] for name in ("favorite_count", "utile", "confidence", "in_reply_to"))
    assert (first["created_at"] if exact else datetime.fromisoformat(first["created_at"])) == stored["created_at"]
    assert first["a2a_trace"] == (stored["a2a_trace"] if exact else json.loads(stored["a2a_trace"]))
    assert stored.keys() - Tweet.model_fields.keys() <= first.keys()


def test_xlsx_types_ids_and_texts_as_text_and_leaves_them_unchanged(odd, tmp_path):
    header, *rows = openpyxl.load_workbook(export(odd, tmp_path / "out.xlsx")).active.rows
    cells = [{name.value: cell for name, cell in zip(header, row, strict=True)} for row in rows]
    assert {row["id"].value: row["full_text"].value for row in cells} == TEXTS
    typed = {(row[name].data_type, row[name].number_format) for row in cells for name in ("id", "full_text", "=agence")}
    assert typed == {("s", "@")}
    assert [str(cells[0][name].value) for name in ("created_at", "score_gravite")] == ["2024-03-04 11:00:00", "-4"]


@pytest.mark.slow
@given(st.lists(st.text(min_size=1, max_size=3) | st.sampled_from(["_x000D_", "_x0041", "\x01", "\r"])).map("".join))
@example("_x0041_x0042_")
@example("_x0041\x01")
def test_any_text_survives_xlsx(tmp_path_factory, text):
    path, text = tmp_path_factory.getbasetemp() / "any.xlsx", f"a{text}".replace("\0", "")
    xlsx.write(path, ["id", "full_text"], [("1", text)], count=1)
    assert [row.values["full_text"] for row in open_table(path, ["id"], ["full_text"]).rows()] == [text]


@pytest.mark.parametrize("text", ["<r>gras</r>", "https://free.fr/aide", "{=1+1}", "1e5"])
def test_a_text_that_looks_like_markup_a_link_or_a_number_stays_plain_text(tmp_path, text):
    xlsx.write(tmp_path / "out.xlsx", ["id", "full_text"], [("1", text)], count=1)
    cell = openpyxl.load_workbook(tmp_path / "out.xlsx").active["B2"]
    assert (cell.value, cell.data_type, cell.hyperlink) == (text, "s", None)


def test_more_columns_than_a_sheet_has_are_refused(tmp_path):
    with pytest.raises(InputError, match="16,384 columns"):
        xlsx.write(tmp_path / "out.xlsx", list(map(str, range(16_385))), [], count=0)


def test_what_a_sheet_cannot_hold_is_refused_and_the_old_file_stays(odd, tmp_path, monkeypatch):
    path = tmp_path / "out.xlsx"
    path.write_text("old")
    monkeypatch.setattr(xlsx, "MAX_CHARACTERS", 100)
    assert "a2a_trace of tweet 1800000000000000001" in odd.cli("export", path, code=2).err
    monkeypatch.setattr(xlsx, "MAX_ROWS", 3)
    assert "holds 3 tweets" in odd.cli("export", path, code=2).err
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.xlsx", "old")]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (("--type-probleme", "facturation"), [WARN, SURE]),
        (("--checker-status", "fail", "--checker-status", "warn", "--to", "2024-03-02"), [FAIL, WARN]),
        (("--utile", "false"), [REPLY, CHAT]),
        (("--label-source", "human", "--min-gravite", "6", "--search", "fibre", "--author", "@CLIENT_F"), [SURE]),
        (("--search", "introuvable"), []),
    ],
)
def test_the_filters_apply_to_the_latest_decisions(queue_home, tmp_path, options, expected):
    decisions.decide(queue_home.home.journal, {SURE: BILLING}, reviewer="alice", seen=0)
    assert pq.read_table(export(queue_home, tmp_path / "out.parquet", *options))["id"].to_pylist() == expected


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("out.pdf",), ".csv, .xlsx"),
        (("nowhere/out.csv",), "folder that exists"),
        (("out.csv", "--sentiment", "colere"), "--sentiment 'colere'"),
        (("out.csv", "--min-gravite", "5", "--max-gravite", "0"), "--min-gravite 5 is above"),
    ],
)
def test_a_wrong_argument_is_named_and_nothing_is_written(odd, tmp_path, arguments, cause):
    assert cause in odd.cli("export", tmp_path / arguments[0], *arguments[1:], code=2).err
    assert not list(tmp_path.iterdir())


def test_an_export_never_lands_in_the_inbox_nor_comes_from_an_empty_home(odd, home, tmp_path):
    assert "FreeMind reads" in odd.cli("export", odd.home.inbox / "out.csv", code=2).err
    assert "freemind run" in home.cli("export", tmp_path / "out.csv", code=2).err


@pytest.mark.slow
def test_the_real_export_comes_back_whole(real_home, real_data, tmp_path):
    original = shutil.copy(real_data / "free_tweet_export.csv", tmp_path / "original.csv")
    path = export(real_home, tmp_path / "out.csv", "--verbatim")
    columns = list(read_export(original)[0])
    assert list(read_csv(path)[0])[: len(columns)] == columns
    assert [row.model_copy(update={"extra": None}) for row in read_tweets(path)] == read_tweets(original)
