"""A file's bytes give the text that was saved, or a refusal."""

import csv
import json
import random

import pytest

from freemind_dagster.domain.errors import InputError
from freemind_dagster.ingest import open_table
from freemind_dagster.ingest.tables.text import read_text
from tests.ingest.forms import EXPECTED, as_csv, tweet
from tests.support.paths import REPOSITORY

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
CODE_PAGES = {"cp1252": "Windows-1252", "mac-roman": "Mac Roman", "cp850": "DOS 850"}


@pytest.mark.parametrize("codec", UNICODE)
@pytest.mark.parametrize("text", ["déjà", "ça", "État", "5 €", "c’est", "CAFÉ…"])
def test_one_accent_is_enough_for_unicode(read, codec, text):
    assert read(as_csv([tweet(full_text=text)]).encode(codec)).column("full_text") == [text]


@pytest.mark.parametrize(
    "text",
    ["déjà", "ça", "Ça", "être", "État", "où", "5 €", "c’est", "voilà", "bon … soit", "“non”", "sœur", "n°1", "CAFÉ !"],
)
def test_one_accent_is_enough_for_windows_1252(read, text):
    assert read(as_csv([tweet(full_text=text)]).encode("cp1252")).column("full_text") == [text]


@pytest.mark.parametrize(("codec", "name"), CODE_PAGES.items())
def test_five_french_tweets_tell_the_code_page_and_the_guess_is_named(read, codec, name):
    with (REPOSITORY / "data" / "training_corpus.csv").open(encoding="utf-8-sig", newline="") as file:
        saved = [row["full_text"].encode(codec, "replace").decode(codec) for row in csv.DictReader(file)]
    french = [text for text in saved if not text.isascii()]
    for seed in range(100):
        texts = random.Random(seed).sample(french, 5)
        result = read(as_csv([tweet(full_text=text) for text in texts]).encode(codec))
        assert result.column("full_text") == texts
        assert f"guessed to be {name}" in result.warnings


@pytest.mark.parametrize("codec", UNICODE)
@pytest.mark.parametrize("text", ["😎a" * 60, "a😎" * 60, "aa😎" * 60, "charset=mac_roman é", "故障" * 60, "\x00é"])
def test_unicode_is_read_whatever_it_holds(read, codec, text):
    content = json.dumps([{"full_text": "", **tweet(full_text=text)}], ensure_ascii=False)
    assert read(content.encode(codec)).column("full_text") == [text]


@pytest.mark.slow
@pytest.mark.parametrize("codec", ["utf-8", "cp1252", "mac-roman"])
@pytest.mark.parametrize("filler", ["a", "é"])
def test_a_file_longer_than_the_sample_is_read_to_its_end(read, codec, filler):
    texts = [f"t{filler}" * 5_000] * 150 + ["déjà 5 €"]
    assert read(as_csv([tweet(full_text=text) for text in texts]).encode(codec)).column("full_text") == texts


@pytest.mark.parametrize(
    ("first", "second", "line"), [("utf-8", "cp1252", 7), ("cp1252", "utf-8", 2), ("utf-8-sig", "mac-roman", 7)]
)
def test_a_file_in_two_encodings_is_refused_at_the_first_line_that_is_not_utf_8(read, first, second, line):
    with pytest.raises(InputError, match=f"^export, line {line}: .*mixes two encodings"):
        read(as_csv(EXPECTED[:3]).encode(first) + as_csv(EXPECTED[3:]).encode(second))


@pytest.mark.slow
@pytest.mark.parametrize(("first", "second", "line"), [("utf-8", "cp1252", 303), ("cp1252", "utf-8", 2)])
def test_a_second_encoding_that_comes_after_the_sample_is_refused_too(read, first, second, line):
    start = as_csv([tweet(full_text="été " * 1_500)] * 300).encode(first)
    with pytest.raises(InputError, match=f"line {line}: .*mixes two encodings"):
        read(start + as_csv([tweet(full_text="déjà vu")]).encode(second))


def test_a_given_encoding_is_used_with_no_guess(read):
    result = read(as_csv([tweet(full_text="voilà")]).encode("cp850"), encoding="cp850")
    assert (result.column("full_text"), result.report.encoding) == (["voilà"], "DOS 850")
    assert "guessed" not in result.warnings


def test_an_unknown_encoding_is_refused(tmp_path):
    (path := tmp_path / "file").write_text("id\n1\n")
    with pytest.raises(InputError, match="'hex' is not an encoding"):
        open_table(path, ["id"], encoding="hex")


@pytest.mark.parametrize("codec", [*UNICODE, "cp1252", "mac-roman"])
@pytest.mark.parametrize("text", ["", "# Règles\r\n\nUn prélèvement en trop se rembourse : 5 €.\n"])
def test_a_document_is_read_whole(tmp_path, codec, text):
    (path := tmp_path / "notes.md").write_bytes(text.encode(codec))
    assert read_text(path) == text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "does not exist"),
        ("été\n".encode() + b"d\xe9j\xe0 vu", "line 2.*two encodings"),
        (b"ab\0cdef", "not text"),
    ],
)
def test_a_document_that_is_not_text_is_refused_with_the_cause(tmp_path, content, cause):
    path = tmp_path / "notes.md"
    if content:
        path.write_bytes(content)
    with pytest.raises(InputError, match=f"notes.md.*{cause}"):
        read_text(path)
