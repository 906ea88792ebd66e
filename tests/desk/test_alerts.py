import email
import email.policy
import logging
import shutil
import socketserver
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from freemind_dagster.desk.alerts import news, outbox
from freemind_dagster.desk.alerts.alert import Alert
from freemind_dagster.domain import feed
from freemind_dagster.domain.errors import FreeMindError, InputError
from freemind_dagster.pipeline.lifecycle import running
from freemind_dagster.pipeline.lifecycle.engine import Engine
from freemind_dagster.pipeline.lifecycle.watching import alerting, troubles
from freemind_dagster.pipeline.run import Run
from freemind_dagster.settings import load_settings
from freemind_dagster.storage.journal import runs
from freemind_dagster.storage.journal.events import Event
from freemind_dagster.storage.queries import incidents
from tests.support import crowds
from tests.support.exports import tweet
from tests.support.feeds import fed_home
from tests.support.homes import TestHome
from tests.support.x_server import QUOTA

pytestmark = pytest.mark.slow

DESPAIR = "@free coupure, je vais me suicider"
NEWS = ["Risque pour la personne (self_harm)", "Incident : Panne probable à Rennes"]
LATE = "Dossier urgent en retard"


@pytest.fixture(scope="module")
def _original(tmp_path_factory):
    """An old and a recent outage, and an old and a recent tweet about suicide. It ends on 14 March at 17:00."""
    original = TestHome(tmp_path_factory.mktemp("alerts") / "home")
    rows = [*crowds.quiet("2024-03-01", 14), *crowds.burst("2024-03-04 19", 9), *crowds.burst("2024-03-13 19", 12)]
    rows += [tweet(1, DESPAIR, "2024-03-05 10:00", "ancien"), tweet(2, DESPAIR, "2024-03-14 16:59", "triste")]
    original.load(rows, labeller=crowds.labeller())
    return original


@pytest.fixture
def home(_original, home):
    shutil.copytree(_original.root, home.root)
    return home


@pytest.fixture
def receiver():
    with crowds.webhook() as server:
        yield server


def titles(server):
    """Those that came since it was last asked."""
    calls, server.calls = server.calls, []
    return [call["title"].removeprefix("FreeMind · ") for call in calls]


def settings_of(home, *servers, **more):
    return load_settings(home=home.root, notify_urls=[server.apprise for server in servers], **more)


def at(monkeypatch, moment):
    monkeypatch.setattr(feed, "now", lambda: datetime.fromisoformat(moment + "+00:00"))


def test_recent_news_goes_once_with_a_link_and_no_handle_text_or_secret(home, receiver, capsys, caplog):
    caplog.set_level(logging.DEBUG)
    flags = {"labeller": crowds.labeller(), "notify_urls": receiver.apprise, "dashboard_url": "https://sav.example/"}
    home.load(**flags)
    links, said = [call["message"].splitlines()[-1] for call in receiver.calls], str(receiver.calls)
    assert titles(receiver) == NEWS
    assert links == ["https://sav.example/explore?tweet=2", "https://sav.example/incidents?incident=2024-03-13T20"]
    assert not any(word in said for word in ("triste", "foule", "suicider", "coupure", "@"))
    home.home.warehouse.delete()
    home.load(crowds.burst("2024-03-13 18", 9), **flags)
    assert (titles(receiver), home.value("SELECT max(authors) FROM incidents")) == ([], 21)
    assert "s3cret" not in capsys.readouterr().out + caplog.text
    assert not any(b"s3cret" in file.read_bytes() for file in home.root.rglob("*") if file.is_file())


def test_an_address_that_is_down_holds_up_no_other_and_gets_its_alerts_later(home, receiver, monkeypatch):
    said = []
    with crowds.webhook() as down:
        down.status, settings = 503, settings_of(home, down, receiver)
        alerting.after_run(settings, said.append, failed=False)
        assert titles(receiver) == NEWS
        assert (
            "2 alerts were not announced to address 1 of FREEMIND_NOTIFY_URLS (json). It answered with status 503"
            in said[0]
        )
        assert "did not reach address 1" in alerting.problems(settings)[0]
        down.status = 200
        alerting.between_runs(settings, said.append)
        assert titles(down) == []
        monkeypatch.setattr(outbox, "_FIRST_WAIT", timedelta(0))
        alerting.between_runs(settings, said.append)
        assert (titles(down), titles(receiver), alerting.problems(settings)) == (NEWS, [], [])
    with crowds.webhook() as added:
        alerting.between_runs(settings_of(home, receiver, added), said.append)
        assert titles(added) == []


