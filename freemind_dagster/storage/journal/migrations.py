"""The journal's numbered migrations. A released one is never edited: add the next."""

_VERSION_1 = (
    # Import order is the order of `id`. `options` and `report` are JSON: how the file was read, and what it gave.
    """CREATE TABLE imports (
        id INTEGER PRIMARY KEY AUTOINCREMENT, sha256 TEXT NOT NULL, name TEXT NOT NULL, imported_at TEXT NOT NULL,
        options TEXT NOT NULL, report TEXT NOT NULL)""",
    "CREATE TABLE withdrawals (import_id INTEGER PRIMARY KEY REFERENCES imports, withdrawn_at TEXT NOT NULL)",
    # What became of each version of a file in the inbox, so that it is read once.
    """CREATE TABLE inbox_files (
        name TEXT NOT NULL, size INTEGER NOT NULL, modified_ns INTEGER NOT NULL, refusal TEXT,
        options TEXT NOT NULL)""",
    # A model's answers. `key` hashes all that shaped the request; the latest row of a key is the current one.
    """CREATE TABLE answers (
        id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL, tweet_id TEXT NOT NULL, answered_at TEXT NOT NULL,
        answer TEXT NOT NULL)""",
    "CREATE INDEX answers_by_key ON answers (key)",
    # Which paid label each tweet carries. `row` is the label table's row as JSON, or NULL once a free one replaced it.
    """CREATE TABLE paid_labels (
        id INTEGER PRIMARY KEY AUTOINCREMENT, tweet_id TEXT NOT NULL, label TEXT NOT NULL, row TEXT)""",
    "CREATE INDEX paid_labels_by_tweet ON paid_labels (label, tweet_id)",
    # People's decisions. `labels` is the five labels as JSON, or NULL to go back to the machine's.
    """CREATE TABLE reviews (
        id INTEGER PRIMARY KEY AUTOINCREMENT, tweet_id TEXT NOT NULL, decided_at TEXT NOT NULL, reviewer TEXT NOT NULL,
        source TEXT NOT NULL, labels TEXT, note TEXT)""",
    "CREATE INDEX reviews_by_tweet ON reviews (tweet_id)",
    # The general log. `kind` says what `subject` names and what the JSON in `data` holds.
    """CREATE TABLE events (
        id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, subject TEXT NOT NULL, tweet_id TEXT,
        at TEXT NOT NULL, data TEXT NOT NULL)""",
    "CREATE INDEX events_by_subject ON events (kind, subject)",
    # The fingerprint of each file that FreeMind published, to tell it from one that somebody has changed.
    "CREATE TABLE publications (fingerprint TEXT NOT NULL, published_at TEXT NOT NULL)",
    # Each state of each run, as JSON; the latest row of a run is the current one.
    "CREATE TABLE runs (id INTEGER PRIMARY KEY AUTOINCREMENT, dagster_run_id TEXT NOT NULL, record TEXT NOT NULL)",
    # People to keep out of imports: a hash of their handle or user id, which are not kept.
    # `erased_at` is NULL until the erasure has gone through every file.
    "CREATE TABLE forgotten (digest TEXT PRIMARY KEY, forgotten_at TEXT NOT NULL, erased_at TEXT)",
)

# From this version on the sources hold each import's rows too, which an older release's `forget` would leave behind.
_VERSION_2 = (
    # Dagster's history is deleted apart from the rest, since that must wait until Dagster is stopped.
    "ALTER TABLE forgotten ADD COLUMN history_erased_at TEXT",
    "UPDATE forgotten SET history_erased_at = erased_at",
)

_VERSION_3 = (
    # Tweets to keep out of imports: a 64-bit hash of each id.
    "CREATE TABLE forgotten_tweets (digest INTEGER PRIMARY KEY)",
    # Where the feed from X stands, as JSON: one row, which each page replaces.
    "CREATE TABLE feed (id INTEGER PRIMARY KEY CHECK (id = 1), state TEXT NOT NULL)",
    # What X has served, and so billed, on each UTC day.
    "CREATE TABLE feed_reads (day TEXT PRIMARY KEY, posts INTEGER NOT NULL, users INTEGER NOT NULL)",
    # Sources that are being written or replaced. Their files go, unless an import needs them.
    "CREATE TABLE loose_sources (sha256 TEXT PRIMARY KEY)",
)

MIGRATIONS: list[tuple[str, ...]] = [_VERSION_1, _VERSION_2, _VERSION_3]
