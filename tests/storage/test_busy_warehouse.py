import subprocess
import sys
from contextlib import contextmanager

import duckdb
import pytest

from freemind_dagster.storage.warehouse.database import Warehouse, WarehouseBusy

HOLD = "import duckdb, sys; held = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"


@pytest.fixture
def held(tmp_path):
    """A file that another process keeps open, until its input is closed."""
    path = tmp_path / "warehouse.duckdb"
    with subprocess.Popen([sys.executable, "-c", HOLD, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        yield path, holder


def test_a_warehouse_that_stays_locked_is_named_once_patience_is_over(held):
    with pytest.raises(WarehouseBusy, match=r"Another process keeps .*warehouse.duckdb open.*Could not set lock"):
        Warehouse(held[0], patience=0).version()


def test_a_locked_warehouse_is_tried_again_until_it_is_free(held):
    (path, holder), tries = held, []

    @contextmanager
    def opener():
        tries.append(path)
        if len(tries) == 3:
            holder.communicate()
        yield duckdb.connect(path)

    with Warehouse(path, opener).read() as db:
        assert (db.value("SELECT 1"), len(tries)) == (1, 3)