def test_two_processes_at_once_send_each_alert_once(home, receiver):
    settings = settings_of(home, receiver)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: alerting.after_run(settings, print, failed=None), range(3)))
    assert titles(receiver) == NEWS


def test_the_mornings_brief_goes_with_no_new_tweet_and_not_before_six(home, receiver, monkeypatch):
    settings = settings_of(home, receiver)
    for moment, expected in (
        ("2024-03-15 04:59", NEWS),
        ("2024-03-15 05:00", ["Synthèse du jeudi 14 mars 2024"]),
        ("2024-03-15 09:00", []),
        ("2024-03-16 09:00", []),
    ):
        at(monkeypatch, moment)
        alerting.between_runs(settings, print)
        assert titles(receiver) == expected


def test_an_urgent_case_is_told_once_when_it_is_late_and_not_once_it_is_resolved(home, receiver):
    settings = settings_of(home, receiver)
    alerting.after_run(settings, print, failed=None)
    assert LATE not in titles(receiver)
    urgent = [tweet(3, DESPAIR, "2024-03-14 16:30", "aidé")]
    home.load([*urgent, *crowds.quiet("2024-03-15", 2)], labeller=crowds.labeller())
    home.cli("cases", "set", "3", "--status", "resolu")
    for _ in range(2):
        alerting.between_runs(settings, print)
    (late,) = [call["message"] for call in receiver.calls if LATE in call["title"]]
    assert late.endswith("/cases?case=" + home.value("SELECT case_id FROM cases WHERE screen_name = 'triste'"))
    assert not any(word in late for word in ("triste", "suicider"))


def test_failures_in_a_row_make_one_alert_and_a_mistyped_file_makes_none(home, receiver):
    settings = settings_of(home, receiver)

    def run(error=None):
        with running.started(settings, Engine(), print) as current:
            if error:
                raise error
            running.materialise(current, Engine())

    def failures(*errors):
        for error in errors:
            with pytest.raises(type(error)):
                run(error)
        return [title for title in titles(receiver) if title not in NEWS]

    assert failures(InputError("no such file")) == []
    assert failures(FreeMindError("@triste"), ZeroDivisionError()) == ["Un traitement a échoué"]
    run()
    alerting.between_runs(settings, print, failed_at=datetime.now(UTC) - timedelta(minutes=5))
    assert failures() == []
    runs.add(home.home.journal, Run(settings, home.home, print).record("killed"))
    with home.home.lock(print):
        alerting.between_runs(settings, print)
    assert failures() == []
    alerting.between_runs(settings, print)
    assert failures() == ["Un traitement a échoué"]


def test_a_feed_that_is_refused_or_brings_nothing_is_told_once(tmp_path, receiver, monkeypatch):
    with fed_home(TestHome(tmp_path / "fed")) as fed:
        monkeypatch.setattr(feed, "now", lambda: fed.x.now)

        def look():
            for _ in range(2):
                alerting.between_runs(fed.settings(notify_urls=receiver.apprise), print)
            return [title for title in titles(receiver) if "Synthèse" not in title]

        fed.write(2)
        fed.fetch()
        fed.wait(hours=23)
        assert look() == []
        fed.wait(hours=2)
        fed.poll()
        assert look() == ["Plus aucun tweet n’arrive"]
        fed.write(1)
        fed.poll()
        assert look() == []
        fed.x.fail_next(QUOTA, QUOTA)
        for expected in (["Le flux de X est interrompu"], []):
            fed.wait(minutes=3)
            fed.poll()
            assert look() == expected


