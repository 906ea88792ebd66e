"""A month of tweets with an outage and a gap, as fixtures."""

import shutil

import pytest

from tests.support import crowds
from tests.support.exports import tweet
from tests.support.homes import TestHome

_GRAVE = (
    "@free coupure, quelle honte 😡🫠 *gras* <b>x</b> ![i](http://127.0.0.1:9/a.png) 你好\x1b[2J j'appelle mon avocat"
)


@pytest.fixture(scope="session")
def march():
    """Quiet from 1 to 24 March, with an outage on the 20th from 20:00 in Paris; then a gap until 5 April."""
    return [
        *crowds.quiet("2024-03-01", 24),
        *crowds.burst("2024-03-20 19", 12),
        tweet(1, _GRAVE, "2024-03-20 10:00", "furieux"),
        tweet(2, "@furieux écrivez-nous en DM", "2024-03-21 12:00", "Freebox", in_reply_to=1),
        *crowds.quiet("2024-04-05", 2),
    ]


@pytest.fixture(scope="session")
def _march_original(tmp_path_factory, march):
    original = TestHome(tmp_path_factory.mktemp("march") / "home")
    original.load(march, labeller=crowds.labeller())
    return original


@pytest.fixture
def march_home(_march_original, home):
    shutil.copytree(_march_original.root, home.root)
    return home
