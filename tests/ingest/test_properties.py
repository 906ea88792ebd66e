import csv
import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from freemind_dagster.domain.tweet import REPAIRED, Tweet
from tests.ingest.forms import as_csv, as_jsonl, cells, id_at, read_file, text_row, xlsx_parts, zipped
from tests.ingest.fuzzing import fuzz

pytestmark = pytest.mark.slow

DATE_FORMATS = (
    "%Y-%m-%d %H:%M:%S %z",
    "%Y-%m-%dT%H:%M:%S",
    "%a %b %d %H:%M:%S %z %Y",
    "%d/%m/%Y %H:%M:%S",
    "%d.%m.%y %H:%M:%S",
    "%m/%d/%Y %I:%M:%S %p",
)
AWKWARD = ['"', '""', ",", ";", "\t", "\n", "\r", "\r\n", "\\n", " ", "null", "=", "'", "é", "&amp;", "<", "_x000D_"]


@st.composite
def tweets(draw, codec):
    letters = st.characters(codec="utf-8") if codec != "cp1252" else st.sampled_from("abcéèàçœ€’…")
    text = st.lists(st.sampled_from(AWKWARD) | letters, max_size=12).map("".join)
    # The second range is the night on which an hour comes twice.
    seconds = st.integers(1_400_000_000, 1_750_000_000) | st.integers(1_729_987_200, 1_729_994_400)
    found = []
    for second in draw(st.lists(seconds, min_size=1, max_size=5, unique=True)):
        moment = datetime.fromtimestamp(second, UTC)
        tweet_id = id_at(moment.isoformat(), draw(st.integers(0, 2**22 - 1)))
        found.append(
            Tweet(
                id=tweet_id,
                created_at=moment,
                full_text=draw(text),
                screen_name="client",
                name=draw(text) or None,
                in_reply_to=draw(st.sampled_from([None, *(earlier.id for earlier in found)])),
                views_count=draw(st.none() | st.integers(0, 10**12)),
                favorited=draw(st.none() | st.booleans()),
                url=f"https://twitter.com/client/status/{tweet_id}",
                extra={"note": draw(text) or None},
            )
        )
    return found


def xlsx_escaped(text):
    return "".join(f"_x{ord(c):04X}_" if c < " " or c in "_\ufffe\uffff" else c for c in text)


@settings(max_examples=300)
@given(data=st.data())
def test_random_tweets_in_a_random_form_read_back_the_same(tmp_path_factory, data):
    def pick(*choices):
        return data.draw(st.sampled_from(choices))

    container = pick("csv", "csv", "json", "jsonl", "xlsx")
    codec = pick("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252")
    expected = data.draw(tweets(codec))
    date_format, nothing, heading = pick(*DATE_FORMATS), pick("", "null", "NaN"), pick(str, str.upper, " {} ".format)
    write_id = pick(str, "'{}".format, '="{}"'.format, lambda text: text[:15].ljust(len(text), "0"))
    order = data.draw(st.permutations([*sorted(expected[0].model_fields_set - {"extra"}), "note"]))
    rows = []
    for tweet in expected:
        row = {**tweet.model_dump(), **tweet.extra, "id": write_id(tweet.id)}
        row["created_at"] = tweet.created_at.astimezone(ZoneInfo("Europe/Paris")).strftime(date_format)
        row["in_reply_to"] = tweet.in_reply_to and write_id(tweet.in_reply_to)
        if container in ("csv", "xlsx"):
            blanks = {"name": "", "note": ""}
            row = {key: blanks.get(key, nothing) if value is None else str(value) for key, value in row.items()}
        rows.append({key if key == "note" else heading(key): row[key] for key in order})

    if container == "xlsx":
        content = zipped(xlsx_parts("".join(text_row(map(xlsx_escaped, row)) for row in cells(rows))))
    elif container == "csv":
        dialect = pick({"lineterminator": "\r\n"}, *({"lineterminator": e, "quoting": csv.QUOTE_ALL} for e in "\r\n"))
        content = (pick("", "Export\n\n") + as_csv(rows, delimiter=pick(*",;\t"), **dialect)).encode(codec)
    else:
        content = (json.dumps if container == "json" else as_jsonl)(rows, ensure_ascii=pick(True, False)).encode(codec)
    path = tmp_path_factory.getbasetemp() / "round-trip"
    path.write_bytes(content)
    result = read_file(path)
    for found in result.tweets:
        found.extra.pop(REPAIRED, None)
    assert (result.tweets, result.rejected) == (expected, [])


def test_a_damaged_file_is_read_or_refused_and_never_crashes_the_reader(tmp_path):
    outcomes = fuzz(tmp_path / "file", range(1500))
    assert min(outcomes[outcome] for outcome in ("read", "some rows rejected", "refused")) > 100
