import shutil
from contextlib import ExitStack
from functools import cache

import httpx
import pytest

from freemind_dagster.debate import moderator, record, validation
from freemind_dagster.debate.moderator import Moderator
from freemind_dagster.settings import load_settings
from tests.debate.stage import ANSWERS, ROWS, Experts
from tests.support.homes import TestHome
from tests.support.labellers import OUTAGE, ScriptedLabeller
from tests.support.model_server import ScriptedServer

# Reading them takes a third of a scripted debate's time.
_certificates = cache(httpx.create_ssl_context)


@pytest.fixture(scope="session")
def _original(tmp_path_factory):
    home = TestHome(tmp_path_factory.mktemp("debates") / "home")
    home.load(ROWS, labeller=ScriptedLabeller(lambda question: ANSWERS.get(question.id, OUTAGE)))
    return home


@pytest.fixture
def home(_original, tmp_path):
    return TestHome(shutil.copytree(_original.root, tmp_path / "home"))


class Stage:
    def __init__(self, home, experts, server):
        self.home, self.experts, self.server, self.journal = home, experts, server, home.home.journal

    def settings(self, **flags):
        return load_settings(**{"home": self.home.root, **self.server.settings(), **flags})

    def moderator(self, **flags):
        return Moderator.of(self.settings(**flags), self.home.home)

    def debate(self, tweet_id="102", strategy="debate", **flags):
        """Until it needs a person."""
        conductor = self.moderator(**flags)
        return conductor.advance(conductor.open(tweet_id, strategy))

    def decide(self, transcript, action, **details):
        validation.decide(self.journal, transcript, action, reviewer="lea", **details)
        return self.moderator().advance(transcript.id)

    def last(self, tweet_id="102"):
        return record.find(self.journal, tweet_id)

    def cli(self, *arguments, **options):
        return self.home.cli("debate", *arguments, *self.server.flags(), "--reviewer=lea", **options)


@pytest.fixture
def stage(home, monkeypatch):
    monkeypatch.setattr(moderator, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(httpx, "create_ssl_context", _certificates)
    with ExitStack() as stack:

        def make(**tasks):
            experts = Experts(**tasks)
            return Stage(home, experts, stack.enter_context(ScriptedServer(experts)))

        yield make
