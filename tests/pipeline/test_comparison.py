import json

import pytest

from freemind_dagster.domain.labels import Labels
from freemind_dagster.review import decisions
from freemind_dagster.storage.files import sha256
from tests.support.model_server import LABELS, ScriptedServer

CANAL = """
[labels.canal]
question = "Par où ?"
default = "aucun"
by = "{by}"
values.boutique = {{ means = "en magasin", examples = ["En boutique on m'a dit d'appeler"] }}
values.aucun = {{ means = "il ne le dit pas", examples = ["Plus de fibre"] }}
"""


def compared(home, *flags):
    found = json.loads(home.cli("compare", "--json", *flags).out)
    return found, {one["label"]: one for one in found["labels"]}


def state(home):
    return [sha256(file) for file in (home.home.published, home.home.warehouse.path, *home.home.models.rglob("*.npz"))]


def test_the_same_settings_change_nothing(sample_home):
    found, _ = compared(sample_home, "--sample", 1000)
    assert found["tweets"] == sample_home.value("SELECT count(*) FROM tweets_enriched WHERE author_kind = 'customer'")
    assert found["changes"] == []
    assert "nothing says which side" in sample_home.cli("compare", "--sample", 5).out


def test_bad_input_is_refused(thread_home, tmp_path):
    (file := tmp_path / "try.toml").write_text("[labels.canal]\nquestion = 3")
    assert "try.toml, line 2" in thread_home.cli("compare", "--labels", file, code=2).err
    assert "can't be read" in thread_home.cli("compare", "--labels", tmp_path / "none.toml", code=2).err
    thread_home.cli("compare", "--sample", 0, code=2)


def test_an_empty_home_has_nothing_to_compare(home):
    assert "freemind run" in home.cli("compare", code=2).err
    assert not home.root.exists()


def test_a_labels_file_is_tried_and_left_out_of_the_home(thread_home, tmp_path):
    (file := tmp_path / "try.toml").write_text(CANAL.format(by="local"))
    before = state(thread_home)
    found, _ = compared(thread_home, "--labels", file)
    assert {(one["label"], one["now"]) for one in found["changes"]} == {("canal", None)}
    assert state(thread_home) == before


def test_a_renaming_is_no_change_and_no_side_recites_a_review(thread_home, tmp_path):
    (thread_home.root / "labels.toml").write_text(CANAL.format(by="local"))
    thread_home.load()
    decided = {"101": Labels.model_validate(LABELS)}
    decisions.decide(thread_home.home.journal, decided, reviewer="Ada", seen=0, declared={"canal": "boutique"})
    thread_home.load()
    renamed = CANAL.format(by="local").replace("values.boutique = {", 'values.magasin = { was = "boutique",')
    (file := tmp_path / "try.toml").write_text(renamed)
    before = state(thread_home)
    _, labels = compared(thread_home, "--labels", file, "--sample", 1)
    assert list(labels["canal"].values()) == ["canal", 0, 1, 0, 0]
    assert state(thread_home) == before


@pytest.mark.slow
def test_a_model_is_judged_by_the_reviews_and_paid_once(thread_home, tmp_path):
    theirs = {"type_probleme": "facturation", "canal": "boutique"}
    decided = Labels.model_validate(LABELS | {"type_probleme": "facturation"})
    decisions.decide(thread_home.home.journal, {"101": decided}, reviewer="Ada", seen=0)
    thread_home.load()
    (file := tmp_path / "try.toml").write_text(CANAL.format(by="llm"))
    before = state(thread_home)
    with ScriptedServer(lambda call: theirs) as server:
        flags = (*server.flags(), "--labels", file)
        found, labels = compared(thread_home, *flags, "--sample", 1)
        assert list(labels["type_probleme"].values()) == ["type_probleme", 1, 1, 0, 1]
        [change] = [one for one in found["changes"] if one["label"] == "type_probleme"]
        assert (change["id"], change["now"], change["other"], change["review"]) == (
            "101",
            "panne",
            *["facturation"] * 2,
        )
        assert "6 already paid" in thread_home.cli("compare", *flags).out
        assert (len(server.calls), state(thread_home)) == (3 * 6, before)
        file.replace(thread_home.root / "labels.toml")
        thread_home.load(relabel=True, **server.settings())
        assert compared(thread_home, *server.flags())[0]["changes"] == []
        assert len(server.calls) == 3 * 6
    assert thread_home.tweets()["103"]["canal"] == "boutique"
