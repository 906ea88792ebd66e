"""How a table is declared. One declaration gives its DDL, its checks, its schema in Dagster and its docs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from freemind_dagster.domain.labels import Value


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    description: str
    required: bool = False
    values: Sequence[Value] | None = None
    between: tuple[float, float] | None = None
    pattern: str | None = None


@dataclass(frozen=True)
class Table:
    """Constraints are left out of the DDL: checks hold them, and can then show the rows at fault."""

    name: str
    description: str
    columns: tuple[Column, ...]
    key: tuple[str, ...] = ("id",)
    published: bool = True

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def ddl(self) -> str:
        return f"CREATE TABLE {self.name} ({', '.join(f'{column.name} {column.type}' for column in self.columns)})"


def literal(value: Value) -> str:
    """For the project's own constants. What comes from a user or a tweet goes in a parameter."""
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value)


def literals(values: Iterable[Value]) -> str:
    return ", ".join(map(literal, values))
