import json
import re
import runpy
from functools import partial

import pytest

from freemind_dagster.classifier import training
from freemind_dagster.classifier.examples import corpus
from freemind_dagster.cli.main import COMMANDS
from freemind_dagster.domain.rules import Rule
from tests.support.paths import REPOSITORY
from tests.support.snippets import snippets

DOCS = REPOSITORY / "docs"
GENERATED = runpy.run_path(str(DOCS / "generate.py"))["PAGES"]
README = REPOSITORY / "README.md"


@pytest.mark.parametrize("name", GENERATED)
def test_a_generated_page_is_not_stale(name):
    assert (DOCS / name).read_text() == GENERATED[name](), "run `make docs`"


def test_every_example_query_finds_rows_in_the_sample(sample_home):
    assert [query for query in snippets(DOCS / "queries.md", "sql") if not sample_home.rows(query)] == []


@pytest.mark.slow
def test_the_training_snippet_puts_a_new_model_in_use(home, monkeypatch, capsys):
    [snippet] = snippets(DOCS / "labeller.md", "python")
    monkeypatch.setenv("FREEMIND_HOME", str(home.root))
    # The real training, on a corpus small enough to take a second.
    monkeypatch.setattr(training, "train", partial(training.train, invented=corpus()[1::12]))
    exec(snippet, {})
    [in_use] = [model for model in json.loads(home.cli("models", "list", "--json").out) if model["in_use"]]
    assert (in_use["name"], in_use["tweets"]) == (capsys.readouterr().out.strip(), 2)


def test_the_rules_page_has_every_rule_in_order_with_its_flag():
    listed = re.findall(r"^\| `([A-Z_]+)` \|.*\| ?(\w*) \|$", (DOCS / "rules.md").read_text(), re.MULTILINE)
    assert [(name, flag or "ok") for name, flag in listed] == [(rule.name, rule.flag) for rule in Rule]


@pytest.mark.parametrize("page", [README, *sorted(DOCS.glob("*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_names_every_command_and_page():
    readme = README.read_text()
    assert [name for name in COMMANDS if not re.search(rf"`(freemind )?{name}\b", readme)] == []
    assert [page.name for page in DOCS.glob("*.md") if f"docs/{page.name}" not in readme] == []
