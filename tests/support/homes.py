"""A home folder, driven in three ways: a real process, the command line in this process, or plain calls."""

import io
import os
import subprocess
import sys
from contextlib import closing, contextmanager, redirect_stderr, redirect_stdout
from itertools import count
from typing import NamedTuple
from unittest import mock

import duckdb

from freemind_dagster.cli.main import main
from freemind_dagster.pipeline.lifecycle import changed_days, running
from freemind_dagster.pipeline.lifecycle.engine import Engine
from freemind_dagster.pipeline.lifecycle.intake import importing
from freemind_dagster.settings import load_settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.warehouse.connection import Db
from tests.support.exports import write_export

FREEMIND = [sys.executable, "-m", "freemind_dagster"]

# What depends on the tweets and the labeller alone.
RESULT = "SELECT * EXCLUDE (run_id) FROM tweets_enriched ORDER BY id"


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


def invoke(*arguments, stdin=""):
    """The command line, in this process: Dagster and Great Expectations are then imported once for all tests."""
    out, err, code = io.StringIO(), io.StringIO(), 0
    with (
        mock.patch.multiple(sys, argv=["freemind", *map(str, arguments)], stdin=io.StringIO(stdin)),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as exit_:
            code = exit_.code or 0
    return Outcome(code, out.getvalue(), err.getvalue())


class TestHome:
    __test__ = False

    def __init__(self, root):
        self.root = root
        self.home = Home(root)
        self._exports = count(1)

    def export(self, rows):
        """Write these rows to a new file beside the home."""
        return write_export(self.root.with_name(f"{self.root.name}-{next(self._exports)}.csv"), rows)

    def cli(self, *arguments, stdin="", code=0):
        outcome = invoke(*arguments, "--home", self.root, stdin=stdin)
        assert outcome.code == code, outcome
        return outcome

    def start(self, *arguments, env=None, prefix=(), **options):
        """The command line as a real process."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
        variables = os.environ | {"FREEMIND_HOME": str(self.root)} | (env or {})
        return subprocess.Popen([*prefix, *FREEMIND, *map(str, arguments)], env=variables, **options)

    def add(self, *exports, **flags):
        """Import files or lists of rows, and materialise nothing."""
        with self._imported(exports, flags):
            pass

    def load(self, *exports, labeller=None, relabel=False, **flags):
        """Import, then call every step and publish, without Dagster: the quick way to a filled home."""
        with self._imported(exports, flags) as run:
            run.relabel = relabel
            if labeller:
                run.labeller = labeller
            running.materialise(run, Engine())
        return run

    @contextmanager
    def _imported(self, exports, flags):
        files = [self.export(export) if isinstance(export, list) else export for export in exports]
        with running.started(load_settings(home=self.root, **flags), Engine(), print) as run:
            importing.import_files(self.home, files, importing.read_options(run.settings), print)
            yield run

    def rows(self, sql, **parameters):
        """From the published file."""
        with closing(duckdb.connect(self.home.published, read_only=True)) as connection:
            return Db(connection).rows(sql, **parameters)

    def value(self, sql, **parameters):
        return next(iter(self.rows(sql, **parameters)[0].values()))

    def tweets(self):
        return {row["id"]: row for row in self.rows("FROM tweets_enriched")}

    def alter(self, sql):
        """Change the warehouse behind FreeMind's back."""
        with self.home.warehouse.write() as db:
            db.execute(sql)

    def changed_days(self):
        return [str(day) for day in changed_days.backlog(self.home).changed_days]
