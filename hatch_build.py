"""Packs `prompts/`, `data/` and the git commit into the wheel, so that it runs outside a checkout."""

import runpy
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
        # By its path: importing the package could need dependencies that a build doesn't have.
        bundle = runpy.run_path(str(root / "freemind_dagster" / "domain" / "bundle.py"))
        stamp.write_text(bundle["sha_of"](root))
        if self.target_name == "sdist":
            build_data["force_include"][str(stamp)] = "COMMIT"
            return
        for source in (root / "prompts", root / "data", stamp):
            build_data["force_include"][str(source)] = f"freemind_dagster/_bundled/{source.name}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
