"""What a short command spares itself as it starts."""

import sys

from freemind_dagster.settings import Settings


class _NoPandas:
    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def spare_pandas(settings: Settings) -> None:
    """Arrow imports pandas to ask whether a list is a Series, which takes a tenth of a small run.

    It asks once, and still imports pandas for a call that needs it. But it then takes a Series for a plain list, so it
    is left alone where a user's own assets run.
    """
    if settings.definitions or "pandas" in sys.modules:
        return
    import pyarrow

    sys.meta_path.insert(0, refusal := _NoPandas())
    try:
        pyarrow.array([])
    finally:
        sys.meta_path.remove(refusal)
