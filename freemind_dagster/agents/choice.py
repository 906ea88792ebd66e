"""Which labeller the settings ask for."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from freemind_dagster.agents.interface import Labeller
from freemind_dagster.classifier.store import ModelStore, SavedModel
from freemind_dagster.domain.progress import Say
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal.database import Journal

if TYPE_CHECKING:
    from freemind_dagster.backends.server import Endpoint, Server
    from freemind_dagster.backends.usage import Usage


def choose_labeller(
    settings: Settings,
    home: Home,
    *,
    relabel: bool = False,
    connect: "Callable[[Endpoint, Usage], Server] | None" = None,
    journal: Journal | None = None,
    say: Say | None = None,
    built_in: SavedModel | None = None,
) -> Labeller:
    """An LLM's answers are kept in `journal`: the home's, unless another is given. Only a run gives `say`."""
    built_in = built_in or ModelStore(home.models).current()
    if settings.backend == "local":
        from freemind_dagster.agents.local import LocalLabeller

        return LocalLabeller(built_in)
    from freemind_dagster.agents.llm import LlmLabeller
    from freemind_dagster.agents.teaching import reviewed

    journal = journal or home.journal
    llm = LlmLabeller(
        settings,
        journal,
        relabel,
        lambda: reviewed(home, settings.accounts) if home.exists() else (),
        connect,
        built_in,
        say,
    )
    if settings.cascade is None:
        return llm
    from freemind_dagster.agents.cascade.labeller import CascadeLabeller

    return CascadeLabeller(llm, built_in, settings.cascade, journal)
