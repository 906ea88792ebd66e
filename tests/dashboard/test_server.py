from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from streamlit.testing.v1 import AppTest

from freemind_dagster.cli.commands import dashboard as command
from freemind_dagster.dashboard import login, wording
from freemind_dagster.dashboard.components import safe
from freemind_dagster.dashboard.serving import jobs, publisher, server
from freemind_dagster.domain.rules import Rule
from freemind_dagster.storage.journal import reviews
from tests.support.reviewing import BILLING, SURE, WARN

pytestmark = pytest.mark.slow


@pytest.fixture
def served(monkeypatch):
    """The commands that would have been started. Nothing listens."""
    commands = []
    monkeypatch.setattr(command, "require_free_port", lambda host, port: None)
    monkeypatch.setattr(command, "serve", lambda started, *_: commands.extend(started))
    return commands


def test_the_server_listens_on_loopback_under_its_own_names_only(home, served):
    home.cli("dashboard")
    wanted = {"--server.address=127.0.0.1", "--server.allowedHosts=localhost", "--browser.gatherUsageStats=false"}
    assert wanted <= set(served[0])


@pytest.mark.parametrize("host", ["0.0.0.0", "::", ""])
def test_another_address_requires_a_password(home, served, monkeypatch, host):
    assert "FREEMIND_DASHBOARD_PASSWORD" in home.cli("dashboard", "--host", host, code=2).err
    assert not served
    monkeypatch.setenv("FREEMIND_DASHBOARD_PASSWORD", "sésame")
    home.cli("dashboard", "--host", host)
    assert "sésame" not in " ".join(served[0])


def test_nothing_is_shown_before_the_right_password(queue_home, monkeypatch):
    def attempt(password):
        app.text_input[0].set_value("alice")
        app.text_input[1].set_value(password)
        app.button[0].click().run()
        assert not app.exception
        return [title.value for title in app.title]

    monkeypatch.setenv("FREEMIND_HOME", str(queue_home.root))
    monkeypatch.setenv("FREEMIND_DASHBOARD_PASSWORD", "sésame")
    monkeypatch.setattr(login, "_SECONDS_AFTER_A_MISS", 0)
    app = AppTest.from_file(Path(server.__file__).with_name("app.py"), default_timeout=90).run()
    assert [attempt(password) for password in ("", "sesame", "sésame")] == [["FreeMind"], ["FreeMind"], ["À traiter"]]
    assert app.session_state["reviewer"] == "alice"


@given(st.text(alphabet="<>&\"'/bimg \n\u202e"))
def test_untrusted_text_adds_no_markup(text):
    inside = safe.tag("p", text).removeprefix('<p class="">').removesuffix("</p>").replace("<br>", "")
    assert not set(inside) & set("<>\"'\u202e")


def test_every_rule_has_its_french_sentence():
    assert set(wording.RULE) == set(Rule)


@pytest.fixture
def launches(queue_home, monkeypatch):
    """Gives the seconds at which publishing starts, when decisions are made at those given."""

    def simulate(decided_at, until, log=None):
        def start(job, variables):
            started.append(second)
            if log:
                job.log.write_text(log)

        started, watcher = [], publisher.Publisher(queue_home.home, {})
        monkeypatch.setattr(jobs.Job, "start", start)
        for second in range(0, until, 5):
            if second in decided_at:
                reviews.add(queue_home.home.journal, (SURE, WARN)[second % 2], BILLING, reviewer="alice")
            watcher.tick(second)
        return started

    return simulate


def test_decisions_are_published_at_the_first_pause(launches):
    assert launches([], 30) == []
    assert launches([0, 5, 10], 60) == [25]


def test_a_reviewer_who_never_pauses_is_published_every_two_minutes(launches):
    assert launches(range(0, 130, 10), 130) == [120]


def test_a_failed_publication_is_tried_again(launches):
    assert launches([0], 330, log="Error: down\nexit status: 1\n") == [15, 315]
