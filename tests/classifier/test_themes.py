import pytest

from freemind_dagster.classifier.features import FAMILIES, FAMILY_BITS, extract
from freemind_dagster.domain.answers import Question


def features(text, family):
    return {bucket for bucket in extract([Question("1", text)]).indices if bucket >> FAMILY_BITS == index(family)}


def index(family):
    return list(FAMILIES).index(family)


@pytest.mark.parametrize("word", ["coupure", "#Panne", "PAAANE", "déconnexions"])
def test_synonyms_and_slips_share_a_theme(word):
    assert features(word, "themes") == features("panne", "themes") != features("girafe", "themes")


@pytest.mark.parametrize(("word", "like"), [("débit", "lenteur"), ("débitée", "facture"), ("panneau", "girafe")])
def test_a_word_is_not_taken_for_one_that_starts_alike(word, like):
    assert features(word, "themes") == features(like, "themes")


def test_a_phrase_is_two_themes_in_order_and_close_together():
    assert features("plus d'internet", "phrases") == features("sans wifi", "phrases") != set()
    assert features("wifi sans", "phrases") != features("sans wifi", "phrases")
    assert features("sans le chat du voisin wifi", "phrases") == set()


def test_a_phrase_never_spans_two_tweets():
    buckets = extract([Question("1", "sans"), Question("2", "wifi")]).indices
    assert index("phrases") not in buckets >> FAMILY_BITS
