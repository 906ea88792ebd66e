"""The people to keep out of the home. The journal holds hashes of their handles and user ids, not the names."""

import hashlib
import json
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from freemind_dagster.domain.text import retweeted_handle
from freemind_dagster.domain.tweet import RejectedRow, Tweet, handle_key
from freemind_dagster.storage.journal.database import Journal

_WORD = re.compile(r"\w+")

# Every table of the journal with rows about one tweet.
_BY_TWEET = ("answers", "paid_labels", "reviews", "events")


def _digest(kind: str, name: str) -> str:
    return hashlib.sha256(f"{kind}:{handle_key(name)}".encode()).hexdigest()


@dataclass(frozen=True)
class People:
    digests: frozenset[str]

    @classmethod
    def named(cls, handles: Iterable[str], user_ids: Iterable[str] = ()) -> Self:
        return cls(frozenset([*(_digest("handle", h) for h in handles), *(_digest("user", u) for u in user_ids)]))

    def wrote(self, row: Tweet | RejectedRow) -> bool:
        """A retweet repeats their words, so it counts as theirs. So does a rejected row that names them."""
        if not self.digests:
            return False
        if isinstance(row, RejectedRow):
            return any(_digest("handle", word) in self.digests for word in _WORD.findall(row.content))
        retweeted = retweeted_handle(row.full_text)
        return (
            _digest("handle", row.screen_name) in self.digests
            or (row.user_id is not None and _digest("user", row.user_id) in self.digests)
            or (retweeted is not None and _digest("handle", retweeted) in self.digests)
        )


def load(journal: Journal) -> People:
    with journal.connect() as db:
        return People(frozenset(digest for (digest,) in db.execute("SELECT digest FROM forgotten")))


def add(journal: Journal, people: People, *, erased: bool = False) -> None:
    now = datetime.now(UTC).isoformat()
    erased_at = now if erased else None
    rows = [(digest, now, erased_at, erased_at) for digest in people.digests]
    with journal.transaction() as db:
        db.executemany("INSERT OR REPLACE INTO forgotten VALUES (?, ?, ?, ?)", rows)


def erasure_is_pending(journal: Journal) -> bool:
    with journal.connect() as db:
        return db.execute("SELECT 1 FROM forgotten WHERE erased_at IS NULL").fetchone() is not None


def history_is_pending(journal: Journal) -> bool:
    with journal.connect() as db:
        return db.execute("SELECT 1 FROM forgotten WHERE history_erased_at IS NULL").fetchone() is not None


def finish_history(journal: Journal) -> None:
    with journal.connect() as db:
        db.execute(
            "UPDATE forgotten SET history_erased_at = ? WHERE history_erased_at IS NULL",
            (datetime.now(UTC).isoformat(),),
        )


def count_entries(journal: Journal, tweet_ids: Collection[str]) -> int:
    with journal.connect() as db:
        return sum(db.execute(f"SELECT count(*) {_about(table)}", _ids(tweet_ids)).fetchone()[0] for table in _BY_TWEET)


def erase_entries(journal: Journal, tweet_ids: Collection[str], neighbours: Collection[str]) -> None:
    """The one exception to append-only. `neighbours` had these tweets as context, which a raw answer may quote."""
    with journal.transaction() as db:
        for table in _BY_TWEET:
            db.execute(f"DELETE {_about(table)}", _ids(tweet_ids))
        quoting = "SELECT e.id FROM events e, json_tree(e.data) t WHERE t.atom IN (SELECT value FROM json_each(?))"
        db.execute(f"DELETE FROM events WHERE id IN ({quoting})", _ids(tweet_ids))
        db.execute(f"DELETE {_about('answers')}", _ids(neighbours))
        db.execute(
            f"""UPDATE paid_labels SET row = json_set(row, '$.raw_answer', NULL)
                WHERE id IN (SELECT id {_about("paid_labels")})""",
            _ids(neighbours),
        )


def finish_erasure(journal: Journal) -> None:
    with journal.connect() as db:
        # Deleted rows linger in free pages and in the write-ahead log until both are rewritten.
        db.execute("VACUUM")
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        db.execute("UPDATE forgotten SET erased_at = ? WHERE erased_at IS NULL", (datetime.now(UTC).isoformat(),))


def _about(table: str) -> str:
    return f"FROM {table} WHERE tweet_id IN (SELECT value FROM json_each(?))"


def _ids(tweet_ids: Collection[str]) -> tuple[str]:
    return (json.dumps(list(tweet_ids)),)
