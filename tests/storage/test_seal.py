"""A large home's unchanged days are rechecked only if something else than FreeMind may have written to it."""

import pytest

from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.pipeline.lifecycle.engine import Engine
from freemind_dagster.pipeline.lifecycle.running import materialise, started
from freemind_dagster.pipeline.steps.order import STEPS
from freemind_dagster.settings import load_settings
from freemind_dagster.storage.warehouse import invariants
from freemind_dagster.storage.warehouse.publication import publishing
from tests.support.exports import tweet

SPOIL = "UPDATE tweets_enriched SET full_text = 'autre chose' WHERE day = (SELECT {}(day) FROM tweets_enriched)"


@pytest.fixture
def large(sample_home, monkeypatch):
    monkeypatch.setattr(publishing, "ALWAYS_CHECKED_WHOLE", 0)
    sample_home.load([tweet(1, at="2025-05-01 10:00")])
    return sample_home


@pytest.fixture
def rechecked(monkeypatch):
    seen, faults = [], invariants.faults
    monkeypatch.setattr(invariants, "faults", lambda db, days: seen.append(days) or faults(db, days))
    return seen


def test_only_the_changed_day_is_rechecked(large, rechecked):
    large.load([tweet(2, at="2025-06-01 10:00")])
    assert [list(map(str, days)) for days in rechecked] == [["2025-06-01"]]


def test_an_old_day_changed_between_two_runs_stops_every_later_publication(large):
    large.alter(SPOIL.format("min"))
    for number in (2, 3):
        with pytest.raises(FreeMindError, match="text_unchanged"):
            large.load([tweet(number, at="2025-06-01 10:00")])


def test_a_fault_on_the_changed_day_stops_the_publication(large):
    large.add([tweet(2, at="2025-06-01 10:00")])
    engine = Engine((*STEPS[:-1], lambda *_: large.alter(SPOIL.format("max")), STEPS[-1]))
    with (
        started(load_settings(home=large.root), engine, print) as run,
        pytest.raises(FreeMindError, match="text_unchanged"),
    ):
        materialise(run, engine)
