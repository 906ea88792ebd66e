import os
import subprocess
import sys
import zipfile

import pytest

from freemind_dagster.domain import bundle
from tests.support.paths import REPOSITORY


def test_a_wheel_built_from_the_sdist_runs_its_own_sample_outside_the_checkout(home, tmp_path):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, REPOSITORY]
    subprocess.run(build, check=True, capture_output=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    bundled = site / "freemind_dagster" / "_bundled"
    assert (bundled / "prompts" / "freemind_prompts.json").exists()
    assert (bundled / "COMMIT").read_text()[:7].ljust(7, "0") == bundle.commit()
    (bundled / "COMMIT").write_text("abcdef0123")  # so that the run shows which copy it came from
    run = home.start("run", bundled / "data" / "sample_tweets.csv", cwd=tmp_path, env={"PYTHONPATH": str(site)})
    _, err = run.communicate(timeout=600)
    assert run.returncode == 0, err
    assert home.rows("SELECT run_id[-8:] AS sha, count(*) AS n FROM tweets_enriched GROUP BY ALL") == [
        {"sha": "-abcdef0", "n": 324}
    ]


@pytest.mark.skipif(not (REPOSITORY / ".git").exists(), reason="not a clone")
def test_a_service_knows_the_commit_of_a_clone_that_another_user_owns(monkeypatch):
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=REPOSITORY, text=True)
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    assert bundle.commit.__wrapped__() == head[:7]
