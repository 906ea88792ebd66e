import re
from decimal import Decimal

import pytest

from freemind_dagster.domain.errors import InputError
from tests.ingest.forms import EXPECTED, IDS, sample, tweet


def zeroed(text):
    return text[:15].ljust(len(text), "0")


SPOILINGS = {
    "cut after 15 digits": zeroed,
    "rounded to 15 digits": lambda text: str(round(int(text), -4)),
    "15 digits and an exponent": lambda text: f"{Decimal(zeroed(text)):.14E}",
    "17 digits, as in Excel's XML": lambda text: f"{float(zeroed(text)):.16E}",
    "6 digits and a comma": lambda text: f"{int(text):.5E}".replace(".", ","),
    "a Python float": lambda text: repr(float(text)),
    "a float in full": lambda text: f"{float(text):.1f}",
    "a float with no point": lambda text: f"{float(text):.0f}",
    "a JavaScript number": lambda text: str(int(Decimal(repr(float(text))))),
    "grouped digits": lambda text: f"{int(zeroed(text)):,}".replace(",", " "),
}


def never_called():
    raise AssertionError("earlier ids were asked for")


@pytest.mark.parametrize("form", ["'{}", '="{}"', " {}\t", "{}.0", "{},00"])
def test_a_protected_or_padded_id_is_exact(read, form):
    result = read(sample(id=form.format, user_id=form.format, in_reply_to=form.format), known_ids=never_called)
    assert (result.main, result.report.warnings) == (EXPECTED, [])


@pytest.mark.parametrize("spoiling", SPOILINGS)
def test_spoiled_ids_come_back_from_the_url_and_links_from_the_ids(read, spoiling):
    result = read(sample(id=SPOILINGS[spoiling], in_reply_to=SPOILINGS[spoiling])[::-1])
    assert result.main == EXPECTED[::-1]
    assert "recovered from url (5 rows" in result.warnings
    assert re.search(r"matched to the id that fits[^.]* \(3 rows", result.warnings)


@pytest.mark.parametrize("spoiling", SPOILINGS)
def test_spoiled_links_are_matched_among_whole_ids(read, spoiling):
    assert read(sample(in_reply_to=SPOILINGS[spoiling])).main == EXPECTED


@pytest.mark.parametrize("spoiling", SPOILINGS)
@pytest.mark.parametrize("no_url", [{"without": ["url"]}, {"url": [None] * 5}])
def test_spoiled_ids_with_no_url_are_refused(read, spoiling, no_url):
    with pytest.raises(InputError, match=r"line 2: the id .* spoiled .* no url"):
        read(sample(id=SPOILINGS[spoiling], **no_url))


def test_a_spoiled_id_takes_no_url_of_another_tweet(read):
    rows = sample(id=zeroed)
    rows[1]["url"] = rows[0]["url"]
    result = read(rows)
    assert (result.column("id"), result.rejected[0].line) == ([IDS[0], *IDS[2:]], 3)


def test_a_whole_id_is_kept_whatever_the_url(read):
    assert read(sample(url=[EXPECTED[0]["url"]] * 5)).column("id") == IDS


def test_real_ids_that_end_in_zeros_are_kept(read):
    ids = [zeroed(IDS[0]), *IDS[1:]]
    links = [None, ids[0], zeroed(IDS[3])[:-5] + "90000", ids[1], None]
    users = ["1234567890123450", "1234567890123451", zeroed(IDS[0]), zeroed(IDS[0]), zeroed(IDS[0])]
    result = read(sample(without=["url"], id=ids, in_reply_to=links, user_id=users), known_ids=never_called)
    assert (result.column("id"), result.column("in_reply_to"), result.column("user_id")) == (ids, links, users)


def test_one_round_user_id_among_whole_ids_is_kept(read):
    assert read(sample(user_id=[zeroed(IDS[0])] * 5)).column("user_id") == [zeroed(IDS[0])] * 5


def test_round_ids_that_their_urls_confirm_are_whole(read):
    ids = [str(10**18 + 10**6 * number) for number in range(5)]
    result = read(sample(id=ids, url=[f"https://x.com/a/status/{i}" for i in ids], in_reply_to=[None, *ids[:4]]))
    assert (result.column("id"), result.column("in_reply_to"), result.warnings) == (ids, [None, *ids[:4]], "")


def test_real_ids_whose_counter_is_zero_are_not_taken_for_floats(read):
    ids = [str(int(text) >> 12 << 12) for text in IDS]
    result = read(sample(without=["url"], id=ids, in_reply_to=ids[::-1]), known_ids=never_called)
    assert (result.column("id"), result.column("in_reply_to")) == (ids, ids[::-1])


def test_a_match_on_few_digits_is_said_to_be_doubtful(read):
    assert "may be another tweet" in read(sample(in_reply_to=SPOILINGS["6 digits and a comma"])).warnings
    assert "may be another tweet" not in read(sample(in_reply_to=zeroed)).warnings


def test_two_tweets_are_never_merged_on_a_round_id(read):
    with pytest.raises(InputError, match="spoiled"):
        read(sample(without=["url"], id=[zeroed(IDS[0]), zeroed(IDS[0]), *IDS[2:]]))


def test_a_spoiled_link_that_several_ids_fit_is_dropped(read):
    result = read(sample(id=lambda text: f"{int(text):.2E}", in_reply_to=lambda text: f"{int(text):.2E}"))
    assert (result.column("id"), result.column("in_reply_to")) == (IDS, [None] * 5)
    assert "no id or several fit: they were dropped (3 rows" in result.warnings


def test_a_spoiled_link_is_matched_among_earlier_imports_too(read):
    rows = sample(in_reply_to=zeroed)[1:2]
    assert read(rows).column("in_reply_to") == [None]
    assert read(rows, known_ids=lambda: [IDS[0], IDS[1], "9" * 25]).column("in_reply_to") == [IDS[0]]
    assert read(rows, known_ids=lambda: [IDS[0], str(int(IDS[0]) + 1)]).column("in_reply_to") == [None]


def test_a_spoiled_link_never_names_its_own_tweet(read):
    assert read([tweet(id=IDS[0], in_reply_to="1.76E+18")]).column("in_reply_to") == [None]


def test_a_spoiled_user_id_is_dropped_and_a_short_one_kept(read):
    result = read(sample(id=zeroed, user_id=["1,87332E+18", zeroed(IDS[0]), "58920430", "5.892043E7", "1000"]))
    assert result.column("user_id") == [None, None, "58920430", "58920430", "1000"]
    assert "user_id values were spoiled" in result.warnings


def test_a_link_may_be_an_address_and_anything_else_is_dropped_with_a_warning(read):
    result = read([tweet(in_reply_to=EXPECTED[0]["url"], quoted_status="oui")])
    assert (result.tweets[0].in_reply_to, result.tweets[0].quoted_status) == (IDS[0], None)
    assert "quoted_status values are not ids" in result.warnings


def test_an_older_id_of_18_digits_that_javascript_rounded_is_recovered(read):
    whole = "912345678901234567"
    rounded = SPOILINGS["a JavaScript number"](whole)
    assert read([tweet(id=rounded, url=f"https://x.com/a/status/{whole}")]).column("id") == [whole] != [rounded]
