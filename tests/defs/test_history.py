"""What Dagster shows of a home, day after day."""

import sqlite3
from contextlib import closing

import dagster as dg
import pytest

from freemind_dagster.defs.history import pruning, scrubbing, thinning
from freemind_dagster.defs.instance import open_instance
from freemind_dagster.domain.flow import PUBLISHED, with_labels
from freemind_dagster.storage import labels_toml
from freemind_dagster.storage.warehouse.steps import tweets_enriched as sql
from tests.support.dagster_runs import check_results, colours, execute, in_home, sense
from tests.support.exports import THREAD, tweet

pytestmark = pytest.mark.slow

FIRST, MIDDLE, LAST = DAYS = ["2024-03-04", "2024-03-05", "2024-03-07"]
ALL_GREEN = dict.fromkeys(DAYS, "green")
DAILY = set(with_labels(labels_toml.shipped())) - {PUBLISHED}


@pytest.fixture
def instance(home):
    with in_home(home), open_instance(home.home) as opened:
        yield opened


@pytest.fixture
def spoil(monkeypatch):
    """From then on, `tweets_enriched` gets a wrong text on one day."""

    def on(day):
        def enrich_and_trim(db, *arguments):
            enrich(db, *arguments)
            db.execute("UPDATE tweets_enriched SET full_text = 'x' WHERE day = $day", day=day)

        enrich = sql.enrich
        monkeypatch.setattr(sql, "enrich", enrich_and_trim)

    return on


def stored_bytes(home):
    return b"".join(file.read_bytes() for file in home.home.dagster.rglob("*") if file.is_file())


def history_size(home):
    for file in home.home.dagster.rglob("*.db"):
        with closing(sqlite3.connect(file)) as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return sum(file.stat().st_size for file in home.home.dagster.rglob("*.db"))


def days_stored(instance, asset):
    return [
        one.partition_key for one in instance.fetch_materializations(dg.AssetKey(asset), 99, ascending=True).records
    ]


def test_only_the_changed_days_change_colour_and_each_has_its_own_check_results(home, instance, spoil, monkeypatch):
    home.cli("run", home.export(THREAD))
    assert days_stored(instance, "raw_tweets") == DAYS
    assert check_results(instance, "tweets_enriched", "text_unchanged") == dict.fromkeys(DAYS, "SUCCEEDED")
    for text in (*(row["full_text"] for row in THREAD), THREAD[0]["screen_name"]):
        assert text[:12].encode() not in stored_bytes(home)

    spoil(LAST)
    home.cli("run", home.export([tweet(1, at=f"{FIRST} 22:00"), tweet(2, at=f"{LAST} 22:00")]), code=1)
    assert colours(instance, "daily_briefs") == {FIRST: "red", MIDDLE: "green", LAST: "red"}
    results = check_results(instance, "tweets_enriched", "text_unchanged")
    assert results == {FIRST: "SUCCEEDED", MIDDLE: "SUCCEEDED", LAST: "FAILED"}

    monkeypatch.undo()
    before = history_size(home)
    home.cli("run")
    assert history_size(home) - before < 1_000_000
    assert all(colours(instance, asset) == ALL_GREEN for asset in DAILY)
    assert days_stored(instance, "daily_briefs") == [*DAYS, FIRST, LAST]


def test_a_review_is_published_without_a_run_and_dagster_is_told(home, instance):
    home.load(THREAD)
    sense(instance)
    assert all(colours(instance, asset) == ALL_GREEN for asset in DAILY)
    home.cli("review", "set", "101", "--sentiment", "neutre", "--score-gravite", "1")
    assert (home.tweets()["101"]["sentiment"], instance.get_runs()) == ("neutre", [])
    for _ in range(2):
        assert not sense(instance).run_requests
        assert days_stored(instance, "tweets_enriched") == [*DAYS, FIRST]
    assert len(instance.fetch_materializations(dg.AssetKey(PUBLISHED), 9).records) == 2
    assert check_results(instance, "raw_tweets", "schema") == dict.fromkeys(DAYS, "SUCCEEDED")
    flow = with_labels(labels_toml.shipped())
    stored = {name: instance.fetch_materializations(dg.AssetKey(name), 1).records[0].storage_id for name in flow}
    assert [(name, read) for name in flow for read in flow[name] if stored[read] > stored[name]] == []


def test_a_review_spares_the_steps_before_it_unless_its_day_waits_for_them(home):
    home.load(THREAD)
    said = home.cli("review", "set", "101", "--sentiment", "neutre", "--score-gravite", "1").err
    assert ("tweets_enriched: 1 day" in said, "checked_labels" in said) == (True, False)
    home.add([tweet(1, at=f"{FIRST} 22:00")])
    home.cli("review", "set", "101", "--sentiment", "neutre", "--score-gravite", "0")
    assert (home.tweets()["101"]["score_gravite"], "1" in home.tweets(), home.changed_days()) == (0, True, [])


