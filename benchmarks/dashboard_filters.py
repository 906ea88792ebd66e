"""How long the explorer takes to answer a change of filter, on the sample's tweets repeated to a million.

    python benchmarks/dashboard_filters.py [TWEETS]

Each figure is the median of five runs of the whole page in Streamlit's test runner: connecting, laying unpublished
decisions over the tables, the queries, and building the page, but not a browser's drawing. Exits 1 if one is over 1 s.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from streamlit.testing.v1 import AppTest

from freemind_dagster.domain import bundle
from freemind_dagster.domain.labels import OPERATOR_REPLY, Labels
from freemind_dagster.pipeline.lifecycle import operations
from freemind_dagster.pipeline.lifecycle.engine import Engine
from freemind_dagster.review import decisions
from freemind_dagster.settings import load_settings
from freemind_dagster.storage.home import Home

LIMIT_SECONDS = 1
DAYS = 730
UNPUBLISHED_DECISIONS = 200
FILTERS = {
    "none": {},
    "type": {"type_probleme": "panne"},
    "five labels": {
        "utile": "true",
        "categorie": "probleme",
        "sentiment": "negatif,tres_negatif",
        "min_gravite": "5",
        "checker_status": "ok",
    },
    "last 30 days": {"last_days": "30"},
    "author": {"author": "client_4242"},
    "common word": {"search": "free"},
    "two words": {"search": "reseau depuis"},
    "absent word": {"search": "introuvable"},
    "gravest, page 100": {"order": "gravity", "page": "100"},
}


def fill(root: Path, tweets: int) -> Home:
    """The sample goes through the pipeline, then SQL repeats its rows with new ids, dates, authors and endings."""
    home = Home(root)
    operations.run(load_settings(home=root), Engine(), lambda _: None, [bundle.DATA / "sample_tweets.csv"])
    moment = f"TIMESTAMPTZ '2024-01-01' + to_seconds(n * {DAYS * 86_400 / tweets})"
    copy = f"(1800000000000000000 + n * 7919)::VARCHAR AS id, ({moment})::DATE AS day"
    texts = f"""{moment} AS created_at, full_text || ' https://t.co/' || left(md5(n::VARCHAR), 10) AS full_text,
                if(author_kind = 'customer', 'client_' || hash(n) % 200000, screen_name) AS screen_name"""
    with home.warehouse.write() as db:
        db.execute("SET memory_limit = '4GB'")
        for table, columns in (("tweets_enriched", f"{copy}, {texts}"), ("checked_labels", copy)):
            db.execute(
                f"""CREATE OR REPLACE TABLE {table} AS
                    WITH sample AS (SELECT *, row_number() OVER (ORDER BY id) - 1 AS place FROM {table})
                    SELECT sample.* EXCLUDE (place) REPLACE ({columns}) FROM range({tweets}) numbers(n)
                    JOIN sample ON place = n % {db.value(f"SELECT count(*) FROM {table}")} ORDER BY n"""
            )
        db.execute("DELETE FROM daily_stats; INSERT INTO daily_stats (day) SELECT DISTINCT day FROM checked_labels")
        ids = db.column(f"SELECT id FROM checked_labels USING SAMPLE {UNPUBLISHED_DECISIONS} ROWS (reservoir, 1)")
    decisions.decide(home.journal, dict.fromkeys(ids, Labels(**OPERATOR_REPLY)), reviewer="benchmark", seen=0)
    return home


def measure(home: Home) -> float:
    os.environ["FREEMIND_HOME"] = str(home.root)
    script = "from freemind_dagster.dashboard.pages import explore\nexplore.render()"
    app = AppTest.from_string(script, default_timeout=120).run()
    medians = []
    print(f"{'filter':<20}{'seconds':>8}{'CPU':>8}  found")
    for name, params in FILTERS.items():
        walls, cpus = [], []
        for _ in range(5):
            app.query_params = dict(params)
            wall, cpu = time.perf_counter(), time.process_time()
            app.run()
            walls.append(time.perf_counter() - wall)
            cpus.append(time.process_time() - cpu)
            assert not app.exception, app.exception
        medians.append(statistics.median(walls))
        found = app.subheader[0].value if app.subheader else "nothing"
        print(f"{name:<20}{medians[-1]:>8.2f}{statistics.median(cpus):>8.2f}  {found}")
    return max(medians)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        slowest = measure(fill(Path(folder, "home"), int(sys.argv[1]) if sys.argv[1:] else 1_000_000))
    sys.exit(slowest > LIMIT_SECONDS)
