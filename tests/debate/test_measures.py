import pytest
from hypothesis import given
from hypothesis import strategies as st

from freemind_dagster.debate import measures, risk
from freemind_dagster.debate.entries import EXPERTS, Source
from freemind_dagster.debate.experts import citations
from freemind_dagster.domain.labels import LABELS, VALUES, Labels
from freemind_dagster.rules.findings import label_set
from tests.debate.stage import BILL, OUTAGE, USELESS

label_sets = st.fixed_dictionaries({label: st.sampled_from(VALUES[label]) for label in LABELS})
EQUAL = dict.fromkeys(EXPERTS, 1)


@given(st.dictionaries(st.sampled_from(EXPERTS), label_sets, min_size=1), st.lists(st.floats(0.5, 1.5), min_size=3))
def test_any_ballots_elect_labels_that_fit_the_guide_and_that_somebody_gave(ballots, weights):
    elected = measures.elect(ballots, dict(zip(EXPERTS, weights, strict=False)))
    assert elected.sentiment in [ballot["sentiment"] for ballot in ballots.values()]
    assert measures.elect(dict.fromkeys(EXPERTS, label_set(elected)), EQUAL) == elected


def test_a_heavy_voter_outweighs_two_light_ones():
    ballots = dict(zip(EXPERTS, (BILL, BILL, OUTAGE), strict=True))
    assert measures.elect(ballots, EQUAL) == Labels(**BILL)
    assert measures.elect(ballots, dict(zip(EXPERTS, (0.6, 0.6, 1.5), strict=True))) == Labels(**OUTAGE)


def test_a_useless_ballot_has_no_say_on_a_useful_tweet_s_subject():
    assert measures.elect(dict(zip(EXPERTS, (USELESS, BILL, OUTAGE), strict=True)), EQUAL) == Labels(**BILL)


@pytest.mark.parametrize(("matches", "weight"), [([], 1), ([5, 5], 1.5), ([0], 0.5), ([5, 3], 0.5 + (0.8 + 0.5) / 2)])
def test_a_weight_follows_the_record(matches, weight):
    assert measures.weight(matches) == pytest.approx(weight)


@pytest.mark.parametrize(
    ("agreement", "consensuses", "ending"),
    [
        (1, [0.951], "consensus"),
        (1, [0.95], "agreement"),
        (0.8, [1], None),
        (0.2, [0.5, 0.5], None),
        (0.6, [None, None, None], "third_round"),
        (0.6, [0.7, 0.9, 0.9, 0.9], "stalled"),
        (0.6, [0.5, 0.6, 0.7, 0.8, 0.9], "limit"),
    ],
)
def test_thresholds_must_be_passed_not_met(agreement, consensuses, ending):
    assert measures.ending(agreement, consensuses, 5, extra=False) == ending


def test_a_lone_voice_is_not_unanimity():
    assert measures.agreement([BILL]) == 0


SOURCE = "Plus d’internet depuis 15 jours &amp; pas de TV 😡\\nC'est honteux !"


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ("plus d'internet depuis 15 jours & pas de TV", True),
        ("« c'est HONTEUX. »", True),
        ("Plus d’internet […] honteux", True),
        ("😡", True),
        ("😀", False),
        ("honteux … internet", False),
        ("depuis 5 jours", False),
        ("5 jours", False),
        ("plus de TV", False),
    ],
)
def test_a_quotation_must_be_in_its_source_word_for_word(quote, found):
    assert citations.is_in(quote, SOURCE) is found


@given(st.lists(st.text("abcéœ019😡'", min_size=1), min_size=1), st.data())
def test_any_run_of_a_source_s_words_is_found(words, data):
    assert citations.is_in(" ".join(words[data.draw(st.integers(0, len(words) - 1)) :]), " ".join(words))


def test_a_quotation_from_the_wrong_source_or_inside_the_argument_is_checked():
    sources = [Source(ref=ref, kind="tweet", title="", text=text) for ref, text in (("tweet", SOURCE), ("H1", "merci"))]
    claimed = [("H1", "honteux"), ("D9", "honteux"), ("tweet", "honteux"), ("tweet", " … ")]
    argument = "Il écrit « pas de TV 😡 », « je pars chez Orange demain », et un « faux merci »."
    assert [(each.source, each.found) for each in citations.verify(claimed, argument, sources, [])] == [
        ("H1", False),
        ("D9", False),
        ("tweet", True),
        (None, False),
    ]


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("écrivez à jean.test@example.org", ["adresse e-mail"]),
        ("mon numéro : 0639981234", ["numéro de téléphone"]),
        ("le +33 6 39 98 12 34", ["numéro de téléphone"]),
        ("j'habite au 12 rue des Lilas", ["adresse postale"]),
        ("FR76 0000 1111 2222 3333 4444 555", ["coordonnées bancaires"]),
        ("ticket 48213377", ["numéro de client ou de dossier"]),
        ("@free @client_12345678 39,99 € le 04/03/2024, au 3244 https://x.com/a/status/1764547622204343506", []),
    ],
)
def test_personal_data_is_recognised(text, kinds):
    assert risk.personal_data(text) == kinds
