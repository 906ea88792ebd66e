import duckdb
import pytest

from freemind_dagster.domain import places
from freemind_dagster.storage.warehouse.reading.places import named


def found(texts):
    rows = duckdb.connect().execute(f"SELECT {named('text')} FROM unnest($texts) t(text)", {"texts": texts})
    return [names for (names,) in rows.fetchall()]


def test_places_are_names_and_numbers_but_not_brands_handles_or_ordinary_words():
    expected = {
        "rien en seine-saint-denis": ["Seine-Saint-Denis"],
        "panne à Trifouilly (89)": ["Trifouilly", "Yonne"],
        "rien sur WhatsApp ni à Saint Fargeau": ["Saint Fargeau"],
        "dans le 89, donc dans l'Yonne": ["Yonne"],
        "#HauteSavoie\\nANNECY et l’herault": ["Annecy", "Haute-Savoie", "Hérault"],
        "ici 29200 Plouzané, dans le 2A, en idf": ["Finistère", "Corse", "Île-de-France"],
        "à Nice et dans la Somme": ["Nice", "Somme"],
        "Cher client, une somme de 35000 euros, nice, à Noël": [],
        "@paris_75 @lyon regarde https://exemple.test/rennes": [],
        "Bonjour Ker-sur-Mer (29)": ["Ker-sur-Mer", "Finistère"],
        "idem 93": ["Seine-Saint-Denis"],
        "dans 10 jours": [],
        "coupé à Aix en Provence": ["Aix-en-Provence"],
    }
    assert dict(zip(expected, found(list(expected)), strict=True)) == expected


def test_every_listed_place_is_found_as_french_says_it():
    listed = list(dict.fromkeys(places.gazetteer().places.values()))
    texts = [f"plus rien {'à ' + one.name if one.is_town else one.where} ce soir" for one in listed]
    assert found(texts) == [[one.name] for one in listed]


@pytest.mark.parametrize(
    ("name", "where", "departments"),
    [("Le Havre", "au Havre", {"76"}), ("Alsace", "en Alsace", {"67", "68"}), ("Ys", "à Ys", {"Ys"})],
)
def test_a_place_knows_its_preposition_and_its_departments(name, where, departments):
    assert (places.where(name), places.departments([name])) == (where, departments)
