"""`freemind.duckdb` in DuckDB 1.1. TEST_OLD_DUCKDB names a folder where that version is installed, as CI does."""

import os
import subprocess
import sys

import duckdb
import pytest

from tests.support.exports import tweet

READER = """
import duckdb, sys
db = duckdb.connect(sys.argv[1], read_only=True)
for (table,) in db.sql("SHOW TABLES").fetchall():
    db.sql(f"SELECT max(COLUMNS(*)::VARCHAR) FROM {table}").fetchall()
print(duckdb.__version__, db.sql("SELECT count(DISTINCT full_text) FROM tweets_enriched").fetchone()[0])
"""
TEXTS = "SELECT count(DISTINCT full_text) FROM tweets_enriched"

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif("TEST_OLD_DUCKDB" not in os.environ, reason="DuckDB 1.1 is not installed"),
]


def read_by_old_client(file):
    variables = os.environ | {"PYTHONPATH": os.environ["TEST_OLD_DUCKDB"]}
    done = subprocess.run([sys.executable, "-c", READER, file], env=variables, capture_output=True, text=True)
    return done.stdout.split() or done.stderr


def test_every_column_is_read_after_a_second_run(sample_home):
    sample_home.load([tweet(200, "Plus de fibre depuis ce matin", at="2024-05-01 10:00")])
    assert read_by_old_client(sample_home.home.published) == ["1.1.3", str(sample_home.value(TEXTS))]


def test_a_warehouse_in_a_newer_format_is_converted_by_the_next_run(thread_home):
    warehouse = thread_home.home.warehouse.path
    old = warehouse.rename(warehouse.with_name("old.duckdb"))
    with duckdb.connect(warehouse) as db:
        db.execute(f"ATTACH '{old}' AS old; COPY FROM DATABASE old TO warehouse")
    assert "version" in read_by_old_client(warehouse)
    before = thread_home.tweets()
    thread_home.load()
    assert read_by_old_client(thread_home.home.published) == ["1.1.3", str(thread_home.value(TEXTS))]
    assert thread_home.tweets() == before
