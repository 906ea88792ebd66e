"""Why a file is refused, in a form that a page can ask about."""

from collections.abc import Mapping, Sequence
from typing import Literal

from freemind_dagster.domain.errors import InputError

Cause = Literal[
    "columns", "date_order", "spoiled_ids", "encoding", "format", "damaged", "too_large", "all_rejected", "missing"
]


class Refused(InputError):
    def __init__(self, message: str, cause: Cause = "format") -> None:
        super().__init__(message)
        self.cause = cause


class ColumnsNeeded(Refused):
    """Only a person can say which of the file's `columns` is which. `suggestion` is a guess at `--columns`."""

    def __init__(
        self,
        message: str,
        columns: Sequence[str] = (),
        preview: Sequence[Mapping[str, str | None]] = (),
        suggestion: Mapping[str, str] | None = None,
        missing: Sequence[str] = (),
        ambiguous: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        super().__init__(message, "columns")
        self.columns, self.preview, self.suggestion = list(columns), list(preview), dict(suggestion or {})
        self.missing, self.ambiguous = list(missing), dict(ambiguous or {})
