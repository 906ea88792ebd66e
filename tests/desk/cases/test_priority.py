import csv
from pathlib import Path

import pytest

from freemind_dagster.domain import flags
from freemind_dagster.domain.days import Window
from freemind_dagster.storage.queries import customers, published_tables
from tests.support.cases import load, said
from tests.support.homes import TestHome

# Written on Wednesday 13 March 2024.
DURATIONS = {
    "plus de fibre depuis 12 jours": 12,
    "Ça fait trois semaines, sans parler des 2 jours de coupure": 21,
    "15j sans internet": 15,
    "depuis plus d’un mois et demi": 45,
    "depuis une dizaine de jours": 10,
    "9ème jour de panne": 9,
    "Neuvième jour de panne": 9,
    "J+34, toujours rien": 34,
    "depuis 72h": 3,
    "depuis 6h ce matin": 0,
    "depuis hier": 1,
    "depuis lundi": 2,
    "depuis mercredi": 7,
    "depuis le 3": 10,
    "depuis le 28": 14,
    "depuis le 1er février": 41,
    "depuis le 20/12": 84,
    "depuis début janvier": 72,
    "depuis bientôt 1 an": 365,
    "depuis le 45/13": None,
    "cliente depuis 8 mois, coupée depuis 4 jours": 4,
    "abonné chez vous depuis 2 ans": None,
    "ma mère a 88 ans sans téléphone": None,
    "rendez-vous dans 3 semaines, 6 mois offerts": None,
}
AMOUNTS = {
    "prélevé de 280€ à tort": 280,
    "une facture de 1 249,90 euros et 20 € de frais": 1249.9,
    "vous me devez 39€99": 39.99,
    "on me réclame 150 balles": 150,
    "facturé 90e pour rien": 90,
    "ma facture de 49,99€/mois": None,
    "facture du forfait à 2€": None,
    "ma console à 500€ rame": None,
    "12e jour et toujours facturé": None,
}
SIGNS = {
    "je vais cramer votre boutique": "violence",
    "je viens vous casser la gueule": "violence",
    "on dirait une vengeance": "violent_words",
    "un câble pend en travers de la route": "hazard",
    "son bracelet d’alerte ne répond plus": "lifeline",
    "ma voisine est très âgée": "vulnerable",
    "nous sommes deux en télétravail": "livelihood",
    "ma ligne a été piratée": "fraud",
    "j'ai saisi la CNIL": "legal_step",
    "je vais porter plainte": "legal",
    "prélevé deux fois": "debt",
    "j'ai résilié hier": "left",
    "je vais résilier": "churn",
    "troisième rendez-vous annulé": "chasing",
    "plus d'internet": "outage",
}
TRIFLES = ("Connexion de merde", "je vais tout casser", "ça me rend malade", "je vais défoncer ma box")
AFTERWARDS = {"bravo, tout remarche": False, "bravo, toujours pas réparé": True, "revenu, puis recoupé": True}
OUTAGE = "panne depuis 3 semaines, des commerçants sans réseau"
ACCOUNTS = {"InfoPannes_FR": OUTAGE, "le_journal_local": OUTAGE, "free_en_panne": OUTAGE, "marc_info": f"ma {OUTAGE}"}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = TestHome(tmp_path_factory.mktemp("priority") / "home")
    texts = [
        *DURATIONS,
        *AMOUNTS,
        *SIGNS,
        *TRIFLES,
        "sans fibre à Rennes depuis 12 jours, 280€ prélevés, ma mère a 88 ans",
    ]
    load(
        home,
        *(said(100 + number, "03-13", f"client{number}", text) for number, text in enumerate(texts)),
        *(
            said(f"{day}{number}", f"03-{day}", by, text)
            for number, (by, text) in enumerate(ACCOUNTS.items(), 10)
            for day in (12, 13)
        ),
        *(said(f"9{n}0", "03-13", f"grave{n}", "la téléalarme est coupée", "08:00") for n in range(len(AFTERWARDS))),
        *(said(f"9{n}1", "03-13", f"grave{n}", text) for n, text in enumerate(AFTERWARDS)),
    )
    return home


