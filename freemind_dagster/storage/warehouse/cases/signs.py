"""What one tweet says of harm: the rows of `case_tweets`."""

from freemind_dagster.domain.cases import GRAVE_SIGNS, MATTERS, PRESS, SETTLED, WORDED_SIGNS
from freemind_dagster.domain.flags import DANGER_FLAGS
from freemind_dagster.storage.warehouse.cases.quantities import AMOUNT_EUR, DURATION_DAYS
from freemind_dagster.storage.warehouse.connection import ON_DAYS
from freemind_dagster.storage.warehouse.reading.texts import READABLE
from freemind_dagster.storage.warehouse.reading.word_lists import SEARCHED, bare, has_words, unaccented
from freemind_dagster.storage.warehouse.schema import literals
from freemind_dagster.storage.warehouse.steps.labels import HANDLE_KEY

# A label can be wrong, and can change: danger opens a case all the same, and what a person has handled stays in one.
_BELONGS = f"""utile IS NOT false OR (list_has_any(flags, [{literals(DANGER_FLAGS)}]) AND retweeted_status IS NULL)
    OR id IN (SELECT id FROM case_actions)"""
_MAY_BE_MISLABELLED = "label_source = 'model' AND retweeted_status IS NULL"
_IS_GRAVE = f"list_has_any(signs, [{literals(GRAVE_SIGNS)}]) AND NOT list_contains(signs, '{PRESS}')"

# "InfoPannes_FR" as the words "info pannes fr", beside the handle as it is.
_ACCOUNT = r"""strip_accents(' ' || lower(concat_ws(' ', screen_name, regexp_replace(
    concat_ws(' ', screen_name, name), '([a-z])([A-Z0-9])', '\1 \2', 'g'))) || ' ')"""
NAMED_AS_PRESS = has_words(PRESS, bare(_ACCOUNT))
# Whoever tells of their own trouble is a customer, whatever they call themselves.
_OWN_STORY = "regexp_matches(searched, ' (je|j|ma|mon|mes|moi) ')"
_AROUND = 40


def _said(flag: str, condition: str = "true") -> str:
    """Whether words that raised the flag stand outside any figure of speech, at a `start` that meets the condition."""
    words = f"trim({bare('strip_accents(words)')})"
    starts = f"""list_transform((flag_words -> '{flag}')::VARCHAR[], lambda words:
        position(regexp_replace({words}, ' +', ' ', 'g') IN regexp_replace(searched, ' +', ' ', 'g')))"""
    return f"""CASE WHEN list_contains(flags, '{flag}')
        THEN list_bool_or(list_transform({starts}, lambda start: start > 0 AND {condition})) END"""


_NEARBY = f"regexp_replace(searched, ' +', ' ', 'g')[greatest(1, start - {_AROUND}):start + {_AROUND}]"
_IS_PROBLEM = """categorie IS NULL OR categorie = 'probleme'
    OR (categorie = 'retour_client' AND score_gravite > 0 AND motif NOT IN ('avis', 'aucun'))"""
_ABOUT_COMFORT = f"coalesce(motif = 'instabilite' OR service = 'tv', false) OR {has_words('comfort')}"
_SIGNS = {
    "self_harm": "list_contains(flags, 'self_harm')",  # no risk is taken on a figure of speech
    "violence": _said("violence", has_words("threat", _NEARBY)),
    "violent_words": _said("violence"),
    **{flag: _said(flag) for flag in ("vulnerable", "legal", "churn")},
    **{sign: has_words(sign) for sign in WORDED_SIGNS},
    "outage": f"motif = 'panne_prolongee' OR {has_words('outage')}",
    "matter": f"motif IN ({literals(MATTERS)}) AND NOT about_comfort",
    "problem": f"({_IS_PROBLEM}) AND NOT about_comfort",
    "comfort": f"({_IS_PROBLEM}) AND about_comfort",
    "question": "categorie = 'question'",
    SETTLED: f"CASE WHEN categorie = 'retour_client' AND score_gravite <= 0 THEN {has_words(SETTLED)} END",
    PRESS: f"(sign = 'tracker' OR {NAMED_AS_PRESS}) AND NOT {_OWN_STORY}",
}
_PLAIN = r"regexp_replace(replace(folded, '’', ''''), '[\t-\r\x{a0}\x{202f}]\s*| \s+', ' ', 'g')"
_ABOUT_MONEY = f"type_probleme IN ('facturation', 'resiliation') OR {has_words('money')}"

# Takes `days`, and the patterns of `WORD_LISTS`.
CASE_TWEETS = rf"""
WITH tweets AS (
    SELECT id, day, created_at, screen_name, name, {READABLE} AS full_text, categorie, type_probleme, flags, flag_words,
           score_gravite, service, motif, first_reply_at, reply_kind, {_BELONGS} AS belongs
    FROM tweets_enriched WHERE {ON_DAYS} AND author_kind = 'customer' AND (belongs OR ({_MAY_BE_MISLABELLED}))
),
spoken AS (SELECT *, {bare("folded")} AS said FROM (SELECT *, {unaccented(SEARCHED)} AS folded FROM tweets)),
meant AS (
    SELECT *, {_PLAIN} AS plain,
           if({has_words("hyperbole", "said")}, regexp_replace(said, $hyperbole_words, ' _ ', 'g'), said) AS searched
    FROM spoken
),
read AS MATERIALIZED (
    SELECT id, day, created_at, screen_name, {HANDLE_KEY} AS customer, first_reply_at, reply_kind, belongs,
           list_filter([{", ".join(f"if({shown}, '{sign}', NULL)" for sign, shown in _SIGNS.items())}],
                       lambda one: one IS NOT NULL) AS signs,
           {DURATION_DAYS} AS duration_days,
           CASE WHEN regexp_matches(plain, '\d ?(€|e|balles)') AND ({_ABOUT_MONEY})
                THEN {AMOUNT_EUR} END AS amount_eur,
           places[1] AS place
    FROM (SELECT *, {_ABOUT_COMFORT} AS about_comfort FROM meant)
    LEFT JOIN (SELECT id, sign, places FROM incident_signs WHERE {ON_DAYS}) USING (id)
)
SELECT * EXCLUDE (belongs) FROM read WHERE belongs OR ({_IS_GRAVE}) ORDER BY created_at, id
"""
