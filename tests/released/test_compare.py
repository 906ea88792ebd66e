"""Each kind of removal from the first release is noticed, and each kind of addition is let through."""

import copy

import pytest

from tests.released.compare import broken
from tests.released.record import releases

RELEASED = releases()["5fe62c8"]
GONE = object()

TRAIN = "python > freemind_dagster.classifier.training.train"
HOME = "python > freemind_dagster.storage.home.Home"
META = "tables > freemind_meta > columns"


def after(path, change):
    """What is broken once the value at this path is gone, replaced, or passed through a function."""
    today = parent = copy.deepcopy(RELEASED)
    *keys, last = (int(key) if key.isdigit() else key for key in path.split(" > "))
    for key in keys:
        parent = parent[key]
    if change is GONE:
        del parent[last]
    else:
        parent[last] = change(parent[last]) if callable(change) else change
    return list(broken(RELEASED, today))


def without(item):
    return lambda items: [other for other in items if other != item]


@pytest.mark.parametrize(
    ("path", "change", "complaint"),
    [
        ("commands > freemind review undo", GONE, "freemind review undo is gone"),
        ("commands > freemind run > flags > --relabel", GONE, "--relabel is gone"),
        ("commands > freemind sql > flags > --timezone", GONE, "--timezone is gone"),
        ("commands > freemind forget > flags > -y", GONE, "-y is gone"),
        ("commands > freemind run > flags > --relabel > takes", ["one"], "nothing is gone"),
        ("commands > freemind run > arguments > 1 > takes", ["one"], "many is gone"),
        ("commands > freemind run > required", [1], "now requires [1]"),
        ("commands > freemind forget > required", ["--author", "--yes"], "now requires ['--yes']"),
        ("commands > freemind debate > flags > --strategy > choices", ["debate"], "no longer takes ['vote']"),
        ("commands > freemind ui > flags > --port > default", 3001, "3000 became 3001"),
        ("settings > gap_days", GONE, "gap_days is gone"),
        ("settings > model > set_by", without("FREEMIND_MODEL"), "FREEMIND_MODEL is gone"),
        ("settings > model > choices", ["llama"], "now takes only"),
        ("settings > timeout > types", ["integer"], "number is gone"),
        ("settings > warn_rate > range", "(0, 1]", "[0, 1] became (0, 1]"),
        ("settings > warn_rate > range", "[0, 1)", "[0, 1] became [0, 1)"),
        ("settings > gap_days > range", "[1, 30]", "became [1, 30]"),
        ("settings > incident_accounts > default", ["Free_1337", "free"], "became"),
        ("tables > reviews", GONE, "reviews is gone"),
        (f"{META} > value", GONE, "value is gone"),
        (f"{META} > value", "JSON", "'VARCHAR' became 'JSON'"),
        (META, lambda columns: dict(reversed(columns.items())), "value moved before name"),
        ("exports > csv > in_order", lambda names: [*names[1:], names[0]], "created_at moved before id"),
        ("json > triage", without(".[].rank"), ".[].rank is gone"),
        ("home > files", without("state/journal.sqlite"), "state/journal.sqlite is gone"),
        ("home > Home > kept", "state/kept", "'kept' became 'state/kept'"),
        ("dagster > assets > daily_stats", GONE, "daily_stats is gone"),
        ("dagster > assets > incidents > partitions", "jours", "'days' became 'jours'"),
        ("dagster > assets > raw_tweets > checks", [], "schema is gone"),
        ("dagster > jobs > publish", GONE, "publish is gone"),
        ("dagster > jobs > import_inbox > ops", ["read"], "read_inbox is gone"),
        ("dagster > jobs > publish > run_config > resources.run.config.relabel", GONE, "relabel is gone"),
        ("dagster > schedules > daily_schedule", GONE, "daily_schedule is gone"),
        ("dagster > sensors", [], "inbox_sensor is gone"),
        ("entry_points > scripts > freemind", GONE, "freemind is gone"),
        (TRAIN, GONE, "train is gone"),
        (f"{TRAIN} > keywords", without("invented"), "invented is gone"),
        (f"{TRAIN} > positional", lambda names: ["seed", *names], "became ['seed',"),
        (f"{TRAIN} > required", ["examples"], "now requires ['examples']"),
        (f"{HOME} > attributes", without("models"), "models is gone"),
        (f"{HOME} > methods > lock", GONE, "lock is gone"),
    ],
)
def test_a_removal_is_named(path, change, complaint):
    [sentence] = after(path, change)
    assert complaint in sentence


@pytest.mark.parametrize(
    ("path", "change"),
    [
        ("commands > freemind status", {}),
        ("commands > freemind run > flags > --columns", {"takes": ["one"]}),
        ("commands > freemind inspect > arguments > 1 > takes", ["one", "many"]),
        ("commands > freemind forget > required", GONE),
        ("settings > backend > choices", lambda choices: ["other", *choices]),
        ("settings > backend > choices", GONE),
        ("settings > timeout > range", "[0, inf]"),
        (META, lambda columns: {"first": "DATE", **columns, "last": "DATE"}),
        ("json > triage", lambda keys: [".[].case_id", *keys]),
        ("dagster > sensors", lambda names: [*names, "feed_sensor"]),
        (f"{TRAIN} > positional", lambda names: [*names, "seed"]),
    ],
)
def test_an_addition_breaks_nothing(path, change):
    assert after(path, change) == []
