"""Which labeller the settings ask for."""

from freemind_dagster.agents.interface import Labeller
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home


def choose_labeller(settings: Settings, home: Home, *, relabel: bool = False) -> Labeller:
    if settings.backend == "local":
        from freemind_dagster.agents.local import LocalLabeller

        return LocalLabeller.load(home.models)
    from freemind_dagster.agents.llm import LlmLabeller

    return LlmLabeller(settings, home.journal, retry_invalid=relabel)
