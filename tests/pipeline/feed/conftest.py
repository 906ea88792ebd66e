import pytest

from tests.support.feeds import fed_home


@pytest.fixture
def fed(home):
    with fed_home(home) as fed:
        yield fed
