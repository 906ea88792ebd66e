"""The promises that take a real run to check."""

import pytest

from tests.released.compare import broken
from tests.released.record import releases
from tests.released.surface.home import used_home

pytestmark = pytest.mark.slow


def test_a_used_home_has_every_released_path_table_column_and_json_key(tmp_path):
    today = used_home(tmp_path)
    released = {commit: {part: record[part] for part in today} for commit, record in releases().items()}
    assert list(broken(released, dict.fromkeys(released, today))) == []
