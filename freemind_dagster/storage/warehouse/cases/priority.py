"""A case's points and their reasons, from its signs and quantities."""

from freemind_dagster.domain import cases
from freemind_dagster.domain.cases import MUTING, SIGNS, URGENCIES, Scale
from freemind_dagster.storage.warehouse.schema import literal, literals


def _on_scale(scale: Scale, value: str, *, threshold: bool = False) -> str:
    steps = (f"WHEN {value} >= {least} THEN {least if threshold else scale[least]}" for least in sorted(scale)[::-1])
    return f"CASE {' '.join(steps)} ELSE 0 END"


def _has(sign: str) -> str:
    return f"list_contains(signs, '{sign}')"


def _days(count: str) -> str:
    return f"{count} || if({count} > 1, ' jours', ' jour')"


def _points(name: str) -> str:
    counts = " AND NOT ".join(map(_has, (name, *SIGNS[name].unless)))
    return f"if({counts}, {SIGNS[name].points}, 0)"


_EUROS = "replace(replace(printf('%.2f', amount_eur), '.00', ''), '.', ',')"
# Each part's points, and its words.
_PARTS = {
    **{name: (_points(name), literal(sign.french)) for name, sign in SIGNS.items()},
    "outage": (
        f"{_points('outage')} + if({_has('outage')}, {_on_scale(cases.DAYS_WITHOUT_SERVICE, 'duration_days')}, 0)",
        f"if(duration_days > 0, {_days('duration_days')} || ' ', '') || {literal(SIGNS['outage'].french)}",
    ),
    "trouble": (
        f"if({_has('outage')}, 0, {_on_scale(cases.DAYS_OF_TROUBLE, 'duration_days')})",
        f"'dure depuis ' || {_days('duration_days')}",
    ),
    "amount": (_on_scale(cases.EUROS, "amount_eur"), f"{_EUROS} || ' € en jeu'"),
    "contact": (_on_scale(cases.DAYS_OF_CONTACT, "contact_days"), "'a écrit ' || contact_days || ' jours différents'"),
}
_WAITED = "if(status = 'ouvert', (epoch($newest::TIMESTAMPTZ) - epoch(waiting_since)) / 86400, 0)"
_MUTED = f"list_has_any(signs, [{literals(MUTING)}])"
_WHY_MUTED = " ".join(f"WHEN {_has(sign)} THEN {literal(words)}" for sign, words in MUTING.items())
WAIT_POINTS = f"if({_MUTED}, 0, {_on_scale(cases.DAYS_WAITED, _WAITED)})"


def _by_urgency(values: list[str]) -> str:
    steps = (f"WHEN harm >= {one.least_harm} THEN {to}" for one, to in zip(URGENCIES.values(), values, strict=True))
    return f"CASE {' '.join(steps)} END"


def ranked(grouped: str) -> str:
    """Adds `harm`, `priority`, `reason`, `urgency` and `due_at`. Takes `newest`."""
    parts = ", ".join(f"{{lack: -({points}), words: {words}}}" for points, words in _PARTS.values())
    waited = _on_scale(cases.DAYS_WAITED, _WAITED, threshold=True)
    return f"""
    SELECT * EXCLUDE (parts, waited), harm + {WAIT_POINTS} AS priority,
           CASE {_WHY_MUTED} ELSE concat_ws(' ; ',
               coalesce(nullif(array_to_string(list_transform(parts, lambda part: part.words), ' ; '), ''),
                        {literal(cases.NO_HARM_FRENCH)}),
               if(waited > 0, 'attend depuis plus de ' || if(waited = 1, '24 h', {_days("waited")}), NULL)
           ) END AS reason,
           {_by_urgency([literal(name) for name in URGENCIES])} AS urgency,
           to_timestamp(epoch(waiting_since) + {_by_urgency([str(one.hours * 3600) for one in URGENCIES.values()])})
               AS due_at
    FROM (SELECT *, {waited} AS waited,
                 if({_MUTED}, 0, -coalesce(list_sum(list_transform(parts, lambda part: part.lack)), 0)) AS harm
          FROM (SELECT *, list_sort(list_filter([{parts}], lambda part: part.lack < 0)) AS parts FROM ({grouped})))"""
