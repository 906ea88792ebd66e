from tests.support.march import _march_original, march, march_home

__all__ = ["_march_original", "march", "march_home"]
