import tomllib

import pytest

from freemind_dagster.classifier import signs
from freemind_dagster.classifier.tokens import Tokens
from freemind_dagster.domain.bundle import DATA


def found(*texts):
    names = signs.shipped().names
    return [{name for name, there in zip(names, row, strict=True) if there} for row in Tokens(texts).signs]


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        ("2h", "time.hours"),
        ("48h", "time.day"),
        ("trois jours", "time.days"),
        ("10j", "harm.week"),
        ("15 jours", "harm.weeks"),
        ("02 semaines", "harm.weeks"),
        ("40 jrs", "harm.month"),
        ("depuis février", "harm.months"),
    ],
)
def test_a_duration_is_read_by_its_length(text, sign):
    assert found(text) == [{sign}]


@pytest.mark.parametrize("text", ["j'en peux plus", "J’EN PEUX PLUUUS", "j en peut plus", "MARRE"])
def test_spelling_does_not_hide_a_sign(text):
    assert "annoyance.fed_up" in found(text)[0]


def test_an_expression_inside_a_longer_one_does_not_count():
    assert found("souci", "aucun souci", "top", "pas top") == [
        {"subject.trouble"},
        {"praise.faultless"},
        {"praise.excellent"},
        {"impatience.disappointed"},
    ]


def test_an_expression_never_spans_two_tweets():
    assert found("trois", "semaines") == [set(), set()]


def test_a_link_holds_no_sign():
    assert found("https://example.org/panne/honte") == [set()]


def test_each_plain_expression_finds_its_own_sign():
    declared = tomllib.loads((DATA / "signs.toml").read_text(encoding="utf-8"))
    del declared["classes"]
    cases = [
        (f"{group}.{name}", " ".join(place.split("|")[0].rstrip("*") for place in expression.split()))
        for group, named in declared.items()
        for name, text in named.items()
        for expression in text.split(",")
        if expression == expression.lower() and not set(expression) & set("<@")
    ]
    results = found(*(text for _, text in cases))
    assert len(cases) > 500
    assert [case for case, result in zip(cases, results, strict=True) if case[0] not in result] == []


def test_an_expression_that_is_too_long_is_refused():
    with pytest.raises(ValueError, match="1 to 5 in an expression"):
        signs.Signs({"classes": {}, "tone": {"long": "un deux trois quatre cinq six"}})


@pytest.mark.parametrize("handle", ["@Arcep", "@dgccrf", "@60millions,"])
def test_a_public_handle_is_a_sign_and_a_private_one_is_not(handle):
    assert found(handle, "@armand_b") == [{"manner.watchdog"}, set()]
