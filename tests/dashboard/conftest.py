from tests.support.browser import _pages_server, address
from tests.support.march import _march_original, march, march_home
from tests.support.reviewing import queue_home

__all__ = ["_march_original", "_pages_server", "address", "march", "march_home", "queue_home"]
