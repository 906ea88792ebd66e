"""A real Dask scheduler and its workers, as processes on loopback."""

import json
import os
import subprocess
import sys
import time

from distributed import Client

_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
_SECONDS_TO_START = 120
# On Python 3.11, Dask's profiler can freeze a worker (python/cpython#106883).
_NO_PROFILER = {"DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False"}


class DaskCluster:
    """Each process has its own folder, where its log is too."""

    def __init__(self, folder):
        self.folder = folder
        self.processes = []
        self.workers = []

    def __enter__(self):
        file = self.folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", str(file))
        deadline = time.monotonic() + _SECONDS_TO_START
        while not (file.exists() and file.read_text().endswith("}")):
            if self.scheduler.poll() is not None or time.monotonic() > deadline:
                self.__exit__()
                raise RuntimeError(f"the scheduler did not start: {self.logs()}")
            time.sleep(0.05)
        self.address = json.loads(file.read_text())["address"]
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
            process.wait()

    def add_workers(self, *variables):
        """One for each dictionary of environment variables. They have joined when it returns."""
        options = ("--no-nanny", "--nthreads", "1", "--local-directory", ".")
        added = [self._start("worker", self.address, *options, variables=own) for own in variables]
        self.workers += added
        with self.client() as client:
            client.wait_for_workers(sum(worker.poll() is None for worker in self.workers), _SECONDS_TO_START)
        return added

    def client(self):
        return Client(self.address, set_as_default=False)

    def logs(self):
        return "\n".join(file.read_text() for file in self.folder.glob("*/log"))

    def _start(self, command, *arguments, variables=None):
        folder = self.folder / f"{command}-{len(self.processes)}"
        folder.mkdir(parents=True)
        outside = {name: value for name, value in os.environ.items() if not name.startswith("FREEMIND_")}
        with (folder / "log").open("w") as log:
            self.processes.append(
                subprocess.Popen(
                    [sys.executable, "-m", "dask", command, *arguments, *_LOOPBACK],
                    cwd=folder,
                    env=outside | _NO_PROFILER | (variables or {}),
                    stdout=log,
                    stderr=log,
                )
            )
        return self.processes[-1]
