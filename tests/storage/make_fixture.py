"""Saves a populated home of the current format version, for later releases to open.

Run it once for each new version: python -m tests.storage.make_fixture
"""

import json
import tarfile
import tempfile
from pathlib import Path

from freemind_dagster.domain.labels import OPERATOR_REPLY, Labels
from freemind_dagster.storage.journal import events, forgotten, imports, migrations, reviews
from freemind_dagster.storage.warehouse import migrations as warehouse_migrations
from tests.support.exports import THREAD, tweet
from tests.support.homes import TestHome
from tests.support.labellers import ScriptedLabeller

FIXTURES = Path(__file__).parent / "fixtures"


def current_name():
    return f"home-warehouse{warehouse_migrations.current_version()}-journal{len(migrations.MIGRATIONS)}.tar.xz"


def as_json(rows):
    return json.loads(json.dumps(rows, default=str))


def populate(home):
    """Paid labels, a duplicate, a rejected row, a withdrawal, a forgotten person, a review and a day left waiting."""
    journal, paid = home.home.journal, ScriptedLabeller(costly=True)
    home.load([*THREAD, THREAD[0], tweet("")], labeller=paid)
    home.load([tweet(900, "importé par erreur")], labeller=paid)
    imports.withdraw(journal, 2)
    forgotten.add(journal, forgotten.People.named(["oublie"]), erased=True)
    reviews.add(journal, "104", Labels(**OPERATOR_REPLY), reviewer="test", note="hors sujet")
    with events.log(journal) as log:
        log.add("note", "fixture", {"text": "été"}, tweet_id="101")
    home.load([tweet(105, at="2024-03-08 10:00", langue="fr"), tweet(106, by="oublie")], labeller=paid)
    home.add([tweet(107, at="2024-03-20 10:00")])


def main():
    FIXTURES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, tarfile.open(FIXTURES / current_name(), "x:xz") as archive:
        home = TestHome(Path(folder, "home"))
        populate(home)
        (home.root / "expected.json").write_text(json.dumps(as_json(home.tweets())))
        archive.add(home.root, ".", filter=lambda entry: entry.replace(uid=0, gid=0, uname="", gname="", deep=False))


if __name__ == "__main__":
    main()
