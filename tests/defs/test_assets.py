import dagster as dg
import pytest

from freemind_dagster.definitions import defs
from freemind_dagster.defs import days
from freemind_dagster.domain.flow import UPSTREAM
from freemind_dagster.storage.warehouse.tables import TABLES
from tests.support.dagster_runs import execute, materialised
from tests.support.exports import THREAD
from tests.support.labellers import ScriptedLabeller

pytestmark = pytest.mark.slow


def test_the_definitions_load_and_follow_the_flow():
    dg.Definitions.validate_loadable(defs)
    specs = {spec.key.to_user_string(): spec for spec in defs.resolve_all_asset_specs()}
    assert specs.pop("debates").group_name == "debates"  # on a job of its own
    assert {name: {dep.asset_key.to_user_string() for dep in spec.deps} for name, spec in specs.items()} == {
        name: set(parents) for name, parents in UPSTREAM.items()
    }
    assert all(spec.description and spec.metadata["dagster/column_schema"] for spec in specs.values())
    assert specs["published"].partitions_def is None
    assert specs["raw_tweets"].partitions_def is days.DAYS


def test_every_asset_reports_its_rows_and_a_preview(home):
    home.add(THREAD)
    result = execute(home)
    assert materialised(result) == set(UPSTREAM)
    latest = {
        event.asset_key.to_user_string(): event.materialization.metadata
        for event in result.get_asset_materialization_events()
    }
    for name in set(UPSTREAM) & set(TABLES):
        rows = home.value(f"SELECT count(*) FROM {name}")
        assert latest[name]["dagster/row_count"].value == rows
        assert len(latest[name]["preview"].records) == rows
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
    assert home.changed_days() == ["2024-03-04"]
    home.load()
    assert home.tweets()["101"]["llm_model"].startswith("local")
    assert home.value("SELECT llm_model FROM labels_utile WHERE id = '101'") == "scripted"


def test_a_step_run_ahead_of_its_inputs_clears_no_day(home):
    home.add(THREAD)
    assert execute(home, assets={dg.AssetKey("tweets_enriched"), dg.AssetKey("published")}, checks=set()).success
    assert len(home.changed_days()) == 3


@pytest.mark.parametrize("keys", [[], ["yesterday"]])
def test_a_range_without_real_days_fails(keys):
    with pytest.raises(dg.Failure):
        days.parse(keys)