def test_files_that_came_each_day_and_stop_are_a_quiet_feed(home, monkeypatch):
    (entry,) = troubles.imports.active(home.home.journal)
    daily = [type("Import", (), {"imported_at": entry.imported_at - timedelta(days=n)}) for n in range(4)]

    def quiet(files, hours):
        monkeypatch.setattr(troubles.imports, "active", lambda _: files)
        now = entry.imported_at + timedelta(hours=hours)
        return len(list(troubles.quiet_feed(load_settings(home=home.root), home.home, [], now)))

    assert (quiet(daily, 30), quiet(daily, 40), quiet(daily[:2], 400)) == (0, 1, 0)


def test_an_incident_that_is_split_off_has_its_own_alert_even_with_an_id_that_was_told(home, monkeypatch):
    with home.home.warehouse.read() as db:
        outage = incidents.every(db)[-1]
    thread = outage | {"kind": "viral", "places": [], "place_authors": []}

    def keys(rows, told):
        monkeypatch.setattr(incidents, "every", lambda *_, **__: rows)
        return [alert for alert, _ in news.recent_incidents(None, outage["ended_at"], told)]

    (first,) = keys([outage], [])
    told = [Event(1, "", first.key, None, outage["ended_at"], dict(first.marks))]
    new, old = keys([thread, outage | {"incident_id": "2024-03-13T20-2"}], told)
    assert (old.key, new.key != first.key) == (first.key, True)
    from_a_release = [Event(1, "", "x", None, None, {end: first.marks[end] for end in ("started_at", "ended_at")})]
    assert keys([outage], from_a_release)[0].key == "x"


def test_a_flood_is_one_message_and_is_not_repeated(home):
    got = []
    box = outbox.Outbox(home.home.journal, [outbox.Address("here", "x://", got.append)])
    for _ in range(2):
        box.send([Alert("late_case", str(n), "", "", "") for n in range(40)], print)
    assert [alert.title for alert in got] == ["40 dossiers urgents en retard"]


def test_plan_sends_nothing_and_the_summary_names_safety_flags_with_no_address(home, receiver, monkeypatch):
    with running.started(load_settings(home=home.root), Engine(), print) as run:
        run.relabel, run.labeller = True, crowds.labeller()
        assert running.materialise(run, Engine()).safety_flags == {"self_harm": ["1", "2"]}
    monkeypatch.setenv("FREEMIND_NOTIFY_URLS", receiver.apprise)
    home.cli("plan")
    assert titles(receiver) == []
    assert "Nothing to do" in home.cli("run").out
    assert titles(receiver) == NEWS


@contextmanager
def mailbox():
    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            self.wfile.write(b"220 here\r\n")
            for line in self.rfile:
                if line.upper().startswith(b"DATA"):
                    self.wfile.write(b"354 go on\r\n")
                    data = b"".join(iter(self.rfile.readline, b".\r\n"))
                    server.mails.append(email.message_from_bytes(data, policy=email.policy.default))
                self.wfile.write(b"250 ok\r\n")

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        server.mails = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_doctor_checks_each_address_and_sends_a_test_only_when_asked(tmp_path, receiver, monkeypatch):
    new = TestHome(tmp_path / "new")
    assert "FREEMIND_NOTIFY_URLS" in new.cli("doctor", "--send-test", code=2).err
    with mailbox() as smtp:
        mail = f"mailto://127.0.0.1:{smtp.server_address[1]}?from=a@example.test&to=b@example.test,c@example.test"
        monkeypatch.setenv("FREEMIND_NOTIFY_URLS", f"{mail}, {receiver.apprise}")
        assert new.cli("doctor").out.count("is well formed") == 2
        assert (smtp.mails, receiver.calls) == ([], [])
        assert new.cli("doctor", "--send-test").out.count("took the test") == 2
    assert ([one["Subject"] for one in smtp.mails], titles(receiver)) == (["FreeMind · Essai"] * 2, ["Essai"])
    for urls, code, cause in (
        ("slak://s3cret", 1, "address 1 of FREEMIND_NOTIFY_URLS (slak)"),
        ("s3cret", 2, "such as"),
    ):
        monkeypatch.setenv("FREEMIND_NOTIFY_URLS", urls)
        outcome = new.cli("doctor", code=code)
        assert (cause in outcome.err, "s3cret" in outcome.err + outcome.out) == (True, False)
    assert not new.root.exists()
