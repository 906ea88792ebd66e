import numpy as np
import pytest
from scipy import sparse

from freemind_dagster.agents.retriever import Retriever


def nearest(rows, query, padding=0):
    table = np.array([[term in row for term in range(10)] for row in rows]).reshape(-1, 10)
    return list(Retriever(sparse.csr_array(table), padding).nearest(np.array(query, int)))


@pytest.mark.parametrize("padding", [0, 5])
def test_a_rare_term_counts_for_more_a_tie_keeps_the_order_and_a_stranger_is_left_out(padding):
    assert nearest([[1], [3], [1], [2]], [0, 1, 2, 9], padding) == [3, 0, 2]


def test_padding_lets_a_longer_row_with_more_in_common_come_first():
    rows, query = [[1], [2, 3, 4, 5, 6, 7]], [1, 2, 3]
    assert (nearest(rows, query), nearest(rows, query, padding=5)) == ([0, 1], [1, 0])


@pytest.mark.parametrize(("rows", "query"), [([], [1]), ([[], []], [1]), ([[1]], [])])
def test_nothing_to_compare_finds_nothing(rows, query):
    assert nearest(rows, query, padding=5) == []
