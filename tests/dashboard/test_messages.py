import ast
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import freemind_dagster
from freemind_dagster.dashboard import messages, uploads
from freemind_dagster.domain.errors import InputError
from freemind_dagster.ingest import ReadOptions

PACKAGE = Path(freemind_dagster.__file__).parent
HEADER = b"id,created_at,full_text,screen_name\n"


def template(node):
    """A string of the source, with {} for what varies."""
    parts = node.values if isinstance(node, ast.JoinedStr) else [node]
    return "".join(str(part.value) if isinstance(part, ast.Constant) else "{}" for part in parts)


def strings(folder):
    nodes = [node for file in folder.rglob("*.py") for node in ast.walk(ast.parse(file.read_text()))]
    parts = {part for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values}
    return [template(node) for node in nodes if isinstance(node, ast.JoinedStr | ast.Constant) and node not in parts]


def test_the_catalogue_knows_no_words_that_the_source_has_lost_and_names_no_flag():
    source = "\n".join(strings(PACKAGE))
    pieces = {piece.strip(" (") for english in messages.catalogue() for piece in english.split("{}")}
    assert [piece for piece in pieces if piece not in source] == []
    for english, words in messages.catalogue().items():
        assert not re.search("--|`", words.format(*["x"] * english.count("{}")))


def test_every_warning_about_some_rows_of_a_file_is_known():
    warnings = [text for text in strings(PACKAGE / "ingest") if re.match(r"Some \S+ \w+ ", text)]
    assert len(warnings) > 15
    assert [text for text in warnings if not messages.translated(text)] == []


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"%PDF-1.7", "C’est un PDF."),
        (b"<html><table>", "page HTML"),
        (b"\x1f\x8b\x08\x00", "gzip est abîmé"),
        (b"PK\x03\x04 broken", "classeur est abîmé"),
        (b'"id,created_at,full_text"\n"1,2024-03-04,a"\n', "une seule cellule"),
        (HEADER + b"1,03/04/2024 10:00,a,b\n", "Ligne 2. La date '03/04/2024 10:00' peut commencer par le jour"),
        (HEADER + b"1,jamais,a,b\n", "Aucune ligne n’est lisible. Ligne 2. La date 'jamais' est illisible."),
    ],
)
def test_a_refusal_of_the_reader_is_said_in_french(content, words):
    with pytest.raises(InputError) as refusal:
        uploads.preview("a.csv", content, ReadOptions())
    assert words in messages.in_french(refusal.value)


def test_a_warning_keeps_its_count_and_its_first_line():
    warning = "Some dates have no time of day: midnight was used (1,200 rows, first at line 7)."
    assert messages.in_french(warning).endswith("minuit est retenu. 1\u202f200 lignes, dès la ligne 7.")


def test_an_unknown_message_keeps_its_cause_and_loses_its_flags():
    said = messages.in_french("Error: The moon is full. Add --wolf, or run `freemind howl`.")
    assert said.startswith("À signaler")
    assert said.endswith(": The moon is full.")


@given(st.lists(st.text() | st.sampled_from(["{0}", *messages.catalogue()])).map(" ".join))
def test_any_text_gives_a_message(text):
    assert messages.in_french(text)
