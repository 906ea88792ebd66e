import sys
import uuid
import warnings

import dagster as dg
import pytest
from dagster_duckdb import DuckDBResource

from freemind_dagster import InputError, build_defs
from freemind_dagster.defs import days
from freemind_dagster.defs.days import DAYS
from freemind_dagster.defs.instance import open_instance
from tests.support.dagster_runs import execute, materialised, tick
from tests.support.exports import THREAD, tweet

pytestmark = pytest.mark.slow

HEAD = """
import os

import dagster as dg
from dagster_duckdb import DuckDBResource

from freemind_dagster import build_defs
from freemind_dagster.defs.days import DAYS

@dg.asset(deps=["tweets_enriched"])
def texts(duckdb: DuckDBResource):
    with duckdb.get_connection() as db:
        db.execute("CREATE OR REPLACE TABLE texts AS SELECT id, full_text FROM tweets_enriched")
        db.execute('CREATE OR REPLACE VIEW "a ""view" AS FROM texts')
        if os.environ.get("BROKEN") == "texts":
            db.execute("FROM nowhere")
"""


@pytest.fixture
def define(home, monkeypatch):
    """Write a module in the home, and name it in the home's settings."""
    monkeypatch.setattr(sys, "path", [*sys.path])

    def write(source):
        module = f"own_{uuid.uuid4().hex}"
        home.home.create()
        (home.root / f"{module}.py").write_text(source)
        (home.root / "freemind.toml").write_text(f'definitions = "{module}:defs"')

    return write


def test_daily_and_unpartitioned_assets_join_the_job_and_see_the_whole_tables_of_this_run(thread_home):
    seen = {}

    def count(duckdb):
        assert isinstance(duckdb, DuckDBResource)
        with duckdb.get_connection() as db:
            return db.execute("SELECT count(*), max(created_at)::VARCHAR FROM tweets_enriched").fetchone()

    @dg.asset(deps=["tweets_enriched"], partitions_def=DAYS)
    def daily(context, duckdb: DuckDBResource):
        return sorted(context.partition_keys), count(duckdb)

    @dg.asset(partitions_def=DAYS)
    def next_daily(daily):
        seen["daily"] = daily

    @dg.asset(deps=["tweets_enriched"])
    def whole(duckdb: DuckDBResource, greeting: dg.ResourceParam[str]):
        seen["whole"] = greeting, count(duckdb)

    @dg.asset(deps=["published"])
    def afterwards():
        seen["afterwards"] = len(thread_home.tweets())

    thread_home.add([tweet(105, at="2024-03-09 10:00")])
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        warnings.simplefilter("error", dg.BetaWarning)
        defs = build_defs([daily, next_daily, whole, afterwards], resources={"greeting": "salut"})
        assert defs.resolve_job_def("freemind_pipeline").backfill_policy == days.ONE_RUN
    result = execute(thread_home, defs=defs)
    assert result.success
    assert {"daily", "whole", "afterwards", "tweets_enriched", "published"} <= materialised(result)
    now = (5, "2024-03-09 11:00:00+01")
    assert seen == {
        "daily": (["2024-03-04", "2024-03-05", "2024-03-07", "2024-03-09"], now),
        "whole": ("salut", now),
        "afterwards": 5,
    }


def test_the_definitions_merge_with_a_project_that_has_its_own_executor():
    theirs = dg.Definitions(assets=[dg.asset(lambda: None, name="theirs")], executor=dg.multiprocess_executor)
    merged = dg.Definitions.merge(build_defs(), theirs)
    dg.Definitions.validate_loadable(merged)
    assert merged.resolve_job_def("freemind_pipeline").executor_def is dg.in_process_executor


