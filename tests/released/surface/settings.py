"""The settings: what each accepts, its default, and the variable and the key that are seen to set it."""

import json
import os
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

from pydantic_core import to_jsonable_python

from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.settings import load_settings
from tests.released.surface.values import accepted

# Each setting takes one of these. They are only parsed.
_TRIAL_VALUES = ("UTC", "http://127.0.0.1:1", "tcp://127.0.0.1:1", "A3=model", True, 0.5, 2, 1000)


def settings():
    with TemporaryDirectory() as folder, mock.patch.dict(os.environ, FREEMIND_HOME=folder):
        model = type(load_settings())
        return {
            name: {
                "default": to_jsonable_python(model.model_fields[name].get_default(call_default_factory=True)),
                **takes,
                "set_by": _ways_to_set(name, takes.get("choices", _TRIAL_VALUES), Path(folder)),
            }
            for name, takes in accepted(model).items()
        }


def _ways_to_set(name, values, home):
    variable, file = f"FREEMIND_{name.upper()}", home / "freemind.toml"
    unset = getattr(load_settings(), name)

    def is_changed(**keywords):
        with suppress(FreeMindError):
            return getattr(load_settings(**keywords), name) != unset
        return False

    def by_variable(value):
        with mock.patch.dict(os.environ, {variable: str(value)}):
            return is_changed()

    def by_file(value):
        file.write_text(f"{name} = {json.dumps(value)}\n")
        try:
            return is_changed()
        finally:
            file.unlink()

    ways = {variable: by_variable, file.name: by_file, "keyword": lambda value: is_changed(**{name: value})}
    return [way for way, works in ways.items() if any(map(works, values))]
