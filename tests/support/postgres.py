"""A PostgreSQL server of the tests' own, on loopback."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.support.ports import free_port

# Debian keeps the server's programs off the PATH.
_SEARCHED = os.pathsep.join([os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))])
PG_CTL = shutil.which("pg_ctl", path=_SEARCHED)


class Postgres:
    def __enter__(self):
        self._port = free_port()
        self.url = f"postgresql+psycopg2://dagster:a-password@127.0.0.1:{self._port}/postgres"
        self._folder = tempfile.mkdtemp(prefix="freemind-postgres-")
        self._user = None if os.geteuid() else "nobody"  # it refuses to run as root
        if self._user:
            shutil.chown(self._folder, self._user)
        self._control("initdb", "-o", "--username=dagster --auth=trust --encoding=UTF8 --no-locale --no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        self._control("start", "-l", "log", "-o", f"-h 127.0.0.1 -p {self._port} -k '' -F")

    def stop(self):
        if Path(self._folder, "data", "postmaster.pid").exists():
            self._control("stop", "-m", "fast")

    def _control(self, *arguments):
        subprocess.run([PG_CTL, "-s", "-w", "-D", "data", *arguments], cwd=self._folder, user=self._user, check=True)
