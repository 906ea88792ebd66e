"""What the solver and the debates read about a tweet."""

from freemind_dagster.domain.labels import LABELS
from freemind_dagster.storage.rows import Row
from freemind_dagster.storage.warehouse.connection import Db
from freemind_dagster.storage.warehouse.tables import LABEL_TABLES

AUTHORS = ("parent_author", "retweeted_author", "ref_authors", "ref_texts")


def find(db: Db, tweet_id: str) -> Row | None:
    """Its enriched row, with `AUTHORS`, and each agent's `<label>_answer` and `<label>_probabilities`."""
    parts = {
        "tweets_enriched": "*",
        "tweet_context": ", ".join(AUTHORS),
        **{
            LABEL_TABLES[label].name: f"{label} AS {label}_answer, probabilities AS {label}_probabilities"
            for label in LABELS
        },
    }
    tables = ", ".join(f"(SELECT {columns} FROM {table} WHERE id = $id)" for table, columns in parts.items())
    return next(iter(db.rows(f"FROM {tables}", id=tweet_id)), None)
