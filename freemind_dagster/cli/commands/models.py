"""`freemind models`"""

from typing import Annotated

import typer

from freemind_dagster.classifier.store import SHIPPED, ModelStore, SavedModel
from freemind_dagster.cli.options import AsJson, with_settings
from freemind_dagster.cli.output import print_json_list, print_table
from freemind_dagster.domain.tweet import DAY_ZONE
from freemind_dagster.evaluation.tables import number
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home

models = typer.Typer(no_args_is_help=True, help="List the built-in labeller's models, or change the one in use.")

_FIGURES_SHOWN = ("categorie_accuracy", "type_probleme_accuracy", "sentiment_kappa")


@models.command("list")
@with_settings()
def list_models(settings: Settings, as_json: AsJson = False) -> None:
    """The shipped model, then those trained in this home, with their cross-validated figures."""
    store = _store(settings)
    current = store.current().name
    rows = [
        (store.get(SHIPPED).name, None, 0, {}),
        *((v.name, v.created_at.astimezone(DAY_ZONE), len(v.tweet_ids), v.figures) for v in store.versions()),
    ]
    if as_json:
        print_json_list(
            {"name": name, "in_use": name == current, "trained_at": at, "tweets": tweets, "figures": figures}
            for name, at, tweets, figures in rows
        )
        return
    print_table(
        ("in use", "name", "trained", "tweets", *_FIGURES_SHOWN),
        [
            (
                "*" * (name == current),
                name,
                f"{at:%Y-%m-%d %H:%M}" if at else SHIPPED,
                f"{tweets:,}",
                *(number(figures.get(figure)) for figure in _FIGURES_SHOWN),
            )
            for name, at, tweets, figures in rows
        ],
    )


@models.command()
@with_settings()
def use(
    settings: Settings, name: Annotated[str, typer.Argument(metavar="NAME", help="As listed, or `shipped`.")]
) -> None:
    """Put a model in use."""
    _announce(_store(settings).use(name))


@models.command()
@with_settings()
def rollback(settings: Settings) -> None:
    """Go back to the model that was in use when the current one was trained."""
    _announce(_store(settings).roll_back())


def _store(settings: Settings) -> ModelStore:
    return ModelStore(Home(settings.home).models)


def _announce(model: SavedModel) -> None:
    print(f"{model.name} is now in use. `freemind run --relabel` applies it to the stored labels.")
