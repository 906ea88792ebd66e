"""Homes written by the released code itself, which is taken from git's history."""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile

import pytest

from freemind_dagster.agents.prompting.prompts import EARLIER
from freemind_dagster.defs.instance import open_instance
from tests.support.exports import THREAD, tweet, write_export
from tests.support.homes import RESULT, TestHome
from tests.support.model_server import ScriptedServer
from tests.support.paths import REPOSITORY

RELEASE = "5fe62c8"
FRENCH = "Débit coupé à Béziers, ça dure depuis l'été"
IMPORTED = ("FROM raw_tweets ORDER BY import_id, position", "FROM rejected_rows ORDER BY ALL", "FROM imports", RESULT)

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("released home")]


def odd_files(folder):
    def text(*ids):
        rows = [tweet(id, f"{FRENCH} {id}", by=f"client_{id}") for id in ids]
        return write_export(folder / "draft.csv", rows).read_bytes().decode()

    def joined(first, second, more):
        return text(*more).encode(first) + text(more[0] + 9).partition("\n")[2].encode(second)

    contents = {
        "withdrawn.csv": text(10, 11).encode("cp850"),
        "dos.csv": text(20, 21).encode("cp850"),
        "mostly-utf8.csv": joined("utf-8", "cp1252", (30, 31, 32)),
        "mostly-windows.csv": joined("cp1252", "utf-8", (40, 41, 42)),
        "mac.csv": text(50).encode("mac-roman"),
        "no-mark.csv": text(60).encode("utf-16-be"),
        "half-character.csv": text(70, 71).replace(" 71", " \ud83d").encode("utf-16", "surrogatepass"),
        "stray-byte.csv": text(80, 81, 82).encode().replace(b" 81", b" \xff"),
        "wide.csv": text(85).encode("utf-32"),
        "windows.json": json.dumps([tweet(90, FRENCH)], ensure_ascii=False).encode("cp1252"),
    }
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    return [folder / name for name in contents]


@pytest.fixture(scope="module")
def server():
    with ScriptedServer() as scripted:
        yield scripted


@pytest.fixture(scope="module")
def written(tmp_path_factory, server):
    """Odd files, paid labels, a redacted source, a withdrawal, a review, and Dagster's history."""
    folder = tmp_path_factory.mktemp("released")
    archive = subprocess.run(
        ["git", "archive", RELEASE, "freemind_dagster", "data", "prompts"], cwd=REPOSITORY, capture_output=True
    )
    if archive.returncode:
        pytest.skip(f"this checkout lacks the commit {RELEASE}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder / "code", filter="data")
    home = TestHome(folder / "home")
    commands = [
        ["run", *odd_files(folder), home.export([*THREAD, tweet(105, by="oublie")])],
        ["forget", "--author", "oublie", "--yes"],
        ["sources", "withdraw", 1, "--yes"],
        ["review", "set", 103, "--sentiment", "positif"],
    ]
    script = "import json, sys; from freemind_dagster.cli.main import build_app\n"
    script += "for line in json.load(sys.stdin): assert not build_app()(line, standalone_mode=False)"
    lines = [[*map(str, command), "--home", str(home.root), *server.flags()] for command in commands]
    variables = os.environ | {"PYTHONPATH": str(folder / "code")}
    subprocess.run(
        [sys.executable, "-c", script], input=json.dumps(lines).encode(), cwd=folder / "code", env=variables, check=True
    )
    assert not list(home.home.sources.glob("*.rows.parquet"))
    return home


@pytest.fixture
def old(written, home):
    shutil.copytree(written.root, home.root)
    return home


@pytest.mark.parametrize("warehouse", ["kept", "deleted"])
def test_it_opens_whole_and_no_model_is_asked_again(old, server, warehouse):
    before, asked = [old.rows(select) for select in IMPORTED], len(server.calls)
    assert sum(row["full_text"].startswith(FRENCH) for row in before[0]) == 17
    with open_instance(old.home) as instance:
        history = instance.get_run_ids()
    if warehouse == "deleted":
        old.home.warehouse.delete()
    old.cli("run", *server.flags())
    assert "Nothing to do" in old.cli("run", *server.flags()).out
    assert len(list(old.home.sources.glob("*.parquet"))) == 11
    for copy in old.home.sources.glob("?" * 64):
        copy.unlink()
    old.cli("rebuild", *server.flags())
    after = [old.rows(select) for select in IMPORTED]
    after[-1] = [{column: row[column] for column in before[-1][0]} for row in after[-1]]
    assert (after, len(server.calls)) == (before, asked)
    with open_instance(old.home) as instance:
        assert set(instance.get_run_ids()) > set(history) != set()


def test_the_earlier_prompts_find_every_answer_that_it_paid_for(old, server):
    asked, before = len(server.calls), old.rows("FROM labels_utile WHERE label_source = 'model'")
    old.load(relabel=True)  # the built-in labeller's labels take their place
    assert "only because the upgrade changed the prompts" in old.cli("plan", *server.flags(), "--relabel").err
    old.load(**server.settings(), prompts=EARLIER, relabel=True)
    assert len(server.calls) == asked
    assert old.value("SELECT list(DISTINCT labeller) FROM labels_utile WHERE labeller NOT NULL") == [
        before[0]["labeller"]
    ]


def test_a_person_is_forgotten_in_an_odd_file_that_was_withdrawn(old, server):
    assert "Erased 1 tweet" in old.cli("forget", "--author", "client_10", "--yes", *server.flags()).out
    assert [file for file in old.home.sources.iterdir() if b"client_10" in file.read_bytes()] == []
