"""The durations and the sums of money that a French tweet states.

Each expression reads the column `plain`: the searched text, without accents. Each gives the largest that it finds.
"""

from freemind_dagster.storage.warehouse.schema import literal, literals

_COUNTS = {
    **dict.fromkeys(("un", "une"), 1),
    **{
        word: count
        for words in (
            "deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze seize",
            "deuxieme troisieme quatrieme cinquieme sixieme septieme huitieme neuvieme dixieme onzieme douzieme",
        )
        for count, word in enumerate(words.split(), start=2)
    },
    **{"dix-sept": 17, "dix-huit": 18, "dix-neuf": 19, "vingt": 20, "trente": 30, "quarante": 40},
    **{"une dizaine de": 10, "une douzaine de": 12, "une quinzaine de": 15, "une vingtaine de": 20},
    **{"des": 2, "quelques": 3, "plusieurs": 3},
}
_MONTHS = ["janv", "fevr", "mars", "avri", "mai", "juin", "juil", "aout", "sept", "octo", "nove", "dece"]
_WEEKDAYS = ["lundi", "mardi", "mercredi", "jeudi", "vendredi", "samedi", "dimanche"]
_DAYS_AGO = {"avant-hier": 2, "avant hier": 2, "hier": 1, "la semaine derniere": 7, "le mois dernier": 30}

_COUNT = rf"\d{{1,3}}|{'|'.join(sorted(_COUNTS, key=len, reverse=True))}"
_UNIT = r"(?:heures?|h|jours?|jrs?|j|semaines?|sem|trimestres?|mois)\b"
# More years than that are an age, or how long somebody has been a customer.
_SPAN = rf"\b(?:(?:{_COUNT})(?: ?(?:e|eme|ieme))? ?{_UNIT}|(?:1|2|un|deux) ?ans?\b)(?: et demie?)?"
_ABOUT = r"(?:(?:plus|pres) d(?:e |')|maintenant |deja |bientot |presque |environ |quasi\w* |au moins |donc |\+ ?de )*"
_SPANS = "|".join(
    (
        rf"\b(?:depuis|dps|fait|faire|fera|voila|deja|bientot|apres|au bout de|pendant|dure|en (?:est|suis|sommes) a)"
        rf" {_ABOUT}{_SPAN}",
        rf"{_SPAN},? (?:(?:deja|maintenant|entiere?s?|complets?|pile|tout rond|aujourd'hui|demain) )?"
        r"(?:sans|que|qu'|plus tard|d'(?:attente|interruption|affilee)|de (?:coupure|panne|galere|retard|suite))",
        r"\b(?:\d{1,3} ?(?:e|eme|ieme)|[a-z]+ieme) (?:jour|semaine|mois)\b",
        rf"\b(?:ouverte?|signalee?|declaree?|commandee?|tombee?|coupee?) il y a {_ABOUT}{_SPAN}",
        r"\b(?:jour |j ?\+ ?)\d{1,3}\b",
    )
)
_MONTH = r"janv(?:ier)?|fevr(?:ier)?|mars|avril|mai|juin|juil(?:let)?|aout|sept(?:embre)?|(?:octo|novem|decem)bre"
_WEEKDAY = "|".join(_WEEKDAYS)
_SINCE = (
    rf"\bdepuis (?:(?:le (?:(?:{_WEEKDAY}) )?|(?:{_WEEKDAY}) )\d\d?(?:er)?(?:[/.]\d\d?| ?(?:{_MONTH}))?"
    rf"|\d\d?/\d\d?|(?:le mois d(?:e |')|(?:la )?(?:debut|mi|fin)[ -])?(?:{_MONTH})"
    rf"|{_WEEKDAY}|{'|'.join(_DAYS_AGO)})\b"
)
_LOYALTY = (
    r"\b(?:cliente?s?|abonnee?s?|fideles?|chez (?:vous|eux|@?free\w*))(?: (?:chez|de|vous|fidele|@?free\w*))*"
    rf" depuis (?:{_ABOUT}\S+ ?(?:ans?|mois)\b|(?:le )?(?:\d\d? )?(?:{_MONTH}))"
    r"|\S+ ?(?:ans?|mois) qu(?:e je suis|e nous sommes|'on est) (?:client|abonne|chez)"
    r"|\S+ ?mois sans (?:engagement|frais)|\bmise a jour|\b24h ?(?:/|sur) ?24"
)


def _position(words: list[str], text: str) -> str:
    """From 1, which of these the text holds."""
    return f"list_position([{literals(words)}], regexp_extract({text}, '{'|'.join(words)}'))"


