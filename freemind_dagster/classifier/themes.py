"""Words that mean much the same in a complaint, so that what is learnt from one of them holds for the others.

A theme carries no label: training finds what it is worth. Saved models depend on these very lists, so new
words go in `data/signs.toml`.
"""

import re
from collections.abc import Mapping

# In the spelling of `features`: lower case, no accents, and 0 for any number. A star stands for any ending.
_THEMES = {
    "connection": "internet net connexion connection connextion co cnx wifi wi reseau signal synchro* data 0g adsl",
    "fibre": "fibr* ftth",
    "television": """tv tele television chaine chaines replay* oqee player decodeur telecommande enregistrement* son
        image netflix film programme programmes flux""",
    "box": "box boxe freebox modem routeur boitier repeteur server",
    "offer": "ultra pop delta revolution offre offres forfait* option* formule promo* inclus*",
    "mail": "mail mails email* zimbra webmail messagerie imap smtp",
    "outage": """panne pannes coupe* coupure* incident* hs down rade deco decos deconne* saute* interrup* rupture
        dysfonc* indisponible* inaccessible* crash* plante* plantage* bug* beug* erreur* etape redemarr* reboot*
        clignot* sabot* arrach* casse*""",
    "speed": """debit debits lent lents lente* rame rament ramer lag* ping latence instab* kb kbps mb mbps mbit*
        gb gbps gbit* 0kb* 0ko 0mb* 0mo 0gb* 0go mega megas freez* saccad* pixel* speedtest passante""",
    "repair": "retabl* repare* reparat* resolu* resoudre depann* intervention* ticket* revien* revenu revenue",
    "working": "marche marcher marchent marchait fonctionn* capt*",
    "gaming": "joue jouer jeu jeux game games fortnite valorant fifa ranked ps0 xbox twitch stream* cod warzone",
    "installation": "instal* raccord* branchement activation pose poser eligib* fourreau nacelle",
    "order": """souscri* commande* inscri* signe signer abonner contrat migr* portabilite bascul* nouvel nouveau
        nouvelle""",
    "moving": "demenag* emmenag* logement appart appartement* lotissement adresse",
    "delivery": "livre livree livrer livraison livreur colis chronopost ups expedi* relais sim esim",
    "appointment": "tech techs technicien* installateur* traitant* rdv rendez creneau* lapin*",
    "bill": """factur* prelev* debite* rembours* dedommag* indemni* compensation geste impaye* recouvrement huissier
        frais augment* paiement*""",
    "money": "€ euro euros 0e balles argent prix tarif* paye* paie paies payons payant* cher sous",
    "cancelling": "resili* retract* desabonn* restitu* clotur*",
    "leaving": "quitt* partir pars adieu ciao bye concurren* barre fai operateur",
    "rival": "sfr* orange* bouyg* sosh* @sfr* @orange* @bouyg* @sosh* @redby*",
    "support": """sav conseiller* assistance hotline support joindre joignable* injoignable* rappel* raccroch* proxi*
        interlocuteur* whatsapp messenger""",
    "private message": "dm mp prive",
    "leak": "fuite* pirat* donnees iban cyber* hack* phish* cnil rgpd frauduleu* spam*",
    "duration": "jour jours jr jrs 0j* semaine* mois heure heures 0h 0h0 0min minute*",
    "date": """hier matin soir nuit aujourd midi lundi mardi mercredi jeudi vendredi samedi dimanche janvier fevrier
        mars avril mai juin juillet aout septembre octobre novembre decembre""",
    "since": "depuis dps dep",
    "still": "toujours tjr* tjs encore",
    "negation": "pas plus pu sans aucun aucune rien zero ni jamais",
    "blocked": "impossib* bloqu* refus* echec* echou* incapacite",
    "trouble": "probleme* pb pbs pbm souci soucis galere*",
    "waiting": "attend* attente patient* report* repouss* annul* delai*",
    "likewise": "pareil* idem meme aussi egalement",
    "asking": "comment combien quel quels quelle quelles quand possible savoir question renseignement* peut moyen",
    "why": "pourquoi pk pq normal",
    "question mark": "?*",
    "courtesy": "bonjour bonsoir bjr bsr salut hello slt coucou svp stp cordialement",
    "insult": """merd* putain ptn fdp encul* connard* batard* niqu* ntm foutre chier chien chiens pute* clochard* salop*
        bordel couille* gueule 🖕 🤬""",
    "accusation": "vol voler voleur* escro* arnaq* menteur* plainte justice tribunal avocat",
    "anger": """hont* inadmissible* inacceptable* scandal* lamentable* pire pires catastroph* incompeten* incapable*
        deplorable* minable* fuyez fuir nul nuls nulle nulles pourri* insupportable* 😡 😤""",
    "weariness": "marre ras decu* penible* fatigu* saoul* soule* abus* serieu* blague enfer relou",
    "praise": """bravo super genial top parfait nickel excellent* efficace ravi ravie content contente satisfait*
        👏""",
    "warmth": "sympa cool chouette gentil* agreable 😊 ☺ 👍 😍 ❤",
    "harm": "teletravail* travail* bosse* entreprise agee agees malade handicap* urgen* isole* parents mere pere",
}
_REPEAT = re.compile(r"(.)\1+")


def without_repeats(spelling: str) -> str:
    """Doubled letters are the commonest slip, and stretched ones the commonest emphasis."""
    return _REPEAT.sub(r"\1", spelling)


_NUMBERS = {
    without_repeats(word): number for number, words in enumerate(_THEMES.values(), start=1) for word in words.split()
}


def look_up(word: str, numbers: Mapping[str, int]) -> int:
    """A word's number, or 0. A whole word wins over a beginning, and a long beginning over a short one."""
    number = numbers.get(word, 0)
    while word and not number:
        number, word = numbers.get(word + "*", 0), word[:-1]
    return number


def theme_of(letters: str) -> int:
    return look_up(letters.removeprefix("#"), _NUMBERS)
