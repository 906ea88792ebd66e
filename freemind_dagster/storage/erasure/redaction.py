"""A source's rows, without what is forgotten. The others keep their positions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from freemind_dagster.domain.text import retweeted_handle
from freemind_dagster.domain.tweet import DAY_ZONE
from freemind_dagster.storage import parsed_rows
from freemind_dagster.storage.erasure import quotes
from freemind_dagster.storage.journal.forgotten import Forgotten
from freemind_dagster.storage.rows import Row

if TYPE_CHECKING:
    import pyarrow as pa

_LINKS = ("in_reply_to", "retweeted_status", "quoted_status")
_READ = ("id", "created_at", "full_text", "screen_name", "user_id", *_LINKS, *quotes.COLUMNS, "reason", "content")
_BATCH_ROWS = 512
# minet writes the quoted tweet after the text: « handle: text — address ».
_APPENDED_QUOTE = re.compile(r" — https://(?:twitter|x)\.com/(\w+)/status/(\d+) »$")
_ISO_DAY = re.compile(r"\b\d{4}-\d\d-\d\d")
_LONG_ID = re.compile(r"\b\d{16,19}\b")


@dataclass
class Redaction:
    """What goes from one source."""

    forgotten: Forgotten
    all_old: bool = False
    """Whether the file was imported before the first day that is kept. That dates the rejected rows."""
    authors: dict[str, str | None] = field(default_factory=dict)
    """The handle of each tweet that goes, by its id."""
    texts: set[str] = field(default_factory=set)
    rows: int = 0
    """Duplicates and rejected rows included."""
    scrubbed: set[str] = field(default_factory=set)
    """The tweets that stay, and lose a copy of what they quote."""
    neighbours: set[str] = field(default_factory=set)

    def __bool__(self) -> bool:
        return bool(self.rows or self.scrubbed)

    def apply(self, source: Path, target: Path | None = None) -> "Redaction":
        """Without a `target`, it only looks."""
        kept = self._kept(source)
        if target:
            parsed_rows.write(target, kept)
        else:
            for _ in kept:
                pass
        return self

    def _kept(self, source: Path) -> Iterator["pa.RecordBatch"]:
        import pyarrow as pa

        for batch in parsed_rows.read_batches(source, _BATCH_ROWS):
            rows = batch.select(_READ).to_pylist()
            changes = [self._change(row) for row in rows]
            for name in {name for change in changes for name in change or ()}:
                cells = [(change or {}).get(name, row[name]) for row, change in zip(rows, changes, strict=True)]
                batch = batch.set_column(batch.schema.get_field_index(name), name, pa.array(cells, pa.string()))
            if len(kept := batch.filter(pa.array([change is not None for change in changes]))):
                yield kept

    def _change(self, row: Row) -> Row | None:
        """The cells that change, or None if the whole row goes."""
        if row["reason"] is not None:
            goes = self._is_forgotten_reject(row["full_text"] or row["content"])
            self.rows += goes
            return None if goes else {}
        scrubber = quotes.Scrubber(self.forgotten, row)
        if not self._is_forgotten(row):
            change = scrubber.changes()
            if not self._repeats_one(row, scrubber.removed_ids):
                if change:
                    self.scrubbed.add(row["id"])
                if any(self.forgotten.has_tweet(row[link]) for link in _LINKS):
                    self.neighbours.add(row["id"])
                return change
        self.rows += 1
        self.authors.setdefault(row["id"], row["screen_name"])
        self.texts.add(row["full_text"])
        if row["in_reply_to"]:
            self.neighbours.add(row["in_reply_to"])
        return None

    def _is_forgotten(self, row: Row) -> bool:
        forgotten = self.forgotten
        return (
            bool(forgotten.before and row["created_at"].astimezone(DAY_ZONE).date() < forgotten.before)
            or forgotten.people.include(row["screen_name"], row["user_id"])
            or forgotten.has_tweet(row["id"])
        )

    def _repeats_one(self, row: Row, nested: set[str]) -> bool:
        """A text is never modified, so one that holds a forgotten tweet's words goes with it."""
        originals = [(retweeted_handle(row["full_text"]), row["retweeted_status"])]
        if appended := row["full_text"].endswith("»") and _APPENDED_QUOTE.search(row["full_text"]):
            originals.append((appended[1], appended[2]))
        return any(
            self.forgotten.people.include(handle) or self.forgotten.has_tweet(tweet_id) or tweet_id in nested
            for handle, tweet_id in originals
        )

    def _is_forgotten_reject(self, text: str) -> bool:
        before = self.forgotten.before
        if self.all_old or quotes.names(self.forgotten, text):
            return True
        if before and (day := _ISO_DAY.search(text)):
            return day[0] < before.isoformat()
        return bool((tweet_id := _LONG_ID.search(text)) and quotes.is_too_old(self.forgotten, tweet_id[0]))


def redact(forgotten: Forgotten, rows: Path) -> Redaction:
    """In place, for a working file."""
    redaction, draft = Redaction(forgotten), rows.with_name("redacted-" + rows.name)
    if forgotten:
        redaction.apply(rows, draft)
        draft.replace(rows)
    return redaction
