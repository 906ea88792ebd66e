import io

import numpy as np
import pytest

from freemind_dagster.agents.local import LocalLabeller
from freemind_dagster.classifier import model as model_module
from freemind_dagster.classifier.store import SHIPPED, ModelStore
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.errors import FreeMindError, InputError


@pytest.fixture
def store(tmp_path):
    return ModelStore(tmp_path / "state" / "models")


def test_a_new_home_uses_the_shipped_model_and_writes_nothing(store):
    assert store.current() == store.get(SHIPPED)
    assert store.versions() == []
    assert store.trained_on(store.current().name) == frozenset()
    assert not store.folder.exists()


@pytest.mark.slow
def test_a_saved_model_labels_only_once_it_is_made_current(store, small_models):
    shipped_name = LocalLabeller.load(store.folder).name
    version = store.save(small_models[0], ["1", "2"], {"sentiment_kappa": 0.7})
    assert LocalLabeller.load(store.folder).name == shipped_name != version.name

    store.use(version.name)
    question = Question("9", "@free plus de réseau")
    [(_, answers)] = LocalLabeller.load(store.folder).answer([question], ["sentiment"])
    assert answers["sentiment"].model == version.name
    expected = small_models[0].predict([question], ["sentiment"])["sentiment"]
    assert answers["sentiment"].confidence == expected.confidences[0]
    assert store.trained_on(version.name) == {"1", "2"}
    assert [version.figures for version in store.versions()] == [{"sentiment_kappa": 0.7}]


def test_rolling_back_walks_down_to_the_shipped_model_and_loses_none(store, small_models):
    names = [store.use(store.save(model, []).name).name for model in small_models]
    assert store.roll_back().name == store.current().name == names[0]
    assert store.roll_back() == store.current() == store.get(SHIPPED)
    with pytest.raises(InputError, match="no earlier one"):
        store.roll_back()
    assert [version.name for version in store.versions()] == names
    assert store.use(names[1]) == store.current()


def test_saving_the_current_weights_again_adds_no_version(store, small_models):
    first = store.save(small_models[0], ["1"], {"sentiment_kappa": float("nan")})
    store.use(first.name)
    assert [store.save(small_models[0], ["1"])] == store.versions() == [first]
    assert store.roll_back() == store.get(SHIPPED)


@pytest.mark.parametrize("name", ["local-00000000", "../models/current", ""])
def test_an_unknown_name_lists_the_choices_and_changes_nothing(store, small_models, name):
    known = store.use(store.save(small_models[0], []).name)
    with pytest.raises(InputError, match=f"shipped, {known.name}"):
        store.use(name)
    assert store.current() == known


def test_a_failed_save_leaves_no_trace(store, small_models, monkeypatch):
    def full_disk(_):
        raise OSError("No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        store.save(small_models[0], [])
    assert list(store.folder.iterdir()) == []


def test_damaged_weights_are_named_and_can_be_rolled_back(store, small_models):
    saved = store.use(store.save(small_models[0], []).name)
    saved.path.write_bytes(saved.path.read_bytes()[:-100])
    with pytest.raises(FreeMindError, match=rf"{saved.name}\.npz.*damaged"):
        list(LocalLabeller.load(store.folder).answer([Question("1", "panne")], ["utile"]))
    assert store.roll_back() == store.get(SHIPPED)


def test_a_missing_current_model_is_not_silently_replaced(store, small_models):
    name = store.use(store.save(small_models[0], []).name).name
    (store.folder / f"{name}.json").unlink()
    with pytest.raises(FreeMindError, match=f"names the model '{name}'"):
        LocalLabeller.load(store.folder)
    assert store.use(SHIPPED) == store.current()


def test_a_damaged_record_is_named(store, small_models):
    name = store.save(small_models[0], []).name
    (store.folder / f"{name}.json").write_text("{")
    with pytest.raises(FreeMindError, match=rf"{name}\.json"):
        store.versions()


def test_a_model_of_another_format_is_refused(store, small_models, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(model_module, "FORMAT", 99)
        name = store.save(small_models[0], []).name
    with pytest.raises(FreeMindError, match=r"format 99.*Train again"):
        store.use(name)
    assert store.current() == store.get(SHIPPED)


def test_a_model_that_gives_a_value_which_is_not_declared_is_refused(small_models):
    with np.load(io.BytesIO(small_models[0].to_bytes())) as file:
        arrays = {**file, "categorie_values": np.array(["probleme", "idee", "retour_client"])}
    np.savez(edited := io.BytesIO(), **arrays)
    with pytest.raises(ValueError, match="gives categorie the value idee"):
        model_module.Model.from_bytes(edited.getvalue())
