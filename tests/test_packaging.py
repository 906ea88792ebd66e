import os
import runpy
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from freemind_dagster.domain import bundle
from tests.support.paths import REPOSITORY

pytestmark = pytest.mark.slow

PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
NOBODY = 65534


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


@pytest.fixture
def foreign_clone(tmp_path, monkeypatch):
    """The least that can be built, in a clone that git refuses to read as it is another user's, and its commit."""
    clone = tmp_path / "clone"
    for name in ("freemind_dagster/domain", "data", "prompts"):
        (clone / name).mkdir(parents=True)
    for name in ("pyproject.toml", "README.md", "hatch_build.py", "freemind_dagster/domain/bundle.py"):
        shutil.copy(REPOSITORY / name, clone / name)
    (clone / "freemind_dagster" / "__init__.py").write_text("import a_dependency_that_a_build_lacks")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    git = ["git", "-C", clone, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["commit", "--allow-empty", "--message", "First"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    head = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    if os.geteuid() == 0:
        for path in (clone, *clone.rglob("*")):
            os.chown(path, NOBODY, NOBODY)
    else:  # only root can give a file away
        monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert subprocess.run([*git, "rev-parse", "HEAD"], capture_output=True).returncode != 0
    return clone, head


def test_a_service_knows_the_commit_of_a_clone_that_another_user_owns(foreign_clone):
    clone, head = foreign_clone
    assert runpy.run_path(str(clone / "freemind_dagster/domain/bundle.py"))["commit"]() == head[:7]


def test_a_wheel_built_from_a_clone_that_another_user_owns_holds_its_commit(foreign_clone, tmp_path):
    clone, head = foreign_clone
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, clone]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert wheel.read("freemind_dagster/_bundled/COMMIT").decode() == head


def runtime_requirements():
    extras = [lines for extra, lines in PROJECT["optional-dependencies"].items() if extra != "dev"]
    return [Requirement(line) for lines in (PROJECT["dependencies"], *extras) for line in lines]


def test_every_runtime_dependency_has_a_lower_bound():
    unbounded = [one.name for one in runtime_requirements() if ">=" not in {part.operator for part in one.specifier}]
    assert unbounded == []


def test_every_runtime_dependency_is_pinned_inside_its_bounds():
    pins = {}
    for pin in map(Requirement, (REPOSITORY / "constraints.txt").read_text().splitlines()):
        pins.setdefault(pin.name, []).extend(part.version for part in pin.specifier)
    outside = [
        (one.name, version)
        for one in runtime_requirements()
        for version in pins.get(canonicalize_name(one.name), [None])
        if version is None or version not in one.specifier
    ]
    assert outside == []
