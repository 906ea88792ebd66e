"""What the checker reads, and the final table made from what it wrote."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from freemind_dagster.domain.answers import CASCADE
from freemind_dagster.domain.flags import FLAGS, WordList
from freemind_dagster.domain.labels import FIRST_LABELS, LABELS
from freemind_dagster.domain.tweet import Accounts
from freemind_dagster.storage import flags, slices
from freemind_dagster.storage.changes import KNOWN_TWEETS
from freemind_dagster.storage.db import ON_DAYS, Days, Db, Row
from freemind_dagster.storage.labels import HANDLE_KEY, joined
from freemind_dagster.storage.reviews import DECISIONS
from freemind_dagster.storage.slices import sliced
from freemind_dagster.storage.tables import CHECKED, CONTEXT, DEDUPED, ENRICHED

if TYPE_CHECKING:
    import pyarrow as pa

_ANSWERS = ", ".join(
    f"[to_json(l_{label}.{label}), to_json(l_{label}.error), to_json(l_{label}.raw_answer)]" for label in LABELS
)
_MODELS = ", ".join(
    f"if(l_{label}.{label} IS NULL AND l_{label}.error IS NULL, NULL, l_{label}.llm_model)" for label in LABELS
)
_CASES = f"""
SELECT t.id, t.day,
       json_array([{_ANSWERS}], if(contains(l_utile.labeller, ' {CASCADE}='), [{_MODELS}], [])) AS answers,
       if(starts_with(t.full_text, 'RT'), left(t.full_text, 64), '') AS text_start,
       c.ctx_before, c.parent_author, c.retweeted_author, c.ref_authors, c.ref_texts
FROM {sliced(DEDUPED)} t JOIN {sliced(CONTEXT)} c ON c.id = t.id {joined(LABELS, in_slice=True)}
ORDER BY t.day
"""


def _lowest(*labels: str) -> str:
    """Unknown as soon as one is: `least` alone would pass over a NULL."""
    values = [f"l_{label}.confidence" for label in labels]
    return f"CASE WHEN {' + '.join(values)} IS NOT NULL THEN least({', '.join(values)}) END"


def _distinct(column: str) -> str:
    values = ", ".join(f"l_{label}.{column}" for label in LABELS)
    return f"nullif(array_to_string(list_sort(list_distinct([{values}])), ', '), '')"


# For the checked labels `t`, joined to the label tables.
MACHINE_CONFIDENCE = f"if(t.utile IS false, {_lowest('utile', 'sentiment')}, {_lowest(*FIRST_LABELS)})"

# A decision settles the tweet, so its status is ok. What the machine had said stays in the trace.
REVIEW_TRACE = f"""to_json({{review: {{
    reviewer: r.reviewer, decided_at: r.decided_at, note: r.note, machine_status: k.checker_status,
    machine_labels: {{{", ".join(f"{label}: k.{label}" for label in LABELS)}}}
}}}})"""

_AUTHOR_KIND = f"""CASE WHEN list_contains($operators::VARCHAR[], {HANDLE_KEY}) THEN 'operator'
    WHEN list_contains($announcers::VARCHAR[], {HANDLE_KEY}) THEN 'incident' ELSE 'customer' END"""

# The thread is looked up before the author: only then does the scan skip the blocks that hold no reply to these days.
_REPLIES = f"""
WITH thread AS MATERIALIZED (
    SELECT id, in_reply_to, created_at, screen_name, full_text FROM {KNOWN_TWEETS}
    WHERE in_reply_to IN (SELECT id FROM deduped_tweets WHERE {ON_DAYS})
)
SELECT in_reply_to AS id, min(created_at) AS first_reply_at,
       if(bool_and({flags.has_words("redirect")} AND NOT {flags.has_words("help")}), 'redirect', 'help') AS reply_kind
FROM (SELECT in_reply_to, created_at, {flags.SEARCHED} AS searched FROM thread
      WHERE {_AUTHOR_KIND} = 'operator' AND in_reply_to <> id)
GROUP BY in_reply_to
"""
_FLAGGED = f"""FROM ({flags.flagged(f"deduped_tweets WHERE {ON_DAYS} AND {_AUTHOR_KIND} = 'customer'")})
WHERE len(flags) > 0"""

# The five label tables are narrowed first, so that no join has to hold their rows beside the texts.
_ENRICHED = f"""
WITH provenance AS MATERIALIZED (
    SELECT t.id,
           {MACHINE_CONFIDENCE} AS confidence,
           l_utile.label_source, {_distinct("llm_model")} AS llm_model,
           {_distinct("prompt_version")} AS prompt_version,
           greatest({", ".join(f"l_{label}.run_id" for label in LABELS)}) AS run_id
    FROM {sliced(CHECKED)} t {joined(LABELS, in_slice=True)}
)
SELECT t.* EXCLUDE (import_id, position), c.ctx_before, c.ctx_after, c.ctx_refs,
       {", ".join(f"coalesce(r.{label}, k.{label}) AS {label}" for label in LABELS)},
       if(r.id IS NULL, k.checker_status, 'ok') AS checker_status,
       if(r.id IS NULL, k.a2a_trace, json_merge_patch(k.a2a_trace, {REVIEW_TRACE})) AS a2a_trace,
       if(r.id IS NULL, p.confidence, 1) AS confidence, coalesce(r.label_source, p.label_source) AS label_source,
       p.llm_model, p.prompt_version, p.run_id, {_AUTHOR_KIND} AS author_kind, a.first_reply_at, a.reply_kind,
       coalesce(f.flags, []) AS flags, coalesce(f.flag_words, '{{}}') AS flag_words
FROM {sliced(DEDUPED)} t JOIN {sliced(CONTEXT)} c ON c.id = t.id JOIN {sliced(CHECKED)} k ON k.id = t.id
JOIN provenance p ON p.id = t.id LEFT JOIN {DECISIONS} r ON r.id = t.id
LEFT JOIN replies a ON a.id = t.id LEFT JOIN flagged f ON f.id = t.id
ORDER BY t.created_at, t.id
"""


def cases(db: Db, days: Days) -> Iterator["pa.Table"]:
    """The tweets that have their five answers, a slice at a time.

    `answers` is a JSON pair: each agent's value, error and raw answer; and after a cascade, each answer's model.
    """
    return slices.results(db, _CASES, days)


def store(db: Db, cases: "pa.Table", verdicts: Sequence[Row], verdict_of: Sequence[int]) -> None:
    """Tweets share few verdicts, so each case comes with the place of its own among them."""
    import pyarrow as pa

    if verdicts:
        rows = pa.Table.from_pylist(verdicts).take(pa.array(verdict_of, pa.int32()))
        with db.given("verdicts", rows.append_column("id", cases["id"]).append_column("day", cases["day"])):
            db.execute(f"INSERT INTO {CHECKED.name} BY NAME FROM verdicts")


def enrich(db: Db, days: Days, accounts: Accounts, lists: Mapping[str, WordList]) -> None:
    handles = {"operators": sorted(accounts.operator), "announcers": sorted(accounts.incident)}
    # Searching the texts is the slow part, and gives little: it is done for all the slices at once, on every core.
    for name, select, used in (("replies", _REPLIES, ("redirect", "help")), ("flagged", _FLAGGED, FLAGS)):
        patterns = flags.parameters({one: lists[one] for one in used})
        db.execute(f"CREATE OR REPLACE TEMP TABLE {name} AS {select}", days=days, **handles, **patterns)
    slices.replace(db, ENRICHED, _ENRICHED, days, **handles)
