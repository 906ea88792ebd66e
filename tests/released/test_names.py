"""The promises that can be checked without a home."""

import pytest

from tests.released.compare import broken
from tests.released.record import releases
from tests.released.surface.commands import commands
from tests.released.surface.definitions import definitions
from tests.released.surface.python import entry_points, python
from tests.released.surface.settings import settings

pytestmark = pytest.mark.slow

RELEASES = releases()


@pytest.fixture(params=RELEASES)
def released(request):
    return RELEASES[request.param]


def test_the_first_release_has_its_record():
    assert "5fe62c8" in RELEASES


def test_every_released_command_takes_its_arguments_and_flags(released):
    assert list(broken(released["commands"], commands())) == []


def test_every_released_setting_keeps_its_variable_default_and_values(released):
    assert list(broken(released["settings"], settings())) == []


def test_every_released_dagster_definition_keeps_its_name(released):
    # A run of `freemind_pipeline` is given its days, so a schedule that imports first reaches it through `update`.
    allowed = "schedules > daily_schedule > job: 'freemind_pipeline' became 'update'"
    assert [change for change in broken(released["dagster"], definitions()) if change != allowed] == []


def test_every_released_python_name_keeps_its_signature_and_attributes(released):
    assert list(broken(released["python"], python(released["python"]))) == []


def test_every_released_way_to_install_and_start_works(released):
    assert list(broken(released["entry_points"], entry_points())) == []
