"""Packs `prompts/`, `data/` and the git commit into the wheel, so that it runs outside a checkout."""

import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BundleHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        if version == "editable":
            return
        root = Path(self.root)
        stamp = Path(self._scratch.name, "COMMIT")
        stamp.write_text(_commit(root))
        if self.target_name == "sdist":
            build_data["force_include"][str(stamp)] = "COMMIT"
            return
        for source in (root / "prompts", root / "data", stamp):
            build_data["force_include"][str(source)] = f"freemind_dagster/_bundled/{source.name}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()


def _commit(root: Path) -> str:
    if (root / "COMMIT").exists():  # a wheel built from an sdist
        return (root / "COMMIT").read_text()
    if not (root / ".git").exists():
        return ""
    return subprocess.run(["git", "rev-parse", "HEAD"], cwd=root, capture_output=True, text=True).stdout.strip()
