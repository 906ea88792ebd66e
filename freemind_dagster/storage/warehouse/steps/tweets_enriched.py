"""The SQL of `tweets_enriched`."""

from collections.abc import Mapping

from freemind_dagster.domain.answers import counted_in_confidence
from freemind_dagster.domain.days import Days
from freemind_dagster.domain.flags import FLAGS, WordList
from freemind_dagster.domain.labels import LABELS
from freemind_dagster.domain.tweet import Accounts
from freemind_dagster.storage.warehouse import declared, slices
from freemind_dagster.storage.warehouse.changes import KNOWN_TWEETS
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.journal_copies import DECISIONS
from freemind_dagster.storage.warehouse.reading import word_lists
from freemind_dagster.storage.warehouse.reading.texts import READABLE, readable
from freemind_dagster.storage.warehouse.slices import sliced
from freemind_dagster.storage.warehouse.steps import declared_labels
from freemind_dagster.storage.warehouse.steps.labels import HANDLE_KEY, joined
from freemind_dagster.storage.warehouse.tables import CHECKED, CONTEXT, DEDUPED, ENRICHED


def _lowest(*labels: str) -> str:
    """Unknown as soon as one is: `least` alone would pass over a NULL."""
    values = [f"l_{label}.confidence" for label in labels]
    return f"CASE WHEN {' + '.join(values)} IS NOT NULL THEN least({', '.join(values)}) END"


def _distinct(column: str) -> str:
    values = ", ".join(f"l_{label}.{column}" for label in LABELS)
    return f"nullif(array_to_string(list_sort(list_distinct([{values}])), ', '), '')"


# For the checked labels `t`, joined to the label tables.
MACHINE_CONFIDENCE = (
    f"if(t.utile IS false, {_lowest(*counted_in_confidence(False))}, {_lowest(*counted_in_confidence(True))})"
)

# A decision settles the tweet, so its status is ok. What the machine had said stays in the trace.
REVIEW_TRACE = f"""to_json({{review: {{
    reviewer: r.reviewer, decided_at: r.decided_at, note: r.note, machine_status: k.checker_status,
    machine_labels: {{{", ".join(f"{label}: k.{label}" for label in LABELS)}}}
}}}})"""

_AUTHOR_KIND = f"coalesce(($kinds::VARCHAR[])[list_position($handles::VARCHAR[], {HANDLE_KEY})], 'customer')"

# The thread is looked up before the author: only then does the scan skip the blocks that hold no reply to these days.
_THREAD = f"""
SELECT r.id, r.in_reply_to, r.created_at, r.screen_name, {readable("r")} AS full_text
FROM {KNOWN_TWEETS} r WHERE r.in_reply_to IN (SELECT id FROM {sliced(DEDUPED)})
"""
_REPLIES = f"""
SELECT in_reply_to AS id, min(created_at) AS first_reply_at,
       if(bool_and({word_lists.has_words("redirect")} AND NOT {word_lists.has_words("help")}),
          'redirect', 'help') AS reply_kind
FROM (SELECT in_reply_to, created_at, {word_lists.SEARCHED} AS searched FROM thread
      WHERE {_AUTHOR_KIND} = 'operator' AND in_reply_to <> id)
GROUP BY in_reply_to
"""
_CUSTOMERS = f"(SELECT id, {READABLE} AS full_text FROM {sliced(DEDUPED)} WHERE {_AUTHOR_KIND} = 'customer')"

_JUDGED = f"""(SELECT k.id, coalesce(r.utile, k.utile) AS utile, r.declared
               FROM {sliced(CHECKED)} k LEFT JOIN {DECISIONS} r ON r.id = k.id)"""

# What a slice's tweets gain, but for the long texts, so that no join has to hold those. It follows `declared`.
_GAINED = f"""
thread AS MATERIALIZED ({_THREAD}),
replies AS MATERIALIZED ({_REPLIES}),
flagged AS MATERIALIZED ({word_lists.flagged(_CUSTOMERS)}),
provenance AS MATERIALIZED (
    SELECT d.*,
           {MACHINE_CONFIDENCE} AS confidence,
           l_utile.label_source, {_distinct("llm_model")} AS llm_model,
           {_distinct("prompt_version")} AS prompt_version,
           greatest({", ".join(f"l_{label}.run_id" for label in LABELS)}) AS run_id
    FROM {sliced(CHECKED)} t {joined(LABELS, in_slice=True)} JOIN declared d ON d.id = t.id
)
SELECT {", ".join(f"coalesce(r.{label}, k.{label}) AS {label}" for label in LABELS)},
       if(r.id IS NULL, k.checker_status, 'ok') AS checker_status, if(r.id IS NULL, NULL, {REVIEW_TRACE}) AS review,
       if(r.id IS NULL, p.confidence, 1) AS confidence, coalesce(r.label_source, p.label_source) AS label_source,
       p.* EXCLUDE (confidence, label_source), a.first_reply_at, a.reply_kind,
       coalesce(f.flags, []) AS flags, coalesce(f.flag_words, '{{}}') AS flag_words
FROM {sliced(CHECKED)} k JOIN provenance p ON p.id = k.id LEFT JOIN {DECISIONS} r ON r.id = k.id
LEFT JOIN replies a ON a.id = k.id LEFT JOIN flagged f ON f.id = k.id
"""
_INSERT = f"""
INSERT INTO {ENRICHED.name} BY NAME
SELECT t.* EXCLUDE (import_id, position), c.ctx_before, c.ctx_after, c.ctx_refs, g.* EXCLUDE (id, review),
       if(g.review IS NULL, k.a2a_trace, json_merge_patch(k.a2a_trace, g.review)) AS a2a_trace
FROM (SELECT *, {_AUTHOR_KIND} AS author_kind FROM {sliced(DEDUPED)}) t
JOIN {sliced(CONTEXT)} c ON c.id = t.id JOIN {sliced(CHECKED)} k ON k.id = t.id JOIN gained g ON g.id = t.id
ORDER BY t.created_at, t.id
"""


def enrich(db: Db, days: Days, accounts: Accounts, lists: Mapping[str, WordList]) -> None:
    kinds = dict.fromkeys(accounts.incident, "incident") | dict.fromkeys(accounts.operator, "operator")
    handles = {"handles": list(kinds), "kinds": list(kinds.values())}
    patterns = word_lists.parameters({name: lists[name] for name in ("redirect", "help", *FLAGS)})
    select = f"WITH declared AS ({declared_labels.final(declared.of(db), _JUDGED, sliced)}), {_GAINED}"
    db.clear_days(ENRICHED, days)
    for piece, gained in slices.results(db, select, days, committed=True, **handles, **patterns):
        with db.given("gained", gained):
            db.execute(_INSERT, **piece, **handles)
