import dagster as dg
import pytest

from freemind_dagster.definitions import defs
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.flow import descendants, with_labels
from freemind_dagster.domain.rules import Rule
from freemind_dagster.storage import labels_toml
from freemind_dagster.storage.warehouse.steps import tweets_enriched as sql
from tests.support.dagster_runs import checks_of, execute, materialised
from tests.support.exports import THREAD, tweet
from tests.support.labellers import ScriptedLabeller

pytestmark = pytest.mark.slow

USEFUL = "SET utile = true, sentiment = 'neutre', score_gravite"
FINAL_LABELS = {
    "labels_in_domain": "UPDATE {} SET sentiment = NULL WHERE id = '102'",
    "not_useful_form": "UPDATE {} SET type_probleme = 'panne' WHERE id = '102'",
    "score_in_range": f"UPDATE {{}} {USEFUL} = 2 WHERE id = '102'",
    "one_row_per_tweet": "DELETE FROM {} WHERE id = '102'",
}
CORRUPTIONS = {
    ("raw_tweets", "schema"): "UPDATE {} SET created_at = NULL WHERE id = '102'",
    ("deduped_tweets", "schema"): "INSERT INTO {0} FROM {0} WHERE id = '102'",
    ("deduped_tweets", "first_occurrence_wins"): "UPDATE {} SET full_text = full_text || ' ' WHERE id = '102'",
    ("tweet_context", "one_row_per_tweet"): "INSERT INTO {0} FROM {0} WHERE id = '102'",
    ("labels_utile", "schema"): "UPDATE {} SET confidence = 1.5 WHERE id = '102'",
    ("labels_categorie", "schema"): "UPDATE {} SET categorie = 'plainte' WHERE id = '102'",
    ("labels_sentiment", "schema"): "UPDATE {} SET label_source = 'guess' WHERE id = '102'",
    ("labels_type_probleme", "schema"): "UPDATE {} SET run_id = 'yesterday' WHERE id = '102'",
    ("labels_gravite", "schema"): "UPDATE {} SET score_gravite = 11 WHERE id = '102'",
    ("labels_service", "schema"): "UPDATE {} SET confidence = 2 WHERE id = '102'",
    ("labels_motif", "schema"): "UPDATE {} SET motif = 'humeur' WHERE id = '102'",
    **{(table, name): sql for table in ("checked_labels", "tweets_enriched") for name, sql in FINAL_LABELS.items()},
    ("checked_labels", "status_matches_flags"): "UPDATE {} SET checker_status = 'warn' WHERE id = '102'",
    ("tweets_enriched", "schema"): "UPDATE {} SET a2a_trace = NULL WHERE id = '102'",
    ("tweets_enriched", "text_unchanged"): "UPDATE {} SET full_text = upper(full_text) WHERE id = '102'",
    ("tweets_enriched", "labels_as_checked"): "UPDATE {} SET sentiment = 'positif' WHERE id = '102'",
}


def specs():
    return [spec for checks in defs.asset_checks for spec in checks.check_specs]


def test_every_blocking_check_has_a_corruption_below():
    assert {(spec.asset_key.to_user_string(), spec.name) for spec in specs() if spec.blocking} == set(CORRUPTIONS)


def check_then_downstream(home, table, name):
    downstream = {dg.AssetKey(step) for step in descendants(table, with_labels(labels_toml.shipped()))}
    return execute(home, assets=downstream, checks={dg.AssetCheckKey(dg.AssetKey(table), name)})


@pytest.mark.parametrize(("table", "name"), CORRUPTIONS)
def test_a_corrupt_table_fails_its_check_and_nothing_is_published(thread_home, table, name):
    before = thread_home.home.published.read_bytes()
    thread_home.alter(CORRUPTIONS[table, name].format(table))
    alone = execute(thread_home, "publish")
    assert f"{table}: {name}" in alone.failure_data_for_node("published").error.message
    result = check_then_downstream(thread_home, table, name)
    check = checks_of(result)[table, name]
    assert not check.passed
    assert check.metadata["samples"].records[0].data["id"] == "102"
    assert (result.success, materialised(result)) == (False, set())
    assert thread_home.home.published.read_bytes() == before


@pytest.mark.parametrize("change", ["ALTER id TYPE BIGINT", "DROP COLUMN url", "ADD COLUMN mine INTEGER"])
def test_a_changed_column_fails_the_suite(thread_home, change):
    thread_home.alter(f"ALTER TABLE tweets_enriched {change}")
    check = checks_of(check_then_downstream(thread_home, "tweets_enriched", "schema"))["tweets_enriched", "schema"]
    assert check.metadata["unmet_expectations"].value == ["expect_column_distinct_values_to_equal_set(declaration)"]
    assert not execute(thread_home, "publish").success


def test_a_step_that_writes_wrong_rows_fails_the_command_and_its_days_stay_changed(home, monkeypatch):
    def enrich_and_trim(db, days, *arguments):
        enrich(db, days, *arguments)
        db.execute("UPDATE tweets_enriched SET full_text = left(full_text, 5)")

    enrich = sql.enrich
    with monkeypatch.context() as patch:
        patch.setattr(sql, "enrich", enrich_and_trim)
        assert "tweets_enriched: text_unchanged" in home.cli("run", home.export(THREAD), code=1).err
    assert not home.home.published.exists()
    assert len(home.changed_days()) == 3
    home.cli("run")
    assert (len(home.tweets()), home.changed_days()) == (4, [])


def test_corruption_on_a_day_that_the_run_does_not_touch_still_stops_publishing(thread_home):
    thread_home.alter("UPDATE tweets_enriched SET categorie = 'x' WHERE id = '101'")
    with pytest.raises(FreeMindError, match=r"labels_in_domain .* such as id 101"):
        thread_home.load([tweet(200, at="2024-05-01 10:00")])
    assert len(thread_home.tweets()) == 4


def test_each_rule_is_a_check_that_warns_above_the_rate_and_blocks_nothing(home):
    home.load(THREAD, labeller=ScriptedLabeller(lambda question: (True, "probleme", "mecontent", "autre", 4)))
    result = execute(home)
    checks = checks_of(result)
    assert {name for table, name in checks if table == "checked_labels"} >= {rule.name for rule in Rule}
    (failed,) = [check for check in checks.values() if not check.passed]
    assert (failed.check_name, failed.severity) == ("PROBLEM_WITHOUT_TYPE", dg.AssetCheckSeverity.WARN)
    assert (failed.metadata["fired"].value, len(failed.metadata["samples"].records)) == (3, 3)
    assert "published" in materialised(result)
    (home.root / "freemind.toml").write_text("warn_rate = 0.75")
    assert all(check.passed for check in checks_of(execute(home)).values())
