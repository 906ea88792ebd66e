from tests.support.learning import known, rows

__all__ = ["known", "rows"]