def test_days_that_a_failed_range_left_red_turn_green_if_they_never_changed(home, instance, spoil):
    home.load(THREAD)
    sense(instance)
    home.add([tweet(2, at=f"{LAST} 22:00")])
    spoil(LAST)
    assert not execute(home, run_config={"resources": {"run": {"config": {"only_changed": True}}}}).success
    assert set(colours(instance, "daily_briefs").values()) == {"red"}
    sense(instance)
    assert colours(instance, "daily_briefs") == ALL_GREEN | {LAST: "red"}


def test_pruning_deletes_old_runs_and_keeps_every_status(home, instance, spoil):
    home.cli("run", home.export(THREAD))
    home.cli("run", home.export([tweet(1, at=f"{FIRST} 22:00")]))
    spoil(LAST)
    home.cli("run", home.export([tweet(2, at=f"{LAST} 22:00")]), code=1)
    failed, *good = instance.get_run_ids()
    assert pruning.prune(instance, 1) == 0

    def statuses():
        instance.wipe_asset_cached_status([dg.AssetKey(asset) for asset in DAILY])
        return [colours(instance, asset) for asset in DAILY], check_results(
            instance, "tweets_enriched", "text_unchanged"
        )

    before, size = statuses(), history_size(home)
    assert pruning.prune(instance, 0) == 2
    assert (instance.get_run_ids(), statuses()) == ([failed], before)
    assert days_stored(instance, "raw_tweets") == [MIDDLE, FIRST, LAST]
    assert history_size(home) < size * 0.7
    assert not [file for run in good for file in home.home.dagster.rglob(f"{run}*")]


def test_thinning_shrinks_earlier_good_runs_and_keeps_materialisations_failures_and_statuses(
    home, instance, spoil, monkeypatch
):
    home.cli("run", home.export(THREAD))
    spoil(FIRST)
    home.cli("run", home.export([tweet(1, at=f"{FIRST} 22:00")]), code=1)
    monkeypatch.undo()
    home.cli("run")
    home.cli("run", home.export([tweet(2, at=f"{LAST} 22:00")]))
    latest, mended, failed, first = instance.get_run_ids()
    check = dg.AssetCheckKey(dg.AssetKey("tweets_enriched"), "text_unchanged")

    def shown():
        instance.wipe_asset_cached_status([dg.AssetKey(asset) for asset in DAILY])
        return (
            {asset: (colours(instance, asset), days_stored(instance, asset)) for asset in DAILY},
            check_results(instance, "tweets_enriched", "text_unchanged"),
            [len(instance.all_logs(run)) for run in (latest, failed)],
            [step.step_key for step in instance.get_run_step_stats(first)],
        )

    def results_of_first_day():
        history = instance.event_log_storage.get_asset_check_execution_history(check, 99)
        return [(one.run_id, one.status.value) for one in history if one.partition == FIRST]

    before, length = shown(), len(instance.all_logs(first))
    assert results_of_first_day() == [(mended, "SUCCEEDED"), (failed, "FAILED"), (first, "SUCCEEDED")]
    assert [thinning.thin(instance, whole) for whole in (2, 1, 1)] == [0, 2, 0]
    assert shown() == before
    assert results_of_first_day() == [(mended, "SUCCEEDED"), (failed, "FAILED")]
    *kept, notice = instance.all_logs(first)
    assert len(kept) < length / 2
    assert "shortened" in notice.message


def test_scrubbing_leaves_no_free_text_and_keeps_runs_numbers_and_statuses(home, instance):
    secret = "parole-de-client"

    @dg.asset(check_specs=[dg.AssetCheckSpec("fine", asset="mine")])
    def mine(context):
        context.log.warning(secret)
        table = dg.MetadataValue.table([dg.TableRecord({"full_text": secret})])
        check = dg.AssetCheckResult(passed=True, description=secret, metadata={"samples": table})
        metadata = {"preview": table, "text": secret, "json": {"a": secret}, "rows": 7}
        return dg.MaterializeResult(metadata=metadata, check_results=[check])

    @dg.asset(deps=[mine])
    def broken():
        raise dg.Failure(secret, metadata={"text": secret}) from ValueError(secret)

    run_id = dg.materialize([mine, broken], instance=instance, raise_on_error=False).run_id
    kinds = [log.dagster_event_type for log in instance.all_logs(run_id)]
    assert secret.encode() in stored_bytes(home)
    scrubbing.erase_history(home.home)
    assert secret.encode() not in stored_bytes(home)
    assert [log.dagster_event_type for log in instance.all_logs(run_id)] == kinds
    kept = instance.get_latest_materialization_event(mine.key).asset_materialization.metadata
    assert {name: value.value for name, value in kept.items()} == {"rows": 7}
    assert instance.get_latest_asset_check_evaluation_record(next(iter(mine.check_keys))).evaluation.passed
