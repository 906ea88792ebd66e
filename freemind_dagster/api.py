"""The Python API. Each function takes `home=` and any other setting as a keyword, and prints nothing.

Progress and warnings go to the logger `freemind`, or to `say`. What a function needs is imported when it is called,
so that importing the package costs nothing.
"""

import logging
import os
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from freemind_dagster.domain.days import Window
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.progress import Say
from freemind_dagster.domain.results import LabelledText, Summary

if TYPE_CHECKING:
    import pandas as pd

    from freemind_dagster.defs.building import Definitions
    from freemind_dagster.settings import Settings

File = str | os.PathLike[str]

_logger = logging.getLogger("freemind")
_logger.addHandler(logging.NullHandler())


def _log(message: str) -> None:
    _logger.log(logging.WARNING if message.startswith("Warning") else logging.INFO, "%s", message)


@overload
def label(texts: str, *, answers: File | None = None, say: Say = _log, **settings: Any) -> LabelledText: ...


@overload
def label(
    texts: Iterable[str], *, answers: File | None = None, say: Say = _log, **settings: Any
) -> list[LabelledText]: ...


def label(
    texts: str | Iterable[str], *, answers: File | None = None, say: Say = _log, **settings: Any
) -> LabelledText | list[LabelledText]:
    """Label and check each text, as a tweet with no thread. A single string gives a single result.

    It needs no home, and imports nothing into one. `answers` names a file that keeps an LLM's answers as they come,
    so that another call asks only for the others.
    """
    from freemind_dagster.pipeline.texts import label_texts

    given = [texts] if isinstance(texts, str) else _listed(texts, "texts")
    results = label_texts(_settings(settings)(), given, say, None if answers is None else _path(answers))
    return results[0] if isinstance(texts, str) else results


def run(
    files: File | Iterable[File] = (),
    *,
    relabel: bool = False,
    first: date | str | None = None,
    last: date | str | None = None,
    columns: str | Mapping[str, str] | None = None,
    author: str | None = None,
    say: Say = _log,
    **settings: Any,
) -> Summary:
    """Import the files and the inbox, materialise the changed days from `first` to `last`, and publish.

    `columns`, such as {"full_text": "Texte"}, says which column of the files is which, and `author` who wrote the
    tweets that name nobody.
    """
    from freemind_dagster.defs.engine import DagsterEngine
    from freemind_dagster.pipeline.lifecycle import operations

    paths = [_path(file) for file in ([files] if isinstance(files, str | os.PathLike) else _listed(files, "files"))]
    window, chosen = Window.between(first, last, ("first", "last")), _settings(settings)()
    return operations.run(
        chosen, DagsterEngine(chosen), say, paths, relabel=relabel, window=window, columns=columns, author=author
    )


def query(sql: str, **settings: Any) -> "pd.DataFrame":
    """The result of a query on the published tables, which are read-only."""
    from freemind_dagster.storage.home import Home
    from freemind_dagster.storage.queries.published_tables import data_frame

    if not isinstance(sql, str):
        raise InputError(f"A query is a string, not {type(sql).__name__}.")
    return data_frame(Home(_settings(settings)().home), sql)


def build_defs(
    assets: Iterable[Any] = (),
    asset_checks: Iterable[Any] = (),
    resources: Mapping[str, Any] | None = None,
    **settings: Any,
) -> "Definitions":
    """FreeMind's Dagster definitions with your own, which join the job `freemind_pipeline`.

    The resource `duckdb` shows them the whole tables, as this run left them. The settings given here serve the runs,
    the schedules and the sensor that Dagster starts.
    """
    from freemind_dagster.defs.building import build

    read_settings = _settings(settings)
    if settings:
        read_settings()  # a wrong one is refused now, and not at the first run
    return build(_listed(assets, "assets"), _listed(asset_checks, "asset_checks"), resources or {}, read_settings)


def _settings(keywords: Mapping[str, Any]) -> Callable[[], "Settings"]:
    """Each call reads the variables and the home's file again."""
    from freemind_dagster.settings import settings_from

    return lambda: settings_from(keywords, named=lambda name: f"{name}=")


def _listed(items: Iterable[Any], name: str) -> list[Any]:
    # A table or a mapping would give its columns' names.
    if not isinstance(items, Iterable) or isinstance(items, bytes | Mapping) or hasattr(items, "columns"):
        raise InputError(f"{name} must be a list, not {type(items).__name__}.")
    return list(items)


def _path(file: File) -> Path:
    if not isinstance(file, str | os.PathLike):
        raise InputError(f"A file is given by its path, not by {type(file).__name__}.")
    return Path(file).expanduser()
