"""What a short command spares itself as it starts. Nothing is spared where a user's own assets run."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from freemind_dagster.settings import Settings


class _Refusal:
    def __init__(self, module: str) -> None:
        self._module = module

    def find_spec(self, name: str, *_: object) -> None:
        if name == self._module:
            raise ModuleNotFoundError(name)


@contextmanager
def _without(module: str) -> Iterator[None]:
    sys.meta_path.insert(0, refusal := _Refusal(module))
    try:
        yield
    finally:
        sys.meta_path.remove(refusal)


def spare_pandas(settings: Settings) -> None:
    """Arrow imports pandas to ask whether a list is a Series, which takes a tenth of a small run.

    It asks once, and still imports pandas for a call that needs it. But it then takes a Series for a plain list.
    """
    if not settings.definitions and "pandas" not in sys.modules:
        import pyarrow

        with _without("pandas"):
            pyarrow.array([])


def spare_rich(settings: Settings) -> None:
    """Dagster's logging library imports it if it can, to colour tracebacks that a run never prints."""
    if not settings.definitions and "rich.console" not in sys.modules:
        with _without("rich.console"), suppress(ImportError):
            __import__("structlog")