def _lookup(values: dict[str, int], key: str) -> str:
    return f"{list(values.values())}[list_position([{literals(values)}], {key})]"


_COUNTED = rf"regexp_extract(found, '\d+|\b(?:{_COUNT})\b')"
_SPAN_DAYS = f"""floor((coalesce(TRY_CAST({_COUNTED} AS INTEGER), {_lookup(_COUNTS, _COUNTED)})
    + if(contains(found, ' et demi'), 0.5, 0))
    * CASE WHEN contains(found, 'mois') THEN 30 WHEN contains(found, 'trim') THEN 90
           WHEN contains(found, 'sem') THEN 7
           WHEN regexp_matches(found, '[0-9 ]ans?\\b') THEN 365
           WHEN regexp_matches(found, '[0-9 ]h(eures?)?\\b') THEN 1 / 24 ELSE 1 END)"""

_OF_MONTH = "TRY_CAST(regexp_extract(found, '[0-9]+') AS INTEGER)"
_OF_YEAR = f"""coalesce(TRY_CAST(regexp_extract(found, '[/.]([0-9]+)', 1) AS INTEGER), {_position(_MONTHS, "found")})"""
# A month with no day is taken from its middle, or from the part that is named.
_PART = "CASE WHEN contains(found, 'debut') THEN 1 WHEN contains(found, 'fin') THEN 25 ELSE 15 END"
_MONTHS_BACK = f"""CASE WHEN {_OF_YEAR} IS NULL THEN ({_OF_MONTH} > day(day))::INTEGER
    WHEN {_OF_YEAR} = month(day) AND {_OF_MONTH} > day(day) THEN 12
    WHEN {_OF_YEAR} BETWEEN 1 AND 12 THEN (month(day) - {_OF_YEAR} + 12) % 12 END"""
_SINCE_DAYS = f"""CASE
    WHEN {_OF_MONTH} NOT BETWEEN 1 AND 31 THEN NULL
    WHEN {_OF_MONTH} IS NOT NULL OR {_OF_YEAR} IS NOT NULL
    THEN list_max([0, day - (date_trunc('month', day) - to_months({_MONTHS_BACK}))::DATE
                          - coalesce({_OF_MONTH}, {_PART}) + 1])
    ELSE coalesce({_lookup(_DAYS_AGO, "found[8:]")}, (isodow(day) - {_position(_WEEKDAYS, "found")} + 6) % 7 + 1) END"""


def _each(text: str, pattern: str, value: str) -> str:
    return f"list_transform(regexp_extract_all({text}, {literal(pattern)}), lambda found: {value})"


def _without(pattern: str) -> str:
    return f"regexp_replace(plain, {literal(pattern)}, ' _ ', 'g')"


# A date is counted back from the column `day`.
DURATION_DAYS = f"""list_max(list_concat({_each(_without(_LOYALTY), _SPANS, _SPAN_DAYS)},
                                         {_each(_without(_LOYALTY), _SINCE, _SINCE_DAYS)}))::INTEGER"""

_SUM = r"\b(?:\d{1,3}(?:[ .]\d{3})+|\d{1,6})(?:[.,]\d\d?)? ?(?:€(?:\d\d\b)?|euros?\b|eur\b|balles\b)|\b\d{2,4}e\b"
# What a plan costs is not at stake, and "12e jour" is no sum.
_NOT_AT_STAKE = (
    rf"(?:{_SUM}) ?(?:(?:/|par|le|tous les|chaque) ?(?:mois|an)\b|mensuel|(?:une|la) (?:free)?box)"
    rf"|\b(?:forfait|offre|abonnement|abo|box|freebox)(?: \w+)? a (?:{_SUM})|\bforfait (?:{_SUM})"
    rf"|\b(?:payer|je pa[iy]e|on pa[iy]e|payons) (?:{_SUM}) pour"
    r"|\b\d+e (?:jour|fois|semaine|mois|appel|relance|rdv|rendez|etage|arr|message)"
    r"|\b(?:paris|lyon|marseille|le|la) \d+e\b"
)
_DIGITS = r"regexp_replace(regexp_replace(found, '[ .](\d{3})', '\1', 'g'), ',| ?€', '.')"
_EUROS = rf"TRY_CAST(regexp_extract({_DIGITS}, '\d+(\.\d+)?') AS DOUBLE)"
AMOUNT_EUR = f"list_max({_each(_without(_NOT_AT_STAKE), _SUM, _EUROS)})"
