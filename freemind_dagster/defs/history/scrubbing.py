"""Taking free text out of past events, which is where a forgotten person could still be.

FreeMind's own metadata holds ids and numbers. But a warning or an error can quote a tweet, as can what the user's
assets record, and the previews of earlier releases did. Runs, times, numbers and statuses stay.
"""

import json
import shutil
from typing import Any

import dagster as dg
import sqlalchemy as sql
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable as Executions
from dagster._core.storage.event_log.schema import AssetKeyTable as Assets
from dagster._core.storage.event_log.schema import SqlEventLogStorageTable as Events

from freemind_dagster.defs.history import entries, shards
from freemind_dagster.defs.instance import open_instance
from freemind_dagster.storage.home import Home

_SCRUBBED_TAG = "freemind/scrubbed"
_ERASED = "(erased)"
_TEXTLESS = {f"{kind}MetadataEntryData" for kind in ("Int", "Float", "Bool", "Null")} | {"TimestampMetadataValue"}
# The fields in which each of Dagster's classes holds a text that the code being run chose.
_TEXTS: dict[str, tuple[str, ...]] = {
    "SerializableErrorInfo": ("message",),
    "UserFailureData": ("description",),
    "AssetCheckEvaluation": ("description",),
    "AssetMaterialization": ("description",),
    "AssetObservation": ("description",),
    "ExpectationResult": ("description",),
}
_PAGE = 2000


def erase_history(home: Home) -> None:
    """Safe while the UI runs. What the user's assets stored in Dagster's folder goes too."""
    if home.dagster.exists():
        shutil.rmtree(home.dagster / "storage", ignore_errors=True)
        with open_instance(home) as instance:
            scrub(instance)


def scrub(instance: dg.DagsterInstance) -> None:
    """A finished run's own log is gone through once."""
    runs = [run for run in instance.get_runs() if _SCRUBBED_TAG not in run.tags]
    for run_id in (entries.NO_RUN, *(run.run_id for run in runs)):  # events with no run have a log of their own
        with entries.storage(instance).run_connection(run_id) as db:
            _rewrite(db, Events.c.event, Events.c.run_id == run_id)
        shards.rewrite(instance, run_id)
    with entries.index(instance) as db:
        for column in (Events.c.event, Executions.c.evaluation_event, Assets.c.last_materialization):
            _rewrite(db, column, column.regexp_match('(Text|Markdown|Table|Json|Url)Metadata|"description": "'))
    shards.shrink_index(instance)
    for run in runs:
        if run.is_finished:
            instance.add_run_tags(run.run_id, {_SCRUBBED_TAG: "true"})


def _rewrite(db: sql.Connection, column: sql.Column[str], where: sql.ColumnElement[bool]) -> None:
    table, after = column.table, -1
    page = sql.select(table.c.id, column).where(where, column.is_not(None)).order_by(table.c.id).limit(_PAGE)
    while rows := db.execute(page.where(table.c.id > after)).all():
        after = rows[-1][0]
        for number, text in rows:
            if (clean := json.loads(text, object_hook=_without_text)) != json.loads(text):
                db.execute(table.update().where(table.c.id == number).values({column: json.dumps(clean)}))


def _without_text(value: dict[str, Any]) -> dict[str, Any]:
    kind = value.get("__class__", "")
    texts = _TEXTS.get(kind, ())
    if kind == "EventLogEntry" and _is_free_text(value["dagster_event"]):
        texts = ("message", "user_message")
    elif kind == "DagsterEvent" and _is_free_text(value):
        texts = ("message",)
    value |= {field: _ERASED for field in texts if value.get(field)}
    if value.get("metadata_entries"):
        value["metadata_entries"] = [one for one in value["metadata_entries"] if _is_textless(one["entry_data"])]
    if kind and isinstance(value.get("metadata"), dict):
        value["metadata"] = {name: one for name, one in value["metadata"].items() if _is_textless(one)}
    return value


def _is_free_text(event: dict[str, Any] | None) -> bool:
    """A log's line, a failure or an expectation. Dagster words the other events itself."""
    return event is None or any(word in event["event_type_value"] for word in ("FAIL", "EXPECTATION", "ASSET_CHECK"))


def _is_textless(data: Any) -> bool:
    return isinstance(data, dict) and data.get("__class__") in _TEXTLESS