def test_settings_given_to_build_defs_serve_its_schedule_and_its_runs(home):
    home.add(THREAD)
    defs = build_defs(home=home.root, context_chars=5)
    with open_instance(home.home) as instance:
        (request,) = tick(instance, defs).run_requests
        defs.resolve_job_def("update").execute_in_process(instance=instance, tags=request.tags)
    assert home.tweets()["102"]["ctx_before"] == "@free"


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"assets": [print]}, "is not an asset"),
        ({"assets": dg.asset(lambda: None, name="alone")}, "must be a list"),
        ({"assets": [dg.asset(lambda: None, name="incidents")]}, "incidents is FreeMind's"),
        ({"assets": [dg.asset(lambda tweets_enriched: None, name="a")]}, "Name it in `deps`"),
        (
            {"assets": [dg.asset(lambda: None, name="a", partitions_def=dg.DailyPartitionsDefinition("2024-01-01"))]},
            "partitions_def=DAYS",
        ),
        ({"resources": {"duckdb": 1}}, "'duckdb' is FreeMind's"),
        ({"backend": "gpt"}, "backend=: "),
    ],
)
def test_a_mistake_is_named(keywords, cause):
    with pytest.raises(InputError, match=cause):
        build_defs(**keywords)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("\n1 / 0", "ZeroDivisionError: division by zero ("),
        ("import absent_library", ".py, line 1)"),
        ("other = 1", "no attribute 'defs'"),
        ("import dagster\ndefs = dagster.Definitions()", "Make them with freemind_dagster.build_defs"),
        (HEAD + "@dg.asset\ndef b(c: dg.ResourceParam[int]): ...\ndefs = build_defs([b])", "'c'"),
    ],
)
def test_definitions_that_do_not_load_are_refused_before_anything_is_imported(home, define, source, cause):
    define(source)
    assert cause in home.cli("run", home.export(THREAD), code=2).err
    assert not home.home.exists()


@pytest.mark.parametrize(("name", "cause"), [("absent:defs", "no module absent"), ("own.py:defs", "my_assets:defs")])
def test_a_wrong_name_is_refused_by_run_and_ui(home, define, name, cause):
    for command in ("run", "ui"):
        assert cause in home.cli(command, "--definitions", name, code=2).err


def test_an_asset_added_later_runs_once_and_its_table_is_published_and_forgets(thread_home, define):
    define(HEAD + "defs = build_defs([texts])")
    thread_home.cli("run")
    assert thread_home.value("SELECT count(*) FROM texts") == 4
    assert "Nothing to do" in thread_home.cli("run").out
    (thread_home.root / "freemind.toml").unlink()
    assert "Nothing to do" in thread_home.cli("run").out
    thread_home.cli("forget", "--author", "client_c", "--yes")
    assert not {"texts", 'a "view'} & {row["name"] for row in thread_home.rows("SHOW TABLES")}


def test_a_failed_asset_or_check_is_named_and_tried_again(home, define, monkeypatch):
    define(
        HEAD
        + """
@dg.asset(deps=["published"])
def mail():
    assert os.environ.get("BROKEN") != "mail", "no route"

@dg.asset_check(asset="tweets_enriched", blocking=True)
def strict():
    return dg.AssetCheckResult(passed=os.environ.get("BROKEN") != "strict")

@dg.asset_check(asset=texts)
def picky():
    return dg.AssetCheckResult(passed=False)

defs = build_defs([texts, mail], [strict, picky])
"""
    )
    home.add(THREAD)
    for broken, cause, published in (
        ("texts", "Nothing was published, because the step texts failed: _duckdb.CatalogException", False),
        ("strict", "Nothing was published, because blocking checks failed (tweets_enriched: strict)", False),
        ("mail", "The tables were published, but the step mail failed: AssertionError: no route", True),
    ):
        monkeypatch.setenv("BROKEN", broken)
        assert cause in home.cli("run", code=1).err
        assert (home.home.published.exists(), len(home.changed_days())) == (published, 3)
    monkeypatch.delenv("BROKEN")
    assert "Warning: a check failed (texts: picky)" in home.cli("run").err
    assert home.changed_days() == []
