import threading

import pytest

from tests.support.exports import read_export
from tests.support.forgetting import files_holding
from tests.support.homes import TestHome
from tests.support.x_server import DOWN, HALF_A_PAGE, HANG_UP, QUOTA, TOKEN, XServer, rate_limit

pytestmark = pytest.mark.slow

SAME = """SELECT id, created_at, full_text, screen_name, in_reply_to, ctx_before, ctx_after, ctx_refs, utile, categorie,
                 sentiment, type_probleme, score_gravite, checker_status, confidence, first_reply_at, flags
          FROM tweets_enriched ORDER BY id"""


def test_the_real_export_through_faults_and_a_kill_in_mid_page_gives_the_same_tables(real_home, real_data, tmp_path):
    home, sending = TestHome(tmp_path / "fed"), threading.Event()
    with XServer(read_export(real_data / "free_tweet_export.csv")) as x:
        variables = x.variables(x_query="*")

        def kill():
            sending.wait()
            process.kill()
            process.wait()
            return HALF_A_PAGE

        x.faults = {3: DOWN, 6: HANG_UP, 9: rate_limit(2), 12: x.expire_tokens, 15: HALF_A_PAGE, 20: kill, 40: QUOTA}
        outputs = []
        for code in (-9, 1, 0):
            with home.start("fetch", env=variables) as process:
                sending.set()
                outputs.append("".join(process.communicate()))
            assert process.returncode == code, outputs[-1]
    assert "credit at X is spent" in outputs[1]
    assert home.rows(SAME) == real_home.rows(SAME)
    # The feed knows that it has read only a part of the last day, and says so in that day's brief.
    briefs = "SELECT day, subject FROM daily_briefs QUALIFY day < max(day) OVER ()"
    for query in ("SELECT count(*) FROM raw_tweets", "FROM incidents", briefs):
        assert home.rows(f"FROM ({query}) ORDER BY 1") == real_home.rows(f"FROM ({query}) ORDER BY 1")
    assert len(list(home.home.sources.iterdir())) <= 6
    assert (files_holding(home, TOKEN), TOKEN in "".join(outputs)) == ([], False)
