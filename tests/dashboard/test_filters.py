from datetime import date
from unicodedata import normalize

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from freemind_dagster.dashboard.components import charts
from freemind_dagster.storage.queries import current_tables, explorer
from freemind_dagster.storage.queries.coverage import Gap
from freemind_dagster.storage.queries.explorer import Slice
from freemind_dagster.storage.queries.filters import Filters
from tests.support.reviewing import CHAT, DOUBT, FAIL, REPLY, SURE, UNTYPED, WARN


def listing(home, **params):
    with current_tables.read(home.home) as db:
        return explorer.listing(db, Filters.parse(params), "oldest", int(params.get("page", 1)))


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ({"from": "2024-03-02", "to": "2024-03-03"}, [WARN, DOUBT]),
        ({"last_days": "2"}, [SURE, REPLY, CHAT]),
        ({"author": "@client_a"}, [FAIL]),
        ({"author_kind": "operator,incident"}, [REPLY]),
        ({"utile": "false", "categorie": "retour_client", "sentiment": "neutre"}, [REPLY, CHAT]),
        ({"type_probleme": "facturation,autre", "min_gravite": "1"}, [WARN, UNTYPED]),
        ({"max_gravite": "0"}, [REPLY, CHAT]),
        ({"checker_status": "fail"}, [FAIL]),
        ({"search": "Réseau"}, [FAIL, DOUBT]),
        ({"search": "coupe reseau"}, [FAIL]),
        ({"search": '"coupé & personne"'}, [FAIL]),
        ({"search": '"reseau on attend l\'equipe"'}, [DOUBT]),
        ({"search": "non"}, []),
        ({"search": "%"}, [WARN]),
        ({"search": ".*"}, []),
        ({"search": "' OR 1=1 --"}, []),
        ({"search": SURE}, [SURE]),
    ],
)
def test_each_filter_selects_its_tweets_and_survives_the_url(queue_home, params, expected):
    assert [row["id"] for row in listing(queue_home, **params).rows] == expected
    assert Filters.parse(Filters.parse(params).params()).where()[0] == Filters.parse(params).where()[0]


def finds(search, text, author="Client_A"):
    condition, values = Filters(search=search).where()
    tweet = "SELECT $text AS full_text, '42' AS id, $screen_name AS screen_name, NULL::JSON AS extra"
    values |= {"text": text, "screen_name": author}
    return duckdb.connect().execute(f"SELECT {condition} FROM ({tweet})", values).fetchone()[0]


@pytest.mark.parametrize(
    ("search", "text", "found"),
    [
        ("@client_a", "bonjour", True),
        ("CLIENT_A", "bonjour", True),
        ("@client fibre", "la fibre", True),
        ("client", "bonjour", False),
        ("@client_b", "merci @Client_B", True),
        ("@client_b", "bonjour", False),
        ("https://x.com/client_a/status/42?s=20&t=abc", "bonjour", True),
        ("mobile.twitter.com/i/web/status/42/photo/1", "bonjour", True),
        ("https://x.com/client_a/status/7", "7 jours", False),
        ("https://x.com/autre/status/7", "voir https://twitter.com/autre/status/7", True),
        ("https://x.com/Client_A?lang=fr", "bonjour", True),
        ("https://t.co/aB3", "voir http://t.co/aB3", True),
        ("«\u00a0plus de fibre\u00a0»", "plus de fibre", True),
        ("« plus de fibre »", "de la fibre en plus", False),
        ("“plus de fibre”", "plus de fibre", True),
        ("« fibre", "plus de fibre", True),
        ("l'«offre»", 'l’"offre" du jour', True),
        ('"dit « bientôt » encore"', 'il dit "bientot" encore', True),
        ("«", "il dit « non »", True),
        ("«", "il dit non", False),
        ("cœur", "COEUR", True),
        ("soeur", "ma SŒUR", True),
        ("NŒUD", "le nœud", True),
        ("reseau", normalize("NFD", "réseau"), True),
        ("attends...", "j'attends…", True),
    ],
)
def test_search_takes_what_people_type_and_paste(search, text, found):
    assert finds(search, text) is found


@pytest.mark.slow
@given(st.text(st.characters(exclude_categories=("Cs", "M", "Z", "Cc"), exclude_characters="\\"), min_size=1))
def test_any_word_finds_itself(word):
    assert finds(word[:50], normalize("NFC", word[:50]))


def test_the_figures_count_customers_only_whatever_is_listed(queue_home):
    found = listing(queue_home)
    assert (found.total, found.customers, found.useful, found.warnings, found.fails) == (8, 7, 6, 2, 1)
    assert found.mean_gravity == (5 + 7 + 5 + 5 + 9 + 5) / 6


def test_pages_hold_each_tweet_once_and_a_page_too_far_is_the_last(queue_home, monkeypatch):
    monkeypatch.setattr(explorer, "PAGE_SIZE", 3)
    pages = [[row["id"] for row in listing(queue_home, page=page).rows] for page in ("1", "2", "99")]
    assert pages == [["1", "2", "3"], ["4", "5", "6"], ["7", "8"]]


def test_charts_tell_a_quiet_day_from_one_that_the_export_lacks():
    slices = [Slice(date(2024, 3, day), "panne", 2, 2, 9) for day in (1, 3, 6)]
    time = charts.timeline(slices, [Gap(date(2024, 3, 4), date(2024, 3, 5))])
    outages, shading = charts.volume(slices, time)["series"]
    assert outages["data"] == [2, 0, 2, None, None, 2]
    assert [bar["itemStyle"]["opacity"] for bar in shading["data"]] == [0, 0, 0, 1, 1, 0]
    assert charts.gravity(slices, time)["series"][0]["data"] == [4.5, None, 4.5, None, None, 4.5]
