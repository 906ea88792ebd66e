"""A home whose `dagster.yaml` is the user's own, as the deployment page gives it."""

import re

import dagster as dg
import pytest
import sqlalchemy

from freemind_dagster.defs.history import thinning
from freemind_dagster.defs.instance import open_instance
from tests.support.exports import THREAD, tweet
from tests.support.paths import REPOSITORY
from tests.support.postgres import PG_CTL, Postgres

pytestmark = pytest.mark.slow

SECRET = "ZQXJ-rue-des-lilas"


def configure(home, config):
    home.home.dagster.mkdir(parents=True)
    (home.home.dagster / "dagster.yaml").write_text(config)


@pytest.fixture
def postgres(home, monkeypatch):
    if not PG_CTL:
        pytest.skip("PostgreSQL is not installed")
    [config] = re.findall(r"```yaml\n(.*?)```", (REPOSITORY / "docs/deployment.md").read_text(), re.DOTALL)
    configure(home, config)
    with Postgres() as server:
        monkeypatch.setenv("DAGSTER_PG_URL", server.url)
        yield server


def count(server, sql):
    with sqlalchemy.create_engine(server.url, poolclass=sqlalchemy.NullPool).connect() as connection:
        return connection.scalar(sqlalchemy.text(f"SELECT count(*) FROM {sql}"))


def test_runs_are_stored_in_postgresql_and_forgetting_reaches_it_even_after_an_outage(home, postgres):
    quoting = f"event_logs WHERE event LIKE '%{SECRET}%'"
    home.cli("run", home.export([*THREAD, tweet(1, SECRET, by="discrete")]))
    assert count(postgres, "runs WHERE status = 'SUCCESS'") == 1
    assert count(postgres, quoting) == 0
    assert count(postgres, "pg_stat_database WHERE sessions > (SELECT count(*) FROM event_logs)") == 0
    with open_instance(home.home) as instance:  # as one of the user's assets might
        instance.report_runless_asset_event(dg.AssetObservation("theirs", metadata={"worst": SECRET}))
    assert count(postgres, quoting) > 0

    postgres.stop()
    error = home.cli("forget", "--author", "discrete", "--yes", code=1).err
    assert re.search(r"dagster\.yaml: connection to server .* failed", error)
    assert "a-password" not in error
    assert "1" not in home.tweets()

    postgres.start()
    home.cli("run")
    assert count(postgres, quoting) == 0
    assert home.changed_days() == []


def test_thinning_keeps_the_materialisations_where_a_run_has_no_copy_of_its_own(home, postgres):
    home.cli("run", home.export(THREAD))
    home.cli("run", home.export([tweet(1, at="2024-03-04 22:00")]))
    kinds = [f"event_logs WHERE dagster_event_type = 'ASSET_MATERIALIZATION{end}'" for end in ("", "_PLANNED")]
    made, planned = (count(postgres, kind) for kind in kinds)
    with open_instance(home.home) as instance:
        assert thinning.thin(instance, whole=1) == 1
    assert count(postgres, kinds[0]) == made
    assert 0 < count(postgres, kinds[1]) < planned / 2


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("storage: [", "line 1"),
        ("storgae: {}", "storgae"),
        ("storage: {postgres: {postgres_url: {env: NO_SUCH_VARIABLE}}}", "NO_SUCH_VARIABLE"),
    ],
)
def test_settings_that_dagster_refuses_are_a_plain_error_and_the_import_is_kept(home, config, cause):
    configure(home, config)
    error = home.cli("run", home.export(THREAD), code=1).err
    assert "Dagster can't use the settings in" in error
    assert cause in error
    assert home.changed_days()
