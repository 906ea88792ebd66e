"""The labels that people gave, by a review or in a labels file."""

import json
from collections.abc import Mapping

from freemind_dagster.domain.declarations import Chosen
from freemind_dagster.domain.labels import LABELS, Label, Value
from freemind_dagster.storage.journal import events, reviews
from freemind_dagster.storage.journal.database import Journal
from freemind_dagster.storage.rows import Row

ById = dict[str, dict[Label, Value]]

_TAUGHT, _SET_ASIDE = "file_labels", "file_labels_set_aside"
_TAUGHT_DECLARED = "file_declared_labels"


def decided(journal: Journal) -> ById:
    """People's standing decisions, straight from the journal. A debate's verdict is not one."""
    latest = {row["id"]: row for row in reviews.since(journal, 0)}
    return by_id([row for row in latest.values() if row["utile"] is not None and row["label_source"] == "human"])


def from_files(journal: Journal) -> ById:
    """What labels files have given since they were last set aside. The latest file wins."""
    with events.log(journal) as log:
        start = max((event.id for event in log.read(_SET_ASIDE)), default=0)
        return by_id([event.data | {"id": event.subject} for event in log.read(_TAUGHT, after=start)])


def keep_file(journal: Journal, labels: Mapping[str, Mapping[Label, Value]], *, replace: bool) -> None:
    """One event a tweet, so that `forget` erases that tweet's and no other."""
    kept = {} if replace else from_files(journal)
    with events.log(journal, exclusive=True) as log:
        if replace:
            log.add(_SET_ASIDE, "", {})
        for tweet_id, given in labels.items():
            if kept.get(tweet_id) != given:
                log.add(_TAUGHT, tweet_id, {str(label): given[label] for label in LABELS}, tweet_id=tweet_id)


def declared_in_reviews(journal: Journal) -> dict[str, Chosen]:
    """The declared labels' values that stand on useful tweets."""
    latest = {row["id"]: row for row in reviews.since(journal, 0)}
    return {tweet: json.loads(row["declared"]) for tweet, row in latest.items() if row["declared"] and row["utile"]}


def declared_in_files(journal: Journal) -> dict[str, Chosen]:
    """As `from_files`, label by label."""
    given: dict[str, Chosen] = {}
    with events.log(journal) as log:
        start = max((event.id for event in log.read(_SET_ASIDE)), default=0)
        for event in log.read(_TAUGHT_DECLARED, after=start):
            given[event.subject] = {**given.get(event.subject, {}), **event.data}
    return given


def keep_declared(journal: Journal, given: Mapping[str, Chosen]) -> None:
    kept = declared_in_files(journal)
    with events.log(journal, exclusive=True) as log:
        for tweet_id, chosen in given.items():
            if not chosen.items() <= kept.get(tweet_id, {}).items():
                log.add(_TAUGHT_DECLARED, tweet_id, chosen, tweet_id=tweet_id)


def by_id(rows: list[Row]) -> ById:
    return {row["id"]: {label: row[label] for label in LABELS} for row in rows}
