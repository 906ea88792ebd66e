"""The definitions that the settings name."""

import importlib
import pkgutil
import sys
import traceback
from pathlib import Path

import dagster as dg

from freemind_dagster.defs.building import built_in, in_one_process
from freemind_dagster.defs.jobs import PIPELINE
from freemind_dagster.domain.errors import InputError
from freemind_dagster.settings import Settings, load_settings


def load(settings: Settings) -> dg.Definitions:
    """The user's module is looked for among the installed ones, then in the home, then in the current folder."""
    if not (name := settings.definitions):
        return built_in(lambda: settings)
    # They stay, for what the user's assets import as they run.
    sys.path += [folder for folder in map(str, (settings.home, Path.cwd())) if folder not in sys.path]
    importlib.invalidate_caches()
    try:
        found = pkgutil.resolve_name(name)
        defs = found() if callable(found) else found
        has_job = isinstance(defs, dg.Definitions) and any(job.name == PIPELINE for job in defs.jobs or ())
        if has_job:
            dg.Definitions.validate_loadable(defs)
    except Exception as error:
        raise InputError(f"The definitions {name} can't be loaded: {_described(error, name)}") from error
    if not has_job:
        raise InputError(f"The definitions {name} lack the job {PIPELINE}. Make them with freemind_dagster.build_defs.")
    return in_one_process(defs)


def for_the_ui() -> dg.Definitions:
    """What `freemind ui` has Dagster load."""
    return load(load_settings())


def _described(error: Exception, name: str) -> str:
    module = name.partition(":")[0]
    if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
        return f"there is no module {error.name}. Put it in the home or in the current folder, or install it."
    frames = traceback.walk_tb(error.__traceback__)
    places = [
        f" ({frame.f_code.co_filename}, line {line})"
        for frame, line in frames
        if frame.f_globals.get("__name__") == module
    ]
    return f"{type(error).__name__}: {error}{places[-1] if places else ''}"
