import dagster as dg
import pytest

from freemind_dagster.definitions import defs
from freemind_dagster.defs import days
from freemind_dagster.domain.flow import with_labels
from freemind_dagster.storage import labels_toml
from tests.support.dagster_runs import execute, materialised
from tests.support.exports import THREAD, tweet
from tests.support.labellers import ScriptedLabeller

pytestmark = pytest.mark.slow

DAYS = ["2024-03-04", "2024-03-05", "2024-03-07"]
FLOW = with_labels(labels_toml.shipped())


def test_the_definitions_load_and_follow_the_flow():
    dg.Definitions.validate_loadable(defs)
    specs = {spec.key.to_user_string(): spec for spec in defs.resolve_all_asset_specs()}
    assert specs.pop("debates").group_name == "debates"  # on a job of its own
    assert {name: {dep.asset_key.to_user_string() for dep in spec.deps} for name, spec in specs.items()} == {
        name: set(parents) for name, parents in FLOW.items()
    }
    assert all(spec.description and spec.metadata["dagster/column_schema"] for spec in specs.values())
    assert specs["published"].partitions_def is None
    assert specs["raw_tweets"].partitions_def is days.DAYS


def test_every_asset_reports_each_days_own_rows_and_a_preview(home):
    home.add(THREAD)
    result = execute(home)
    assert materialised(result) == set(FLOW)
    events = {
        (event.asset_key.to_user_string(), event.partition): event.materialization.metadata
        for event in result.get_asset_materialization_events()
    }
    latest = {name: metadata for (name, day), metadata in events.items() if day == DAYS[-1]}
    for name in set(FLOW) - {"published"}:
        per_day = {str(row["day"]): row["n"] for row in home.rows(f"SELECT day, count(*) n FROM {name} GROUP BY 1")}
        for day in DAYS:
            assert events[name, day]["dagster/partition_row_count"].value == per_day.get(day, 0)
            assert "dagster/row_count" not in events[name, day]
        assert len(latest[name]["preview"].records) == per_day.get(DAYS[-1], 0)
    assert events["published", None]["dagster/row_count"].value == 4
    stats = latest["daily_stats"]
    assert "data:image/png;base64,iVBOR" in stats["plot"].value
    assert (stats["reply_share"].value, stats["busiest_day"].value) == (0.25, "2024-03-05")
    assert latest["labels_utile"]["coverage"].value == 1
    assert home.value("SELECT dagster_run_id FROM runs") == result.run_id
    assert home.value("SELECT count(*) FROM tweets_enriched JOIN runs USING (run_id)") == 4


def test_a_single_day_sees_its_context_on_other_days_and_clears_only_itself(home):
    home.add(THREAD)
    assert execute(home, day="2024-03-05").success
    assert set(home.tweets()) == {"102", "103"}
    assert home.tweets()["102"]["ctx_before"] == THREAD[0]["full_text"]
    assert home.changed_days() == ["2024-03-04", "2024-03-07"]


def test_one_agent_can_be_relabelled_alone_and_its_day_then_waits_for_the_rest(home):
    home.load(THREAD, labeller=ScriptedLabeller())
    config = {"resources": {"run": {"config": {"relabel": True}}}}
    result = execute(home, day="2024-03-04", assets={dg.AssetKey("labels_sentiment")}, run_config=config)
    assert materialised(result) == {"labels_sentiment"}
    (event,) = result.get_asset_materialization_events()
    assert "Not in freemind.duckdb yet" in event.materialization.metadata["unpublished"].value
    assert home.changed_days() == ["2024-03-04"]
    home.load()
    assert home.tweets()["101"]["llm_model"].startswith("local")
    assert home.value("SELECT llm_model FROM labels_utile WHERE id = '101'") == "scripted"


@pytest.mark.parametrize(
    ("asset", "step", "missing"),
    [
        ("tweets_enriched", "tweets_enriched", "checked_labels for 3 days, from 2024-03-04"),
        ("labels_sentiment", "first_agents", "tweet_context for 3 days"),
        ("published", "published", "tweets_enriched for 3 days"),
    ],
)
def test_an_asset_ahead_of_its_inputs_fails_and_names_them(home, asset, step, missing):
    home.add(THREAD)
    result = execute(home, assets={dg.AssetKey(asset)}, checks=set())
    assert missing in result.failure_data_for_node(step).error.message
    assert (materialised(result), home.changed_days(), home.home.published.exists()) == (set(), DAYS, False)


def test_the_published_asset_has_a_freshness_policy():
    assert defs.resolve_assets_def("published").get_asset_spec().freshness_policy.fail_window.days == 3


@pytest.mark.parametrize("keys", [[], ["yesterday"], ["20240304"]])
def test_a_range_without_real_days_fails(keys):
    with pytest.raises(dg.Failure):
        days.parse(keys)


def test_a_daily_run_loads_no_library_that_it_does_not_use(thread_home):
    export = thread_home.export([tweet(200, at="2024-05-01 10:00")])
    _, err = thread_home.start("run", export, env={"PYTHONPROFILEIMPORTTIME": "1"}).communicate()
    loaded = {line.rpartition("|")[2].strip() for line in err.splitlines()}
    assert (thread_home.changed_days(), "dagster" in loaded) == ([], True)
    assert not loaded & {"great_expectations", "matplotlib", "sklearn", "httpx", "apprise", "z3", "streamlit"}
    assert "pandas.core" not in loaded
