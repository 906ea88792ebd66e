"""Tables that have no ids, of which one column of text is wanted."""

import pytest

from freemind_dagster.ingest import Row, open_table
from tests.ingest.forms import as_csv, as_jsonl, as_xlsx, cells

TEXTS = ["Plus de fibre, encore", "Message", "12", 'Un "bon" service;\nvraiment', "a|b\tc"]


@pytest.fixture
def rows(tmp_path):
    def rows(content, column="message"):
        (path := tmp_path / "file").write_bytes(content.encode() if isinstance(content, str) else content)
        return list(open_table(path, [column]).rows())

    return rows


@pytest.mark.parametrize("others", [{}, {"Canal": "message"}], ids=["one column", "two columns"])
@pytest.mark.parametrize(
    "save", [as_csv, lambda rows: as_csv(rows, delimiter=";"), as_jsonl, lambda rows: as_xlsx(cells(rows))]
)
def test_every_text_is_read_even_one_that_is_the_name_of_its_column(rows, save, others):
    found = rows(save([{"Message": text, **others} for text in TEXTS]))
    assert [row.values for row in found] == [{"message": text, **others} for text in TEXTS]


def test_a_line_of_a_single_column_is_one_cell_with_no_need_for_quotes(rows):
    found = rows('Avis, en clair\nBon, mais cher\n\n"Super" service\na;b', "avis, en clair")
    assert [(row.line, *row.values.values()) for row in found] == [
        (2, "Bon, mais cher"),
        (4, '"Super" service'),
        (5, "a;b"),
    ]


def test_a_nameless_index_column_is_not_part_of_the_text(rows):
    assert [row.values for row in rows(";message\n0;a, b\n")] == [{"column_1": "0", "message": "a, b"}]


def test_a_repeated_header_is_skipped(rows):
    assert [row.values["message"] for row in rows("message,canal\na,x\ncanal,message\ny,b\n")] == ["a", "b"]


def test_a_bad_row_after_an_unclosed_quote_is_reported_too(rows):
    found = rows('message,canal\n"a,x\nb,x\nc,x,y\nd,x\n')
    assert [(row.line, isinstance(row, Row)) for row in found] == [(2, False), (3, True), (4, False), (5, True)]
