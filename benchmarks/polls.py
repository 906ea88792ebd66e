"""A year of polls of X, beside the same tweets imported from one file: `python -m benchmarks.polls [DAYS] [POLLS]`.

Each day has 200 posts, the default cap, which come in POLLS polls. Times are CPU seconds, without Dagster.
"""

import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from datetime import timedelta
from io import StringIO
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.measuring import row, table
from freemind_dagster.pipeline.lifecycle import operations
from freemind_dagster.pipeline.lifecycle.engine import Engine
from tests.support.exports import read_export
from tests.support.feeds import Fed, fed_home
from tests.support.homes import TestHome
from tests.support.paths import SAMPLE

_DAILY_POSTS = 200


def cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    with redirect_stdout(StringIO()):
        work()
    return time.process_time() - started


def costs(fed: Fed) -> dict[str, str]:
    def one_post(work: Callable[[], object]) -> float:
        fed.write()
        return cpu_seconds(work)

    fed.fetch()
    sources = list(fed.home.home.sources.iterdir())
    return {
        "files in `state/sources/`": f"{len(sources)}",
        "their size": f"{sum(file.stat().st_size for file in sources) / 1e6:.0f} MB",
        "the journal": f"{fed.home.home.journal.path.stat().st_size / 1e6:.1f} MB",
        "the warehouse": f"{fed.home.home.warehouse.path.stat().st_size / 1e6:.0f} MB",
        "a poll that finds nothing": f"{median(cpu_seconds(fed.poll) for _ in range(5)):.2f} s",
        "a poll that finds a post": f"{median(one_post(fed.poll) for _ in range(5)):.2f} s",
        "the same, and its run": f"{median(one_post(fed.fetch) for _ in range(3)):.1f} s",
        "`rebuild`": f"{cpu_seconds(lambda: operations.rebuild(fed.settings(), Engine(), print)):.0f} s",
    }


def main(days: int = 365, polls: int = 2) -> None:
    texts, rows = cycle(f"@free {tweet['full_text']}" for tweet in read_export(SAMPLE)), []
    with TemporaryDirectory() as folder:
        with fed_home(TestHome(Path(folder, "polled"))) as fed:
            for _ in range(days * polls):
                for text in islice(texts, _DAILY_POSTS // polls):
                    rows += fed.write(
                        every=timedelta(days=1) / _DAILY_POSTS, text=text, by=f"client_{len(rows) % 9973}"
                    )
                fed.poll()
                fed.x.rows.clear()
            polled, now = costs(fed), fed.x.now
        with fed_home(TestHome(Path(folder, "imported"))) as fed:
            fed.x.now = now
            cpu_seconds(lambda: fed.home.add(rows))
            imported = costs(fed)
    table(f"{len(rows):,} tweets", f"from {days * polls:,} polls", "from one file")
    for name, cost in polled.items():
        row(name, cost, imported[name])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
