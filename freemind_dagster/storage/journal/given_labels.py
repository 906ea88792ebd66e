"""The labels that people gave, by a review or in a labels file."""

from collections.abc import Mapping

from freemind_dagster.domain.labels import LABELS, Label, Value
from freemind_dagster.storage.journal import events, reviews
from freemind_dagster.storage.journal.database import Journal
from freemind_dagster.storage.rows import Row

ById = dict[str, dict[Label, Value]]

_TAUGHT, _SET_ASIDE = "file_labels", "file_labels_set_aside"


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


def by_id(rows: list[Row]) -> ById:
    return {row["id"]: {label: row[label] for label in LABELS} for row in rows}
