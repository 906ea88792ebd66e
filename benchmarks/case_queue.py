"""How long the queue of cases takes to open, and what its asset costs for a new day.

    python -m benchmarks.case_queue [HOME | TWEETS]

Without a home, the sample's tweets are repeated to a million. A home is copied, and left as it is. A page's figure is
the median of five runs in Streamlit's test runner: connecting, laying 200 unpublished actions over the tables, the
queries and building the page, but not a browser's drawing. Exits 1 if one is over 1 s.
"""

import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from streamlit.testing.v1 import AppTest

from benchmarks import dashboard_filters
from benchmarks.measuring import row, table
from freemind_dagster.desk.cases import actions
from freemind_dagster.domain import flags
from freemind_dagster.settings import load_settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.queries import cases
from freemind_dagster.storage.warehouse.steps.cases import fill

LIMIT_SECONDS = 1
UNPUBLISHED_ACTIONS = 200


def copied(original: Home, root: Path) -> Home:
    home = Home(root)
    shutil.copytree(original.root, root, ignore=shutil.ignore_patterns("dagster", "sources", original.published.name))
    return home


def timed(name: str, work: Callable[[], object], times: int = 5) -> float:
    walls, cpus = [], []
    for _ in range(times):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    row(name, f"{statistics.median(walls):.2f}", f"{statistics.median(cpus):.2f}")
    return statistics.median(walls)


def measure(home: Home) -> float:
    settings, lists = load_settings(home=home.root), flags.load(home.root)
    with home.warehouse.write() as db:
        days = db.column("SELECT DISTINCT day FROM tweets_enriched ORDER BY day")
        table(f"{db.value('SELECT count(*) FROM tweets_enriched'):,} tweets", "seconds", "CPU seconds")
        db.execute("DELETE FROM cases; DELETE FROM case_tweets")
        timed("the asset, every day", lambda: fill(db, days, [], settings, lists), times=1)
    with home.warehouse.write() as db:
        timed("the asset, the last day", lambda: fill(db, days[-1:], [], settings, lists))
    with cases.desk(settings) as desk:
        taken, counts = desk.listed(limit=UNPUBLISHED_ACTIONS), desk.counts()
    actions.change(home.journal, taken, "benchmark", desk.seen, owner="benchmark")
    os.environ |= {"FREEMIND_HOME": str(home.root), "FREEMIND_REVIEWER": "benchmark"}
    app = AppTest.from_string("from freemind_dagster.dashboard.pages import cases\ncases.render()", default_timeout=120)

    def open_page(**params: str) -> None:
        app.query_params = params
        assert app.run().text_area, app.exception

    open_page()
    views = {
        f"the queue, {counts['queue']:,} cases of {counts['all']:,}": {},
        "mine, page 20": {"view": "mine", "page": "20"},
        "a case by its tweet's id": {"case": taken[-1]["tweet_ids"][0]},
    }
    return max(timed(name, lambda params=params: open_page(**params)) for name, params in views.items())


if __name__ == "__main__":
    given = sys.argv[1] if sys.argv[1:] else "1000000"
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "home")
        large = dashboard_filters.fill(root, int(given)) if given.isdecimal() else copied(Home(Path(given)), root)
        sys.exit(measure(large) > LIMIT_SECONDS)
