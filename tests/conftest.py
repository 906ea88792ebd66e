import os

import pytest
from hypothesis import settings

from tests.support.paths import REAL_DATA

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="session")
def _no_outside_settings():
    """The developer's own FREEMIND_* variables must not reach a test."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("FREEMIND_") or name == "DAGSTER_HOME"]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def real_data():
    """The folder of the real export and its labels, which is not part of the repository."""
    if not (REAL_DATA / "free_tweet_export.csv").exists():
        pytest.skip("the real export is not beside this checkout")
    return REAL_DATA
