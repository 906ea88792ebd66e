from tests.support.reviewing import queue_home

__all__ = ["queue_home"]
