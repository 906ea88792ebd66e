"""The declared labels that a warehouse has tables for, which it records so that its readers need no other file."""

from dataclasses import replace
from functools import cache, lru_cache

from pydantic import TypeAdapter

from freemind_dagster.domain.declarations import Declaration, Declarations
from freemind_dagster.storage.warehouse import meta
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.schema import Column, Table
from freemind_dagster.storage.warehouse.tables import ENRICHED, LABEL_TABLES, TABLES, declared_columns

_NAME = "declared_labels"
_LIKE = LABEL_TABLES["categorie"]


def of(db: Db) -> Declarations:
    return _parsed(recorded) if (recorded := meta.read(db, _NAME)) else ()


def record(db: Db, declarations: Declarations) -> None:
    meta.write(db, _NAME, _as_json().dump_json(declarations).decode())


@cache
def _as_json() -> TypeAdapter[Declarations]:
    return TypeAdapter(Declarations)


@lru_cache(maxsize=4)
def _parsed(recorded: str) -> Declarations:
    return _as_json().validate_json(recorded)


def columns(label: Declaration) -> tuple[Column, Column]:
    """Its two columns of `tweets_enriched`."""
    value, confidence = declared_columns(label.name, label.question)
    return replace(value, values=label.names), confidence


def table(label: Declaration) -> Table:
    """As those of the five labels, without what only the checker and the debates read."""
    kept = [one for one in _LIKE.columns if one.name not in ("probabilities", "raw_answer")]
    return Table(
        label.step,
        f"The machine's answer for the declared label `{label.name}`. A tweet that is not useful has its default.",
        tuple(columns(label)[0] if one.name == "categorie" else one for one in kept),
    )


def enriched(declarations: Declarations) -> Table:
    every = (*ENRICHED.columns, *(column for label in declarations for column in columns(label)))
    return replace(ENRICHED, columns=tuple({column.name: column for column in every}.values()))


def with_labels(declarations: Declarations) -> dict[str, Table]:
    return TABLES | {one.name: one for one in (enriched(declarations), *map(table, declarations))}


def tables(db: Db) -> dict[str, Table]:
    """All of FreeMind's tables in this warehouse."""
    return with_labels(of(db))


def label_tables(db: Db) -> list[Table]:
    """Those that hold the machine's answers."""
    return [*LABEL_TABLES.values(), *map(table, of(db))]
