import pytest

from freemind_dagster.classifier.examples import corpus
from freemind_dagster.classifier.store import SHIPPED, ModelStore
from freemind_dagster.classifier.training import train


@pytest.fixture(scope="session")
def invented():
    return corpus()


@pytest.fixture(scope="session")
def small_corpus(invented):
    return invented[::20]


@pytest.fixture(scope="session")
def small_models(invented):
    return [train(invented=invented[start::40]).model for start in range(2)]


@pytest.fixture(scope="session")
def shipped(tmp_path_factory):
    return ModelStore(tmp_path_factory.mktemp("models")).get(SHIPPED).load()
