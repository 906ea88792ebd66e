import os
import shutil
import socket
import sys

import pytest
from hypothesis import settings

from tests.support.exports import THREAD
from tests.support.homes import TestHome
from tests.support.paths import REAL_DATA, SAMPLE

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="session")
def _no_outside_settings():
    """The developer's own FREEMIND_* variables must not reach a test."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("FREEMIND_") or name == "DAGSTER_HOME"]:
            patch.delenv(name)
        yield


@pytest.fixture(autouse=True)
def _no_server_unless_slow(request, monkeypatch):
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setattr(socket.socket, "listen", lambda *_: pytest.fail("a test with a server is marked `slow`"))


@pytest.fixture(autouse=True)
def _own_main_module(main=sys.modules["__main__"]):
    """Streamlit's test runner leaves its page there, and a later test's child process would run it."""
    sys.modules["__main__"] = main


@pytest.fixture(scope="session")
def real_data():
    """The folder of the real export and its labels, which is not part of the repository."""
    if not (REAL_DATA / "free_tweet_export.csv").exists():
        pytest.skip("the real export is not beside this checkout")
    return REAL_DATA


@pytest.fixture
def home(tmp_path):
    return TestHome(tmp_path / "home")


@pytest.fixture(scope="session")
def _filled(tmp_path_factory):
    """Fill a home once for each export, and hand out copies."""
    originals = {}

    def copy(name, export, home):
        if name not in originals:
            originals[name] = TestHome(tmp_path_factory.mktemp(name) / "home")
            originals[name].load(export)
        shutil.copytree(originals[name].root, home.root)
        return home

    return copy


@pytest.fixture
def thread_home(_filled, home):
    return _filled("thread", THREAD, home)


@pytest.fixture
def sample_home(_filled, home):
    return _filled("sample", SAMPLE, home)


@pytest.fixture
def real_home(_filled, home, real_data):
    return _filled("real", real_data / "free_tweet_export.csv", home)
