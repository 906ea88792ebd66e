import os
import re
import shutil

import pytest

from freemind_dagster.ingest import ReadOptions
from freemind_dagster.pipeline.lifecycle.intake import inbox
from tests.support.exports import THREAD, tweet, write_export
from tests.support.paths import SAMPLE

pytestmark = pytest.mark.slow


def snapshot(home):
    return {path: path.read_bytes() for path in home.root.rglob("*") if path.is_file() and path.suffix != ".lock"}


def test_the_summary_counts_rows_duplicates_and_rejections(home):
    export = home.export([*THREAD, THREAD[0], tweet("")])
    outcome = home.cli("run", export)
    summary = dict(re.findall(r"^(.+?): +(.*)$", outcome.out, re.MULTILINE))
    assert [summary[name].split()[0] for name in ("Rows read", "Duplicates", "Rejected", "Labelled")] == list("6114")
    statuses = [row["checker_status"] for row in home.tweets().values()]
    assert summary["Checked"].endswith(f"{statuses.count('ok')} ok, {statuses.count('warn')} warn, 0 fail")
    assert summary["Results"].startswith(str(home.home.published))
    assert "tweets_enriched: 3 days" in outcome.err
    assert home.rows("SELECT file, line FROM rejected_rows") == [{"file": export.name, "line": 7}]
    assert next(home.home.sources.glob("?" * 64)).read_bytes() == export.read_bytes()


def imported_libraries(process):
    _, err = process.communicate(timeout=120)
    assert process.returncode == 0, err
    return set(re.findall(r"\| +(dagster|great_expectations|sklearn|streamlit)$", err, re.MULTILINE))


@pytest.mark.parametrize("arguments", [["--help"], ["inspect", SAMPLE], ["sql", "SELECT 1"], ["run"], ["run", SAMPLE]])
def test_quick_commands_and_a_run_with_nothing_new_load_no_heavy_library_and_write_nothing(sample_home, arguments):
    before = snapshot(sample_home)
    assert imported_libraries(sample_home.start(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"})) == set()
    assert snapshot(sample_home) == before


BAD_FILES = {
    "missing": (None, "bad.csv"),
    "no text column": (b"id,created_at,screen_name\n1,2024-03-04 10:00:00,a\n", "full_text"),
    "binary": (bytes(range(256)) * 9, "bad.csv"),
}


@pytest.mark.parametrize("kind", BAD_FILES)
def test_a_bad_file_is_named_and_nothing_is_stored_even_from_a_good_one(thread_home, tmp_path, kind):
    content, named = BAD_FILES[kind]
    if content:
        (tmp_path / "bad.csv").write_bytes(content)
    before = snapshot(thread_home)
    outcome = thread_home.cli("run", SAMPLE, tmp_path / "bad.csv", code=2)
    assert named in outcome.err.splitlines()[-1]
    assert snapshot(thread_home) == before


@pytest.mark.parametrize(
    ("arguments", "named"),
    [(["absent.csv"], "absent.csv"), ([SAMPLE, "--from", "hier"], "hier"), ([SAMPLE, "--backend", "gpt"], "--backend")],
)
def test_a_mistake_leaves_no_new_home_behind(home, arguments, named):
    assert named in home.cli("run", *arguments, code=2).err
    assert not home.root.exists()


def test_an_empty_export_is_no_tweets_and_no_error(home, tmp_path):
    (tmp_path / "empty.csv").write_bytes(b"\xef\xbb\xbf\r\n")
    assert "no tweets" in home.cli("run", tmp_path / "empty.csv").out


def test_from_and_to_label_a_period_and_leave_the_rest_for_later(home):
    outcome = home.cli("run", home.export(THREAD), "--from", "2024-03-05", "--to", "2024-03-06")
    assert "2 changed days, for a later run" in outcome.out
    assert set(home.tweets()) == {"102", "103"}
    assert home.changed_days() == ["2024-03-04", "2024-03-07"]


def test_in_the_inbox_a_bad_or_unfinished_file_holds_up_no_other(home):
    home.home.create()
    folder = home.home.inbox
    (folder / "a-photo.jpg").write_bytes(bytes(range(256)))
    shutil.copy(SAMPLE, folder / "download.csv.part")
    write_export(folder / "good.csv", THREAD)
    slow = write_export(folder / "slow.csv", [tweet(200)])
    with slow.open("a") as _still_being_copied:
        os.utime(slow, (0, 0))
        outcome = home.cli("run")
    assert "a-photo.jpg" in outcome.err
    assert "slow.csv is still being copied" in outcome.err
    assert len(home.tweets()) == 4
    assert list(inbox.new_files(home.home, ReadOptions())) == [slow]
    assert "a-photo.jpg" not in home.cli("run").err
    assert len(home.tweets()) == 5
