"""What ships with the code: `prompts/`, `data/` and the commit, from a wheel or from a checkout.

`hatch_build.py` runs this file where no dependency is installed, so it imports the standard library only.
"""

import subprocess
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent
_ROOT = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent

DATA = _ROOT / "data"
PROMPTS = _ROOT / "prompts"


@cache
def commit() -> str:
    """The first 7 digits of FreeMind's own git sha, or zeros for a copy made without git."""
    return sha_of(_ROOT)[:7] or "0000000"


def sha_of(root: Path) -> str:
    """The commit of a clone, or the one that a build wrote down in this folder. Empty when there is none."""
    if (root / "COMMIT").exists():
        return (root / "COMMIT").read_text().strip()
    if not (root / ".git").exists():
        return ""
    # Git distrusts a clone that another user owns, as a service's often is. This process already runs its code.
    command = ["git", "-c", f"safe.directory={root.resolve()}", "rev-parse", "HEAD"]
    try:
        return subprocess.run(command, cwd=root, capture_output=True, text=True).stdout.strip()
    except OSError:
        return ""
