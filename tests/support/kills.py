"""Killing a real process: at a seeded moment while a reader keeps looking, or between two of its writes."""

import multiprocessing
import os
import random
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from itertools import count

from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.storage.warehouse.connection import Db
from tests.support.exports import read_export
from tests.support.homes import RESULT, TestHome
from tests.support.paths import SAMPLE

# The progress line that opens each phase. A kill comes a random share of that phase's length after it.
PHASES = ("Reading", "Starting Dagster", "raw_tweets", "tweet_context", "A1", "A5", "checked_labels", "published")
RENAMED = "renamed"


def killed_at(point, function, *arguments):
    """Call the function in a process that gets SIGKILL at its `point`th chance to write. Says if it got that far.

    A chance is the opening of the journal, a commit to the warehouse, or a file's move or deletion.
    """
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([function.__module__, "pandas", "pyarrow.parquet"])
    process = context.Process(target=_die_at, args=(point, function, arguments))
    process.start()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return process.exitcode != 0


def _die_at(point, function, arguments):
    chances, execute = count(1), Db.execute

    def hook(event, _):
        if event in ("sqlite3.connect", "commit", "os.rename", "os.remove") and next(chances) == point:
            os.kill(os.getpid(), signal.SIGKILL)

    def audited(db, sql, **parameters):
        if sql == "COMMIT":
            sys.audit("commit")
        return execute(db, sql, **parameters)

    Db.execute = audited
    sys.addaudithook(hook)
    with suppress(FreeMindError):
        function(*arguments)


class KillTrial:
    """A home with half of the sample, and what an undisturbed run of the whole sample makes of it."""

    def __init__(self, folder):
        self.folder = folder
        self.start = TestHome(folder / "start")
        self.start.load(read_export(SAMPLE)[150:])
        self.old = self.start.rows(RESULT)
        calm, seen = self._copy("calm"), {}
        with calm.start("run", SAMPLE, stdout=subprocess.DEVNULL) as process:
            for line in process.stderr:
                seen |= {phase: time.monotonic() for phase in PHASES if line.startswith(phase)}
        assert process.returncode == 0
        ends = [*list(seen.values())[1:], calm.home.warehouse.path.stat().st_mtime - time.time() + time.monotonic()]
        self.lengths = {phase: end - seen[phase] for phase, end in zip(PHASES, ends, strict=True)}
        self.new = calm.rows(RESULT)
        assert self.new != self.old

    def _copy(self, name):
        shutil.copytree(self.start.root, self.folder / name)
        return TestHome(self.folder / name)

    def kill_and_resume(self, phase, seed):
        """Returns which version readers saw after the kill. The phase `RENAMED` is the instant after publishing."""
        home, stop, wrong = self._copy(f"{phase}-{seed}"), threading.Event(), []

        def read():
            while not stop.wait(0.2):
                try:
                    if home.rows(RESULT) not in (self.old, self.new):
                        wrong.append("a reader saw neither version")
                except Exception as error:
                    wrong.append(error)

        old_file = home.home.published.stat().st_ino
        reader = threading.Thread(target=read)
        reader.start()
        try:
            with home.start("run", SAMPLE, stdout=subprocess.DEVNULL) as process:
                if phase == RENAMED:
                    while home.home.published.stat().st_ino == old_file and process.poll() is None:
                        time.sleep(0.002)
                else:
                    assert any(line.startswith(phase) for line in process.stderr)
                    time.sleep(random.Random(seed).uniform(0, self.lengths[phase]))
                process.kill()
        finally:
            stop.set()
            reader.join()
        after = home.rows(RESULT)
        assert (wrong, after in (self.old, self.new)) == ([], True)
        home.cli("run", SAMPLE)
        assert home.rows(RESULT) == self.new
        assert (home.changed_days(), home.home.kept.exists()) == ([], False)
        assert home.value("SELECT count(*) FROM raw_tweets") == len(read_export(SAMPLE)) * 2 - 150
        shutil.rmtree(home.root)
        return "old" if after == self.old else "new"
