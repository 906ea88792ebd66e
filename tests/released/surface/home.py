"""What using a home gives: its paths, its published tables, and what the commands print or write for scripts."""

import csv
import hashlib
import json
import os
import re
import shutil
from contextlib import closing
from functools import partial
from pathlib import Path
from unittest import mock

import duckdb
import yaml

from freemind_dagster.classifier import examples, training
from freemind_dagster.storage.home import Home
from tests.debate.stage import Experts
from tests.support.homes import invoke
from tests.support.model_server import ScriptedServer
from tests.support.paths import SAMPLE

_OUTAGE_DAY = "2025-03-11"
_COLUMNS = "id, full_text, utile, categorie, sentiment, type_probleme, score_gravite"
_MODEL_NAME = re.compile("local-[0-9a-f]{8}")
# The keys of these objects depend on the tweets.
_DATA = ("flag_words", "models", "states")
# Dagster's files, a run's working files, and those that exist only while a process has a database open.
_PASSING = re.compile(r"state/dagster/(?!dagster\.yaml).+|state/scratch.*|.*(\.lock|-wal|-shm)")


def used_home(folder):
    """Run the sample and the commands in a new home under this folder."""
    root = folder / "home"
    (root / "inbox").mkdir(parents=True)
    os.utime(shutil.copy(SAMPLE, root / "inbox"), (0, 0))  # a file that has just changed waits for a later run
    _freemind(root, "run")
    _freemind(root, "triage", "--copy-flags")
    tables = _tables(root / "freemind.duckdb")
    by_a_debate, reads_knowledge = _debate(root)
    printed = {**_printed(root, folder), **by_a_debate}
    return {
        "tables": tables,
        "exports": _exports(root, folder),
        "json": {command: _keys(json.loads(text)) for command, text in printed.items()},
        "home": {**_paths(root), "debates_read": ["knowledge"] if reads_knowledge else []},
    }


def _freemind(root, *arguments):
    code, out, err = invoke(*arguments, "--home", root)
    assert code == 0, f"freemind {' '.join(map(str, arguments))}: {err}"
    return out


def _tables(file):
    with closing(duckdb.connect(file, read_only=True)) as db:
        names = [name for (name,) in db.execute("SHOW TABLES").fetchall()]
        return {name: _columns(db, f'"{name}"') for name in names}


def _columns(db, relation):
    return {"columns": {name: type_ for name, type_, *_ in db.execute(f"DESCRIBE FROM {relation}").fetchall()}}


def _exports(root, folder):
    for name in ("tweets.parquet", "tweets.csv", "tweets.jsonl"):
        _freemind(root, "export", folder / name)
    with closing(duckdb.connect()) as db:
        parquet = _columns(db, f"'{folder / 'tweets.parquet'}'")
    header, *_ = (folder / "tweets.csv").read_text(encoding="utf-8-sig").splitlines()
    line, *_ = (folder / "tweets.jsonl").read_text(encoding="utf-8").split("\n")
    return {
        "parquet": parquet,
        "csv": {"in_order": next(csv.reader([header], delimiter=";"))},
        "jsonl": list(json.loads(line)),
    }


def _customers(root):
    query = f"SELECT {_COLUMNS} FROM tweets_enriched WHERE author_kind = 'customer' ORDER BY checker_status DESC, id"
    return json.loads(_freemind(root, "sql", query, "--json"))


def _printed(root, folder):
    tweets, labels, brief = _customers(root), folder / "labels.csv", folder / "brief.json"
    with labels.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([tweets[0], *(tweet.values() for tweet in tweets[:60])])
    _freemind(root, "brief", _OUTAGE_DAY, "--out", brief)
    commands = (
        ("triage", _OUTAGE_DAY),
        ("incidents",),
        ("review list",),
        ("explain", tweets[0]["id"]),
        ("plan", "--relabel"),
        ("evaluate", labels),
        ("train", labels, "--force"),
        ("models list",),
        ("sources",),
    )
    # The real training, on a corpus small enough to take a second.
    with mock.patch.object(training, "train", partial(training.train, invented=examples.corpus()[1::12])):
        printed = {name: _freemind(root, *name.split(), *rest, "--json") for name, *rest in commands}
    row, *_ = _freemind(root, "inspect", SAMPLE, "--rows").split("\n")
    return {**printed, "inspect --rows": row, "brief": brief.read_text(encoding="utf-8")}


def _debate(root):
    """What the command prints, and whether the experts were shown the team's document."""
    tweet, experts = _customers(root)[0], Experts()
    (root / "knowledge").mkdir()
    (root / "knowledge" / "consigne.md").write_text(f"Consigne maison : {tweet['full_text']}", encoding="utf-8")
    with ScriptedServer(experts) as server:
        held = _freemind(root, "debate", tweet["id"], "--strategy", "vote", "--json", *server.flags())
        disputed = _freemind(root, "debate", "--disputed", "--debate-budget", 1, "--json", *server.flags())
    shutil.rmtree(root / "knowledge")
    printed = {"debate ID": held, "debate --disputed": disputed, "debate": _freemind(root, "debate", "--json")}
    return printed, "Consigne maison" in experts.prompts("statement")[0]


def _keys(document):
    """The keys of the top two levels, in jq's notation."""
    return list(dict.fromkeys(_walk(document, "", levels=2)))


def _walk(value, path, levels):
    if isinstance(value, list):
        for item in value:
            yield from _walk(item, f"{path or '.'}[]", levels)
    elif isinstance(value, dict) and levels:
        for key, item in value.items():
            yield f"{path}.{key}"
            if key not in _DATA:
                yield from _walk(item, f"{path}.{key}", levels - 1)


def _paths(root):
    sha256 = hashlib.sha256(SAMPLE.read_bytes()).hexdigest()
    found = (path.relative_to(root).as_posix() for path in root.rglob("*") if path.name != SAMPLE.name)
    files = {_MODEL_NAME.sub("MODEL", name).replace(sha256, "SHA256") for name in found if not _PASSING.fullmatch(name)}
    attributes = {name: getattr(Home(root), name) for name in dir(Home) if not name.startswith("_")}
    places = {name: getattr(value, "path", value) for name, value in attributes.items()}
    event_log = yaml.safe_load((root / "state/dagster/dagster.yaml").read_text())["event_log_storage"]
    return {
        "files": sorted(files),
        "Home": {name: os.path.relpath(place, root) for name, place in places.items() if isinstance(place, Path)},
        "event_log": f"{event_log['module']}.{event_log['class']}",
    }
