"""What a home that paid for answers under the earlier prompts is told, and is spared."""

import json

import pytest

from freemind_dagster.agents.prompting.prompts import EARLIER
from freemind_dagster.domain.errors import FreeMindError
from tests.support.exports import tweet
from tests.support.homes import TestHome
from tests.support.model_server import Fail
from tests.support.oracle import target_of

pytestmark = pytest.mark.slow

ROWS = [tweet(100 + number, f"@free souci numéro {number}", by=f"client_{number}") for number in range(6)]
VERSIONS = "SELECT prompt_version, count(*) AS tweets FROM tweets_enriched GROUP BY ALL ORDER BY ALL"


@pytest.fixture
def home(tmp_path):
    return TestHome(tmp_path / "home")


@pytest.mark.parametrize(("mode", "each"), [("agents", 5), ("fused", 1)])
def test_a_run_that_is_resumed_after_the_upgrade_asks_only_for_what_was_never_answered(home, serve, mode, each):
    server = serve(lambda call: Fail(401) if call.number > 4 * each else None)
    with pytest.raises(FreeMindError):
        home.load(ROWS, **server.settings(), mode=mode, prompts=EARLIER, concurrency=1)
    paid = {target_of(call) for call in server.calls[: 4 * each]}
    server.script, server.calls = lambda call: None, []
    flags = [*server.flags(), f"--mode={mode}"]

    assert json.loads(home.cli("plan", *flags, "--json").out)["requests"] == 2 * each
    assert f"pass --prompts {EARLIER}" in home.cli("run", *flags).err
    assert len(server.calls) == 2 * each
    assert not paid & {target_of(call) for call in server.calls}
    versions = home.rows("SELECT prompt_version, count(*) AS n FROM labels_gravite GROUP BY ALL ORDER BY ALL")
    assert [(row["prompt_version"][-4:], row["n"]) for row in versions] == [("v0.2", 4), ("v0.3", 2)]


def test_labels_stay_through_a_run_and_a_rebuild_and_relabel_says_why_it_asks_again(home, serve):
    server = serve()
    home.load(ROWS, **server.settings(), prompts=EARLIER)
    before = home.rows(VERSIONS)
    server.calls.clear()

    home.cli("rebuild", *server.flags())
    assert "only because" not in home.cli("run", *server.flags(), "--relabel", "--prompts", EARLIER).err
    warning = "already answered for 6 tweets, and --relabel asks again only because the upgrade changed the prompts"
    assert warning in home.cli("plan", *server.flags(), "--relabel").err
    assert (server.calls, home.rows(VERSIONS)) == ([], before)

    assert home.cli("run", *server.flags(), "--relabel").err.count(warning) == 1
    assert len(server.calls) == 30
    assert "only because" not in home.cli("run", *server.flags(), "--relabel", "--model=other").err


def test_a_comparison_tries_the_new_prompts(home, serve):
    server = serve()
    home.load(ROWS, **server.settings(), mode="fused", prompts=EARLIER)
    home.cli("compare", *server.flags(), "--mode=fused")
    assert len(server.calls) == 12
