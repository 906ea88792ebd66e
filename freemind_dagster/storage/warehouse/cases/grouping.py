"""Which tweets make a case, and what state replies and people's actions leave it in.

A tweet that a person has acted on is in the case that the last such action names. Any other joins the nearest one of
those in its run of tweets, and a run that has none is a case named after its first tweet. So the same tweets and the
same journal give the same cases, in whatever order they came.
"""

from freemind_dagster.domain.cases import LAPSED, PRESS, SETTLED, STATUSES
from freemind_dagster.domain.flags import DANGER_FLAGS
from freemind_dagster.storage.warehouse.cases import priority
from freemind_dagster.storage.warehouse.schema import literals

_IN_DANGER = f"list_has_any(signs, [{literals(DANGER_FLAGS)}])"
_STATUSES = f"[{literals(STATUSES)}]"
# Only a person closes a case in which somebody is in danger.
_BY_REPLY = f"CASE WHEN reply_kind IS NULL THEN 1 WHEN reply_kind = 'help' AND NOT {_IN_DANGER} THEN 3 ELSE 2 END"
# A reply moves a case on, unless the person who set its state had that reply before them.
_STATUS = f"""CASE WHEN decided.status IS NOT NULL AND decided.reply_kind IS NOT DISTINCT FROM reply_kind
    THEN decided.status ELSE {_STATUSES}[greatest(list_position({_STATUSES}, decided.status), {_BY_REPLY})] END"""
IS_OLD = "epoch(last_tweet_at) < epoch($newest::TIMESTAMPTZ) - $lapse_days * 86400"


def case_named_after(tweet_id: str) -> str:
    """A hash, so that the journal can go on naming the case once that tweet is erased."""
    return f"'c' || left(md5({tweet_id}), 12)"


def merged_customers(actions: str) -> str:
    """Their cases can hold one another's tweets, so they are always grouped together."""
    return f"SELECT customer FROM case_tweets WHERE id IN (SELECT id FROM {actions} WHERE move = 'merge')"


def cases_of(customers: str, actions: str) -> str:
    """A query for their rows of `cases`. Takes `case_days`, `lapse_days` and `newest`."""
    return priority.ranked(f"""
    WITH handled AS (
        SELECT id, arg_max(case_id, acted_at) AS pinned, max(acted_at) AS acted_at,
               arg_max({{status: status, reply_kind: reply_kind}}, acted_at) FILTER (status IS NOT NULL) AS decided,
               arg_max(owner, acted_at) AS owner, max(acted_at) FILTER (owner IS NOT NULL) AS owned_at
        FROM {actions} GROUP BY id
    ),
    spaced AS (
        SELECT *, row_number() OVER in_order AS rank,
               coalesce(epoch(created_at) - epoch(lag(created_at) OVER in_order) >= $case_days * 86400, false) AS opens
        FROM (FROM case_tweets WHERE customer IN (FROM {customers})) LEFT JOIN handled USING (id)
        WINDOW in_order AS (PARTITION BY customer ORDER BY created_at, id)
    ),
    runs AS (SELECT *, sum(opens::INTEGER) OVER (PARTITION BY customer ORDER BY rank) AS run FROM spaced),
    placed AS (
        SELECT *, coalesce(last_value(pinned IGNORE NULLS) OVER so_far, first_value(pinned IGNORE NULLS) OVER whole,
                           {case_named_after("first_value(id) OVER whole")}) AS case_id
        FROM runs
        WINDOW so_far AS (PARTITION BY customer, run ORDER BY rank ROWS UNBOUNDED PRECEDING),
               whole AS (PARTITION BY customer, run ORDER BY rank
                         ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
    ),
    timed AS (
        SELECT *, row_number() OVER (PARTITION BY case_id ORDER BY created_at DESC, id DESC) AS from_last,
               max(created_at) OVER (PARTITION BY case_id) AS last_at,
               max(greatest(first_reply_at, if(decided.status <> 'ouvert', created_at, NULL)))
                   OVER (PARTITION BY case_id) AS attended_until
        FROM placed
    ),
    grouped AS (
        SELECT case_id, min(day) AS day, arg_min(screen_name, from_last) AS screen_name,
               arg_min(customer, from_last) AS customer, nullif(arg_max(owner, owned_at), '') AS owner,
               list_transform(list_sort(list({{created_at: created_at, id: id}})), lambda one: one.id) AS tweet_ids,
               min(created_at) AS opened_at, max(created_at) AS last_tweet_at, list_unique(list(day)) AS contact_days,
               coalesce(min(created_at) FILTER (attended_until IS NULL OR created_at > attended_until), max(created_at))
                   AS waiting_since,
               min(first_reply_at) AS first_reply_at, max(acted_at) AS acted_at,
               -- What came before the customer's last tweet doesn't answer it. 'help' sorts before 'redirect'.
               min(reply_kind) FILTER (from_last = 1 OR first_reply_at >= last_at) AS reply_kind,
               any_value(decided) FILTER (from_last = 1) AS decided,
               list_sort(list_distinct(flatten(list(signs)))) AS all_signs,
               bool_and(list_contains(signs, '{PRESS}')) AS by_press,
               bool_or(from_last = 1 AND list_contains(signs, '{SETTLED}')) AS is_settled,
               bool_or({_IN_DANGER}) AS in_danger,
               max(duration_days) AS duration_days, max(amount_eur) AS amount_eur, arg_min(place, from_last) AS place
        FROM timed GROUP BY case_id
    ),
    signed AS (
        SELECT * EXCLUDE (all_signs, by_press, is_settled, in_danger),
               list_filter(all_signs, lambda sign: CASE sign WHEN '{PRESS}' THEN by_press AND NOT in_danger
                           WHEN '{SETTLED}' THEN is_settled AND NOT in_danger ELSE true END) AS signs
        FROM grouped
    )
    SELECT * EXCLUDE (decided, state),
           if(acted_at IS NULL AND state <> 'resolu' AND {IS_OLD}, '{LAPSED}', state) AS status
    FROM (SELECT *, {_STATUS} AS state FROM signed)""")
