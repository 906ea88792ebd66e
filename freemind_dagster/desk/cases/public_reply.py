"""What a public reply must not say, and the link that opens it in X."""

import re
from typing import NamedTuple
from urllib.parse import quote, urlencode

from freemind_dagster.domain.flags import fold

MOST_CHARS = 280
_LINK = re.compile(r"https?://\S+")
_LINK_CHARS = 23  # X shortens every link to this


class Fault(NamedTuple):
    english: str
    french: str


EMPTY = Fault("is empty", "est vide")
TOO_LONG = Fault(f"is over {MOST_CHARS} characters", f"dépasse {MOST_CHARS} caractères")
MONEY = Fault("speaks of money for the customer", "parle d’argent pour le client")
DATE = Fault("gives a date or a delay", "donne une date ou un délai")
PERSONAL = Fault("asks for personal data in public", "demande une donnée personnelle en public")
ADDRESS = Fault("holds a link, a handle or a number of its own", "contient un lien, un compte ou un numéro")

# No text can be proved to promise nothing, so these words are refused whatever is said with them.
_MONEY = re.compile(
    r"€|\d ?eur|\d ?%|\b(euros?|rembours\w*|dedommag\w*|indemn\w*|compens\w*|gestes? commercia\w+|un avoir"
    r"|remise de|une remise|reduction|ristourne|offerte?s?|offr(?:ir\w*|ons)|gratuit\w*|(?:re)?credit\w*|dedui\w+"
    r"|deduction|restitu\w+|regularis\w+|virement|sans frais|a nos frais|ne (?:paierez|payerez)"
    r"|(?:pas|plus|rien) (?:factur|prelev|a payer)\w*|annul\w+ (?:\w+ ){0,2}(?:frais|facture)"
    r"|(?:frais|facture|somme|montant|prelevement)s? (?:\w+ ){0,3}annul\w+)\b"
)
_DATE = re.compile(
    r"\b(demain|aujourd'hui|ce (?:soir|matin|midi|week-?end|jour|mois)|cet apres-midi|cette (?:nuit|semaine)|d'ici"
    r"|(?:lun|mar|mercre|jeu|vendre|same)di|dimanche|janvier|fevrier|mars|avril|mai|juin|juillet|aout"
    r"|(?:septem|octo|novem|decem)bre|(?:semaine|mois) prochaine?|prochaine?s? (?:heures|jours|minutes|semaines)"
    r"|dans (?:la|l') ?(?:journee|matinee|soiree|semaine|heure)|fin de (?:la )?(?:journee|semaine|matinee)|fin du mois"
    r"|(?:sous|dans|en|avant|delai d'|delai de) ?(?:les |un delai de |moins de |moins d')?"
    r"(?:\d+|une?|deux|trois|quatre|cinq|six|sept|huit|dix|quinze|trente|quelques)"
    r"(?: a \d+)? ?(?:h|j|min|minutes?|heures?|jours?|semaines?|mois)|sous (?:huitaine|quinzaine)"
    r"|\d+ ?(?:h|heures?|jours?)(?: ?\d\d)?|\d\d?/\d\d?|le \d\d?(?:er)?)\b"
)
_TO_CALL = re.compile(r"\b(?:appel|compos)\w+ le \d+(?: ou le \d+)?")
_PERSONAL = re.compile(
    r"\b(?:(?:votre|vos|ton|ta|tes|son|sa|ses) (?:\w+ )?(?:numeros?|n°|noms?|prenoms?|coordonnees|adresses?"
    r"|identifiants?|references?|e?-?mail|courriel|code|informations personnelles)(?!\w)"
    r"|(?:numero|n°|reference) (?:d'|de |client)|nom et prenom|date de naissance|code postal"
    r"|adresse (?:postale|complete|mail|e-mail))"
)
_SECRET = re.compile(r"\b(?:mot de passe|iban|rib|carte (?:bancaire|bleue)|coordonnees bancaires|piece d'identite)\b")
_PRIVATELY = re.compile(r"\b(?:en prive|messages? prives?|messagerie privee|mp|dm|messenger)\b")
_WARNS = re.compile(
    r"\b(?:ne|n') ?(?:\w+ )?(?:communiqu|partag|donn|publi|indiqu|transmett|demand)\w+ (?:jamais|pas|aucun)"
)
_ADDRESS = re.compile(r"https?://|www\.|@\w|\w\.[a-z]{2,}\b|\d{4}|(?:\d\d[ .]){3}")


def length(text: str) -> int:
    """As X counts: most signs beyond the Latin alphabets count twice."""
    plain = _LINK.sub("x" * _LINK_CHARS, text)
    return sum(1 if sign <= "\u10ff" or "\u2010" <= sign <= "\u201f" else 2 for sign in plain)


def faults(text: str, *, by_model: bool = False) -> list[Fault]:
    """A model may have been led by the tweet to give out an address, which a team is free to do."""
    plain = " ".join(fold(_LINK.sub(" ", text)).split())
    asked = [sentence for sentence in re.split(r"[.!?]", plain) if not _WARNS.search(sentence)]
    found = {
        EMPTY: not text.strip(),
        TOO_LONG: length(text) > MOST_CHARS,
        MONEY: _MONEY.search(plain),
        DATE: _DATE.search(_TO_CALL.sub(" ", plain)),
        PERSONAL: any(_SECRET.search(one) or (_PERSONAL.search(one) and not _PRIVATELY.search(one)) for one in asked),
        ADDRESS: by_model and _ADDRESS.search(text.lower()),
    }
    return [fault for fault, present in found.items() if present]


def link(tweet_id: str, text: str) -> str | None:
    """None for an id that is not one of X's."""
    if not re.fullmatch(r"[0-9]{1,20}", tweet_id):
        return None
    return "https://x.com/intent/tweet?" + urlencode({"in_reply_to": tweet_id, "text": text}, quote_via=quote)
