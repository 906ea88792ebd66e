"""One edit of `domain/labels.py` gives a label a new value."""

import os
import shutil
import subprocess
import sys

import pytest

from freemind_dagster.domain.labels import CHOICES, Choice, Gravity, Tone
from tests.support.paths import REPOSITORY

pytestmark = pytest.mark.slow

# At the start or in the middle, where each would shift the values that follow it.
ADDED = {
    "CATEGORIES = (\n": 'Choice("idee", french="Idée", prompt="il propose.", meaning="suggests"),',
    "TYPES = (\n": 'Subject("fraude", french="Escroquerie", colour="#009e73", prompt="hameçonnage.", meaning="scams"),',
    'meaning="annoyed, impatient or disappointed, but measured",\n    ),\n': (
        'Tone("inquiet", french="Inquiet", gravity=Gravity(3, 1, 8), prompt="il a peur.", meaning="afraid"),'
    ),
}


def test_new_values_work_everywhere_after_one_file_is_edited(sample_home, tmp_path):
    copy = tmp_path / "copy"
    for folder in ("freemind_dagster", "data", "prompts", "docs", "tests"):
        shutil.copytree(REPOSITORY / folder, copy / folder)
    shutil.copy(REPOSITORY / "pyproject.toml", copy)
    declarations = copy / "freemind_dagster" / "domain" / "labels.py"
    source = declarations.read_text(encoding="utf-8")
    for place, declaration in ADDED.items():
        assert source.count(place) == 1
        source = source.replace(place, f"{place}    {declaration}\n")
    declarations.write_text(source, encoding="utf-8")

    inside = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", f"--basetemp={tmp_path / 'inside'}", "tests/domain/with_new_values.py"],
        cwd=copy,
        env=os.environ | {"PYTHONPATH": str(copy), "TEST_EARLIER_HOME": str(sample_home.root)},
        capture_output=True,
        text=True,
    )
    assert inside.returncode == 0, inside.stdout + inside.stderr


@pytest.mark.parametrize("label", CHOICES)
def test_no_value_is_declared_twice(label):
    assert len({choice.name for choice in CHOICES[label]}) == len(CHOICES[label])


@pytest.mark.parametrize(
    ("kind", "name", "fields", "cause"),
    [
        (Choice, "l'été", {}, "can't name a value"),
        (Choice, "rare", {"share": 0}, "share above 0"),
        (Tone, "hors_plage", {"gravity": Gravity(5, 6, 8)}, "base inside its range"),
    ],
)
def test_a_wrong_declaration_is_refused(kind, name, fields, cause):
    with pytest.raises(ValueError, match=cause):
        kind(name, french="x", prompt="x", meaning="x", **fields)
