"""An export of tweets, read as clean rows and rejected rows."""

import csv
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel

from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.tweet import REQUIRED_COLUMNS, DateOrder, RejectedRow, Tweet


class ReadOptions(BaseModel):
    timezone: str = "Europe/Paris"
    date_order: DateOrder = "auto"


class ReadReport(BaseModel):
    container: str
    encoding: str | None = None
    delimiter: str | None = None
    columns: list[str] = []
    date_format: str | None = None
    rows: int = 0
    rejected: int = 0
    warnings: list[str] = []


class Export:
    def __init__(
        self,
        path: Path,
        options: ReadOptions,
        *,
        name: str | None = None,
        known_ids: Callable[[], Iterable[str]] | None = None,
    ) -> None:
        self._path, self._name = path, name or str(path)
        self.report = ReadReport(container="csv", encoding="UTF-8", delimiter=",")

    def rows(self) -> Iterator[Tweet | RejectedRow]:
        try:
            with self._path.open(encoding="utf-8-sig", newline="") as file:
                reader = csv.reader(file)
                header = self.report.columns = next(reader, [])
                if header and (missing := [column for column in REQUIRED_COLUMNS if column not in header]):
                    raise InputError(f"{self._name} lacks the columns {', '.join(missing)}.")
                for cells in reader:
                    try:
                        row = dict(zip(header, cells, strict=True))
                        values = {k: v for k, v in row.items() if k in REQUIRED_COLUMNS or v not in ("", "null")}
                        at = datetime.fromisoformat(row["created_at"]).astimezone(UTC)
                        tweet = Tweet.model_validate({**values, "created_at": at})
                    except ValueError as error:
                        self.report.rejected += 1
                        yield RejectedRow(line=reader.line_num, reason=str(error), content=",".join(cells)[:200])
                    else:
                        self.report.rows += 1
                        yield tweet
        except (OSError, UnicodeError, csv.Error) as error:
            raise InputError(f"{self._name} can't be read: {error}.") from error