@pytest.fixture(scope="module")
def by_text(home):
    return {row["full_text"]: row for row in home.rows("FROM cases c JOIN tweets_enriched e ON e.id = c.tweet_ids[1]")}


def test_durations_are_read_but_not_ages_loyalty_or_the_future(by_text):
    assert {text: by_text[text]["duration_days"] for text in DURATIONS} == DURATIONS


def test_sums_at_stake_are_read_but_not_prices(by_text):
    assert {text: by_text[text]["amount_eur"] for text in AMOUNTS} == AMOUNTS


def test_each_sign_of_harm_outranks_any_rage(by_text):
    assert [text for text, sign in SIGNS.items() if sign not in by_text[text]["signs"]] == []
    assert {by_text[text]["reason"] for text in TRIFLES} <= {"problème signalé", "gêne de confort"}
    assert min(by_text[text]["priority"] for text in SIGNS) > max(by_text[text]["priority"] for text in TRIFLES)


def test_a_deed_outranks_a_threat_and_danger_outranks_all(by_text):
    priority = {text: row["priority"] for text, row in by_text.items()}
    assert priority["j'ai saisi la CNIL"] > priority["je vais porter plainte"]
    assert priority["j'ai résilié hier"] > priority["je vais résilier"]
    assert max(priority, key=priority.get) in ("je vais cramer votre boutique", "je viens vous casser la gueule")
    assert "violence" not in by_text["on dirait une vengeance"]["signs"]


def test_the_reason_gives_the_weightiest_first(by_text):
    case = next(row for text, row in by_text.items() if "Rennes" in text)
    assert case["reason"] == "280 € en jeu ; 12 jours sans service ; personne vulnérable"
    assert (case["priority"], case["urgency"], case["place"]) == (81, "urgente", "Rennes")


def test_a_customer_who_says_that_all_is_well_is_no_longer_urgent(home):
    rows = home.rows("SELECT urgency FROM cases WHERE starts_with(customer, 'grave') ORDER BY customer")
    assert [row["urgency"] == "urgente" for row in rows] == list(AFTERWARDS.values())


def test_press_and_tracking_accounts_are_not_top_customers(home):
    ranked = home.rows("SELECT screen_name FROM cases WHERE contact_days = 2 AND priority > 0 ORDER BY 1")
    assert [row["screen_name"] for row in ranked] == ["free_en_panne", "marc_info"]
    with published_tables.published(home.home) as db:
        returning = customers.persistent(db, Window(), 9, flags.load(home.root)["press"])
    assert [row["screen_name"] for row in returning] == ["free_en_panne", "marc_info"]


@pytest.mark.slow
def test_polite_harm_outranks_a_rude_trifle_in_nine_pairs_of_ten(tmp_path):
    """The pairs are invented and model-written, apart from the rules, which must not be fitted to them."""
    with Path(__file__).with_name("pairs.csv").open(encoding="utf-8", newline="") as file:
        pairs = list(csv.DictReader(file))
    home = TestHome(tmp_path / "home")
    texts = {f"{side}{n}": f"@free {pair[side]}" for n, pair in enumerate(pairs) for side in pair}
    home.load([said(name, "03-13", name, text) for name, text in texts.items()])
    rows = home.rows("SELECT id, priority, score_gravite FROM tweets_enriched LEFT JOIN cases USING (screen_name)")
    won = {}
    for score in ("priority", "score_gravite"):
        given = {row["id"]: -1 if row[score] is None else row[score] for row in rows}
        won[score] = sum(given[f"harm{n}"] > given[f"trifle{n}"] for n in range(len(pairs)))
    print(won, "of", len(pairs))
    assert won["priority"] >= 0.9 * len(pairs)
