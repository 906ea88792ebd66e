import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import freemind_dagster
from freemind_dagster.agents.prompting.prompts import BUILT_IN, load_prompts
from freemind_dagster.agents.prompting.team import Team
from freemind_dagster.domain.errors import InputError
from freemind_dagster.pipeline.lifecycle.intake import audience
from freemind_dagster.settings import Settings, load_settings
from tests.support.exports import read_export, tweet, write_export
from tests.support.homes import TestHome
from tests.support.paths import SAMPLE

SFR = {
    "brand": "SFR",
    "competitors": "Free,Orange,Bouygues,Sosh",
    "operator_accounts": "SFRbox,SFR,GroupeIliad,SFRFoot,OQEEbySFR",
    "incident_accounts": "SFR_1337",
}


@pytest.mark.parametrize(
    ("settings", "text", "as_free"),
    [
        ({"brand": "SFR"}, "@SFR_SAV ma SFRbox, #MerciSFR", "@free_SAV ma freebox, #Mercifree"),
        (
            {"brand": "SFR"},
            "ça freeze, vive Free et sa Freebox @freemobile",
            "ça freeze, vive sfr et sa sfrbox @sfrmobile",
        ),
        ({"brand": "RED"}, "@REDbySFR @fred RED redémarre vendredi", "@freebySFR @fred free redémarre vendredi"),
        ({"brand": "Bouygues Telecom, Bbox"}, "@bouyguestelecom BOUYGUES ma bbox", "@free FREE ma free"),
        ({"brand": "Orange", "operator_accounts": "Aide_24"}, "@aide_24 @aide_240", "@free @aide_240"),
        ({"competitors": "La Poste Mobile"}, "@free je pars à la poste mobile", "@free je pars à sfr"),
    ],
)
def test_names_count_inside_handles_and_products_but_not_inside_other_words(settings, text, as_free):
    assert Settings(**settings).branding.as_free(text) == as_free


@given(st.text())
def test_free_changes_no_text(text):
    brand = Settings(brand="Free", operator_accounts="Autre").branding
    assert (brand.key, brand.as_free(text), brand.named(text), brand.reworded(text)) == ("", text, text, text)


@pytest.mark.parametrize("name", ["", " , ", "x", "12", 'a"b', "{{full_text}}"])
def test_what_is_no_name_is_refused(name):
    with pytest.raises(InputError, match=r"--brand: .*SFR"):
        load_settings(brand=name)


def test_the_built_in_prompts_name_the_brand_and_a_users_own_stay(tmp_path):
    free, sfr = (Team(Settings(model="m", **settings)).agents[0] for settings in ({}, SFR))
    assert "Free" in free.header
    assert (sfr.header, sfr.template) == (re.sub(r"[Ff]ree\w*", "SFR", free.header), free.template)
    (own := tmp_path / "own.json").write_bytes(BUILT_IN.read_bytes())
    assert load_prompts(own, Settings(**SFR).branding).system == free.header


def swap(text):
    return re.sub("(?i)(free)|sfr", lambda found: "SFR" if found[1] else "Free", text)


def swapped(export, folder):
    rows = [row | {name: swap(row[name]) for name in ("full_text", "screen_name")} for row in read_export(export)]
    return write_export(folder / "swapped.csv", rows)


def agreement(one, other):
    ours, theirs = one.tweets(), other.tweets()
    labels = ("utile", "categorie", "type_probleme", "motif")
    customers = [id for id, row in ours.items() if row["author_kind"] == "customer"]
    return sum(all(ours[id][label] == theirs[id][label] for label in labels) for id in customers) / len(customers)


def test_setting_the_brand_after_a_run_labels_again_as_for_free(sample_home, tmp_path):
    other = TestHome(tmp_path / "sfr")
    other.load(swapped(SAMPLE, tmp_path), **SFR | {"brand": "Free"})
    assert agreement(sample_home, other) < 0.97
    other.load(**SFR)
    assert agreement(sample_home, other) >= 0.97


@pytest.mark.slow
def test_the_real_export_gets_the_same_labels_with_free_and_sfr_swapped(real_home, real_data, tmp_path):
    other = TestHome(tmp_path / "sfr")
    other.load(swapped(real_data / "free_tweet_export.csv", tmp_path), **SFR)
    print(share := agreement(real_home, other))
    assert share >= 0.97


def test_a_lone_text_is_read_for_the_brand(tmp_path):
    free = freemind_dagster.label("@free merci, la Freebox marche", home=tmp_path)
    sfr = freemind_dagster.label("@SFR merci, la SFRbox marche", home=tmp_path, **SFR)
    assert (sfr.utile, sfr.confidence, sfr.motif_confidence) == (free.utile, free.confidence, free.motif_confidence)


def test_leaving_is_going_to_a_competitor_of_the_brand(home):
    texts = ["je passe chez SFR", "je passe chez Free", "je passe chez Youprice", "je quitte SFR"]
    rows = [tweet(n + 1, f"@SFR {text}", by=f"c{n}") for n, text in enumerate(texts)]
    home.load(rows, brand="SFR", competitors="Youprice")
    assert ["churn" in row["flags"] for _, row in sorted(home.tweets().items())] == [False, True, True, True]


@pytest.mark.parametrize(
    ("text", "settings", "warned"),
    [
        ("@free je n'ai plus de fibre", {}, []),
        ("@SFR_SAV je n'ai plus de fibre", {"brand": "SFR"}, []),
        ("@SFR_SAV je n'ai plus de fibre", {}, ["name Free"]),
        ("@free je n'ai plus de fibre", {"brand": "SFR"}, ["name SFR"]),
        ("@free my internet is down again", {}, ["in French"]),
        ("@free no tengo internet desde la mañana", {}, ["in French"]),
    ],
)
def test_tweets_for_another_brand_or_in_another_language_get_a_warning(text, settings, warned):
    brand = Settings(**settings).branding
    said = list(audience.warnings([text] * 50, brand))
    assert len(said) == len(warned)
    assert all(words in warning for words, warning in zip(warned, said, strict=True))
    assert list(audience.warnings([text] * 5, brand)) == []


@pytest.mark.slow
def test_a_run_warns_of_an_import_that_does_not_name_the_brand(home, tmp_path):
    said = home.cli("run", swapped(SAMPLE, tmp_path), "--operator-accounts", SFR["operator_accounts"]).err
    assert "of these tweets name Free" in said
    assert "in French" not in said
