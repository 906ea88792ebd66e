import pytest

from freemind_dagster.review import decisions
from tests.support.reviewing import BILLING, DOUBT, WARN

pytestmark = pytest.mark.slow


def test_a_decision_undone_before_its_publication_leaves_no_day_waiting(queue_home):
    journal = queue_home.home.journal
    for tweet_id in (WARN, DOUBT):
        decisions.decide(journal, {tweet_id: BILLING}, reviewer="Alice", seen=0)
    decisions.undo(journal, "Alice", decisions.undoable(journal, "Alice"))
    queue_home.cli("review", "publish")
    assert queue_home.changed_days() == []
    assert [row["id"] for row in queue_home.rows("FROM reviews ORDER BY review_id")] == [WARN, DOUBT, DOUBT]
    assert "Every decision is published" in queue_home.cli("review", "publish").out
