"""At a release, `python -m tests.released.record` writes what this commit offers to `COMMIT.yaml`, beside this file.

From then on, the tests of this folder hold every later commit to it. A record is never edited.
"""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from freemind_dagster.domain import bundle
from tests.released.surface.commands import commands
from tests.released.surface.definitions import definitions
from tests.released.surface.home import used_home
from tests.released.surface.python import entry_points, public_names, python
from tests.released.surface.settings import settings

FOLDER = Path(__file__).parent

_HEADER = """\
# What commit {commit} offered, as written by `python -m tests.released.record`. Never edit it.
# compare.py says what later commits may change.
"""


def releases():
    """Each record, by its commit."""
    return {file.stem: yaml.safe_load(file.read_text(encoding="utf-8")) for file in sorted(FOLDER.glob("*.yaml"))}


def write():
    for name in [name for name in os.environ if name.startswith("FREEMIND_") or name == "DAGSTER_HOME"]:
        del os.environ[name]
    with TemporaryDirectory() as folder:
        surface = {
            "entry_points": entry_points(),
            "commands": _with_shared_flags(commands()),
            "settings": settings(),
            **used_home(Path(folder)),
            "dagster": definitions(),
            "python": python(public_names()),
        }
    if unset := [name for name, setting in surface["settings"].items() if not setting["set_by"]]:
        raise SystemExit(f"No trial value in surface/settings.py fits {', '.join(unset)}. Add one.")
    file = FOLDER / f"{bundle.commit()}.yaml"
    text = yaml.dump(surface, Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=116, allow_unicode=True)
    file.write_text(_HEADER.format(commit=bundle.commit()) + text, encoding="utf-8")
    return file


def _with_shared_flags(described):
    """Nearly every command takes the settings' flags, which are written once."""
    takers = [command for command in described.values() if "--home" in command.get("flags", ())]
    shared = _Shared(
        (flag, takes)
        for flag, takes in takers[0]["flags"].items()
        if all(command["flags"].get(flag) == takes for command in takers)
    )
    for command in takers:
        command["flags"] = {_Merge(): shared} | {flag: v for flag, v in command["flags"].items() if flag not in shared}
    return described


class _Shared(dict):
    """Written where it first appears, and referred to afterwards."""


class _Merge:
    """YAML's `<<` key."""


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data):
        return not isinstance(data, _Shared)

    def generate_anchor(self, node):
        return "settings"

    def represent_dict(self, data):
        """A column or a path has a line of its own, and a flag fits on one."""
        return self.represent_mapping(
            "tag:yaml.org,2002:map", data, flow_style=bool({"takes", "types", "default"} & data.keys())
        )


_Dumper.add_representer(dict, _Dumper.represent_dict)
_Dumper.add_representer(_Shared, _Dumper.represent_dict)
_Dumper.add_representer(_Merge, lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:merge", "<<"))

if __name__ == "__main__":
    print(f"Wrote {write()}.")
