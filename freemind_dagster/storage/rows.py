"""What every query gives."""

from typing import Any

Row = dict[str, Any]
