"""What the checker reads, and the final table made from what it wrote."""

from collections.abc import Iterator, Mapping

from freemind_dagster.domain.flags import FLAGS, WordList
from freemind_dagster.domain.labels import FIRST_LABELS, LABELS
from freemind_dagster.domain.tweet import Accounts
from freemind_dagster.storage import flags
from freemind_dagster.storage.changes import KNOWN_TWEETS
from freemind_dagster.storage.db import IN_DAYS, Days, Db, Row
from freemind_dagster.storage.labels import HANDLE_KEY, joined
from freemind_dagster.storage.reviews import DECISIONS
from freemind_dagster.storage.tables import ENRICHED

_ANSWERS = ", ".join(
    f"l_{label}.{label}, l_{label}.error AS {label}_error, l_{label}.raw_answer AS {label}_raw" for label in LABELS
)
_CASES = f"""
SELECT t.id, t.day, left(t.full_text, 64) AS text_start, c.ctx_before, c.parent_author, c.retweeted_author,
       c.ref_authors, c.ref_texts, {_ANSWERS}
FROM deduped_tweets t JOIN tweet_context c ON c.id = t.id {joined(LABELS)}
WHERE t.day {IN_DAYS}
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

_REPLIES = f"""
SELECT in_reply_to AS id, min(created_at) AS first_reply_at,
       if(bool_and({flags.has_words("redirect")} AND NOT {flags.has_words("help")}), 'redirect', 'help') AS reply_kind
FROM (SELECT in_reply_to, created_at, {flags.SEARCHED} AS searched FROM (
          FROM {KNOWN_TWEETS} WHERE {_AUTHOR_KIND} = 'operator' AND in_reply_to <> id
          AND in_reply_to IN (SELECT id FROM deduped_tweets WHERE day {IN_DAYS})))
GROUP BY in_reply_to
"""

# The five label tables are narrowed first, so that no join has to hold their rows beside the texts.
_ENRICHED = f"""
WITH provenance AS MATERIALIZED (
    SELECT t.id,
           {MACHINE_CONFIDENCE} AS confidence,
           l_utile.label_source, {_distinct("llm_model")} AS llm_model,
           {_distinct("prompt_version")} AS prompt_version,
           greatest({", ".join(f"l_{label}.run_id" for label in LABELS)}) AS run_id
    FROM checked_labels t {joined(LABELS)} WHERE t.day {IN_DAYS}
),
replies AS MATERIALIZED ({_REPLIES}),
flagged AS MATERIALIZED ({flags.flagged(f"deduped_tweets WHERE day {IN_DAYS} AND {_AUTHOR_KIND} = 'customer'")})
SELECT t.* EXCLUDE (import_id, position), c.ctx_before, c.ctx_after, c.ctx_refs,
       {", ".join(f"coalesce(r.{label}, k.{label}) AS {label}" for label in LABELS)},
       if(r.id IS NULL, k.checker_status, 'ok') AS checker_status,
       if(r.id IS NULL, k.a2a_trace, json_merge_patch(k.a2a_trace, {REVIEW_TRACE})) AS a2a_trace,
       if(r.id IS NULL, p.confidence, 1) AS confidence, coalesce(r.label_source, p.label_source) AS label_source,
       p.llm_model, p.prompt_version, p.run_id, {_AUTHOR_KIND} AS author_kind, a.first_reply_at, a.reply_kind,
       coalesce(f.flags, []) AS flags, coalesce(f.flag_words, '{{}}') AS flag_words
FROM deduped_tweets t JOIN tweet_context c ON c.id = t.id JOIN checked_labels k ON k.id = t.id
JOIN provenance p ON p.id = t.id LEFT JOIN {DECISIONS} r ON r.id = t.id
LEFT JOIN replies a ON a.id = t.id LEFT JOIN flagged f ON f.id = t.id
WHERE t.day {IN_DAYS} ORDER BY t.created_at, t.id
"""


def cases(db: Db, days: Days) -> Iterator[list[Row]]:
    """The tweets that have their five answers, in batches."""
    for batch in db.batches(_CASES, 20_000, days=days):
        yield batch.to_pylist()


def enrich(db: Db, days: Days, accounts: Accounts, lists: Mapping[str, WordList]) -> None:
    used = {name: lists[name] for name in (*FLAGS, "redirect", "help")}
    handles = {"operators": sorted(accounts.operator), "announcers": sorted(accounts.incident)}
    db.replace_days(ENRICHED, _ENRICHED, days=days, **handles, **flags.parameters(used))
