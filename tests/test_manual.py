"""The manual's snippets, run as they are printed."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.paths import REPOSITORY
from tests.support.snippets import snippets

pytestmark = pytest.mark.slow

DOCS = REPOSITORY / "docs"


@pytest.fixture
def folder(tmp_path):
    """Stands for a clone, with its environment active."""
    (tmp_path / "data").symlink_to(REPOSITORY / "data")
    return tmp_path


def shell(script, folder, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = os.environ | {"PATH": path} | variables
    done = subprocess.run(["bash", "-ec", script], cwd=folder, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def follow(session, folder, **variables):
    """Type the lines that start with `$` in one shell. The others are its output, where `...` stands for any lines."""
    lines = session.splitlines()
    output = shell("\n".join(line[2:] for line in lines if line.startswith("$ ")), folder, **variables)
    shown = (r"(?:.*\n)*?" if line == "..." else re.escape(line) + "\n" for line in lines if not line.startswith("$ "))
    assert re.fullmatch("".join(shown), output), output


def test_the_tutorial_prints_what_it_shows(folder):
    follow("".join(snippets(DOCS / "tutorial.md", "console")), folder)
    assert (folder / "brief.pdf").read_bytes().startswith(b"%PDF")


def test_the_python_page_and_the_readme_hold(folder):
    (readme,) = snippets(REPOSITORY / "README.md", "python")
    code = readme.replace("  # ", " == ").replace("\nlabel(", "\nassert label(")
    (folder / "script.py").write_text("\n".join([*snippets(DOCS / "python.md", "python"), code]))
    assert shell("python script.py", folder) == ""
    assert (folder / "sample-home" / "freemind.duckdb").exists()


def test_the_asset_is_published(folder):
    (folder / "my_assets.py").write_text(snippets(DOCS / "extending.md", "python")[0])
    follow(snippets(DOCS / "extending.md", "console")[0], folder)


def test_a_label_is_added_as_the_page_says(folder):
    (folder / "freemind-home").mkdir()
    (folder / "freemind-home" / "labels.toml").write_text(snippets(DOCS / "own-labels.md", "toml")[0])
    follow(*snippets(DOCS / "own-labels.md", "console"), folder)


def test_the_rule_applies_and_is_proved(folder):
    (folder / "prompts").symlink_to(REPOSITORY / "prompts")
    shutil.copytree(REPOSITORY / "freemind_dagster", folder / "freemind_dagster")
    (folder / "rule.diff").write_text(*snippets(DOCS / "extending.md", "diff"))
    shell("git init --quiet && git apply rule.diff", folder)
    follow(snippets(DOCS / "extending.md", "console")[1], folder, PYTHONPATH=str(folder))


def test_the_back_end_labels(folder):
    script = snippets(DOCS / "extending.md", "python")[1] + "print(result.checker_status)"
    (folder / "back_end.py").write_text(script)
    assert shell("python back_end.py", folder) == "ok\n"
