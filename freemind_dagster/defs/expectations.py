"""Great Expectations suites, generated from the table declarations."""

import warnings
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

from freemind_dagster.domain.days import Days
from freemind_dagster.storage.warehouse import invariants
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.frames import constrained, frames
from freemind_dagster.storage.warehouse.schema import Table

if TYPE_CHECKING:
    import pandas as pd


def unmet(db: Db, table: Table, days: Days) -> list[str]:
    """The expectations that these days' rows don't meet, in words."""
    import pandas as pd

    _batch_definition()
    columns = pd.DataFrame({"declaration": invariants.column_types(db, table)})
    if faults := _validate(columns, list(_schema_suite(table))):
        return faults
    return sorted({fault for frame in frames(db, table, days) for fault in _validate(frame, list(_row_suite(table)))})


def _schema_suite(table: Table) -> Iterator[Any]:
    import great_expectations.expectations as expect

    yield expect.ExpectColumnDistinctValuesToEqualSet(column="declaration", value_set=invariants.declared_types(table))


def _row_suite(table: Table) -> Iterator[Any]:
    import great_expectations.expectations as expect

    for column in constrained(table):
        if column.required:
            yield expect.ExpectColumnValuesToNotBeNull(column=column.name)
        if column.values:
            yield expect.ExpectColumnValuesToBeInSet(column=column.name, value_set=list(column.values))
        if column.between:
            low, high = column.between
            yield expect.ExpectColumnValuesToBeBetween(column=column.name, min_value=low, max_value=high)
        if column.pattern:
            yield expect.ExpectColumnValuesToMatchRegex(column=column.name, regex=column.pattern)
    if len(table.key) == 1:
        yield expect.ExpectColumnValuesToBeUnique(column=table.key[0])
    else:
        yield expect.ExpectCompoundColumnsToBeUnique(column_list=list(table.key))


def _validate(frame: "pd.DataFrame", expectations: list[Any]) -> list[str]:
    import great_expectations as gx

    batch = _batch_definition().get_batch({"dataframe": frame})
    outcome = batch.validate(gx.ExpectationSuite("freemind", expectations), result_format="BOOLEAN_ONLY")
    return [
        f"{config.type}({config.kwargs.get('column') or ', '.join(config.kwargs['column_list'])})"
        for config in (result.expectation_config for result in outcome.results if not result.success)
    ]


@cache
def _batch_definition() -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # its imports warn about its own dependencies
        import great_expectations as gx
    from great_expectations.data_context.types.base import (
        DataContextConfig,
        InMemoryStoreBackendDefaults,
        ProgressBarsConfig,
    )

    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        progress_bars=ProgressBarsConfig(globally=False),
        analytics_enabled=False,
    )
    context = gx.get_context(project_config=config, mode="ephemeral")
    frames = context.data_sources.add_pandas("warehouse").add_dataframe_asset("rows")
    return frames.add_batch_definition_whole_dataframe("all")
