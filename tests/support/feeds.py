"""A home that is fed from an `XServer`, on that server's clock."""

from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from unittest import mock

from freemind_dagster.pipeline.lifecycle import running
from freemind_dagster.pipeline.lifecycle.feed import fetching, polling, status
from freemind_dagster.settings import load_settings
from tests.support.forgetting import NoHistory
from tests.support.x_server import XServer, post

START = datetime(2025, 3, 10, 12, tzinfo=UTC)


class Fed:
    def __init__(self, home, x):
        self.home, self.x, self.said = home, x, []

    def settings(self, **flags):
        return load_settings(home=self.home.root, **self.x.settings(**{"patience": 0} | flags))

    def fetch(self, sync=False, **flags):
        """Poll, then call every step and publish."""
        return fetching.fetch(self.settings(**flags), NoHistory(), self.said.append, sync=sync)[0]

    def poll(self, **flags):
        """Import, and materialise nothing."""
        with running.started(self.settings(**flags), NoHistory(), self.said.append) as run:
            return fetching.poll_and_erase(run, NoHistory())

    def status(self, **flags):
        return status.of(self.settings(**flags))

    def wait(self, **time):
        self.x.now += timedelta(**time)

    def write(self, count=1, every=timedelta(minutes=1), **columns):
        """Have time pass, while customers post."""
        rows = []
        for number in range(count):
            self.x.now += every
            rows.append(post(self.x.now, **{"by": f"client_{number % 7}"} | columns))
        self.x.add(*rows)
        return rows

    def stored(self):
        """The id of each imported row, repeated if the row is."""
        with self.home.home.warehouse.read() as db:
            return db.column("SELECT id FROM (FROM raw_tweets UNION ALL FROM staged_tweets) ORDER BY id")


@contextmanager
def fed_home(home):
    with (
        XServer(now=START) as x,
        mock.patch.object(polling, "now", side_effect=lambda: x.now),
        mock.patch.object(status, "now", side_effect=lambda: x.now),
    ):
        yield Fed(home, x)


def ids(*rows):
    return sorted(row["id"] for row in rows)
