"""What ships with the code: `prompts/`, `data/` and the commit, from a wheel or from a checkout."""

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
    sha = ""
    if (_ROOT / "COMMIT").exists():
        sha = (_ROOT / "COMMIT").read_text()
    elif (_ROOT / ".git").exists():
        # Git distrusts a clone that another user owns, as a service's often is. This process already runs its code.
        command = ["git", "-c", f"safe.directory={_ROOT}", "rev-parse", "HEAD"]
        try:
            sha = subprocess.run(command, cwd=_ROOT, capture_output=True, text=True).stdout
        except OSError:
            sha = ""
    return sha.strip()[:7] or "0000000"
