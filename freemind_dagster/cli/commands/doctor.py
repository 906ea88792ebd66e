"""`freemind doctor`"""

import os
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

import typer

from freemind_dagster.agents.cascade import bound
from freemind_dagster.agents.choice import choose_labeller
from freemind_dagster.agents.llm import LlmLabeller
from freemind_dagster.agents.prompting.prompts import CHARS_PER_TOKEN, CONTEXT_FIELDS
from freemind_dagster.agents.prompting.team import SCORE
from freemind_dagster.backends import x_api
from freemind_dagster.backends.server import Endpoint, ModelServer
from freemind_dagster.backends.usage import Usage
from freemind_dagster.cli.options import FLAGS, with_settings
from freemind_dagster.cli.output import harmless, say
from freemind_dagster.domain.answers import Question
from freemind_dagster.domain.errors import FreeMindError, InputError
from freemind_dagster.domain.labels import FIRST_LABELS
from freemind_dagster.domain.progress import counted
from freemind_dagster.exports import tracking
from freemind_dagster.pipeline.distributed import connecting
from freemind_dagster.pipeline.lifecycle.feed import status as feed_status
from freemind_dagster.pipeline.lifecycle.watching import alerting
from freemind_dagster.settings import Settings, variable
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import imports
from freemind_dagster.storage.journal.database import Journal

Finding = tuple[Literal["ok", "warn"], str, str]

_TRIAL = Question("trial", "@free Plus d'internet depuis trois jours, la box reste bloquée. Quand serai-je dépanné ?")
_TWEET_CHARS = 280
_EXAMPLE_CHARS = 420
_MODELS_SHOWN = 20
_RUN_SIZES = (*range(100, 1000, 100), *range(1000, 10_000, 1000), 10_000, 20_000, 50_000, 100_000)


@with_settings(*FLAGS)
def doctor(
    settings: Settings,
    send_test: Annotated[bool, typer.Option("--send-test", help="Send a test alert to each of notify_urls.")] = False,
    quality: Annotated[bool, typer.Option("--quality", help="Score the model beside the built-in labeller.")] = False,
    sample: Annotated[int, typer.Option(min=10, metavar="N", help="The most tweets that --quality labels.")] = 100,
) -> None:
    """Check the settings, the home and the model server, and label one invented tweet. Changes no label."""
    if quality and settings.backend == "local":
        raise InputError("--quality scores an LLM beside the built-in labeller. Name one with --backend and --model.")
    for status, subject, text in _examine(settings, send_test):
        print(f"{status:<5} {subject + ':':<12} {harmless(text)}", flush=True)
    if quality:
        from freemind_dagster.cli.quality import show_quality

        show_quality(settings, sample)
    else:
        print("Ready for `freemind run`.")


def _examine(settings: Settings, send_test: bool) -> Iterator[Finding]:
    """Raises at the first thing that would stop a run."""
    yield "ok", "Settings", f"back end {settings.backend}"
    yield _home(Home(settings.home))
    yield from _feed(settings)
    yield from _alerts(settings, send_test)
    if settings.mlflow_uri:
        tracking.check_available()
        yield "ok", "MLflow", f"installed; runs will be logged to {settings.mlflow_uri}"
    if settings.dask_address:
        yield from _cluster(settings)
    if settings.backend == "local":
        yield "ok", "Labeller", f"{choose_labeller(settings, Home(settings.home)).name}; it needs no server"
        if settings.model or settings.base_url:
            yield "warn", "Model", "--model and --base-url have no effect without --backend ollama or --backend openai"
        if settings.cascade or settings.examples or settings.blend:
            yield "warn", "Labeller", "--cascade, --examples and --blend have no effect without an LLM"
        return
    # A journal of its own, so that the server is really asked each time.
    with TemporaryDirectory(prefix="freemind-doctor-") as folder:
        # One request at a time, so that a single slot has to read the guide.
        alone, journal = settings.model_copy(update={"concurrency": 1}), Journal(Path(folder, "journal.sqlite"))
        labeller = LlmLabeller(alone, journal, connect=partial(connecting.connect, settings, say))
        yield "ok", "Prompts", f"{labeller.prompt_version}, from {settings.prompts or 'FreeMind'}, {settings.mode} mode"
        yield _room(labeller, settings)
        if settings.cascade:
            yield _cascade(settings.cascade, settings)
        elif settings.cascade_steps:
            yield "warn", "Cascade", "--cascade-steps has no effect without --cascade"
        if not settings.dask_address:  # its workers may reach servers that this machine doesn't
            yield from _servers(labeller)
        yield from _trial(labeller)


def _home(home: Home) -> Finding:
    nearest = next(folder for folder in (home.root, *home.root.parents) if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"{nearest} is not a folder that you can write to. Give another with --home.")
    if not home.exists():
        return "ok", "Home", f"{home.root}, with nothing imported yet"
    home.warehouse.version()  # refuses a damaged file, or a newer release's
    return "ok", "Home", f"{home.root}, imports: {len(imports.active(home.journal))}"


def _feed(settings: Settings) -> Iterator[Finding]:
    """X is asked nothing, since it bills each read."""
    if not (feed := feed_status.of(settings)):
        return
    try:
        x_api.token_of(settings)
        yield "ok", "Feed", f"{settings.x_base_url} is searched for {x_api.query_of(settings)}"
    except InputError as error:
        yield "warn", "Feed", str(error)
    for name, text in feed.facts():
        yield "warn" if name == "Gap" else "ok", name, text
    for problem in feed.problems:
        yield "warn", "Feed", problem


def _alerts(settings: Settings, send_test: bool) -> Iterator[Finding]:
    if not settings.notify_urls:
        if send_test:
            raise InputError(f"--send-test: there is nowhere to send it. Set {variable('notify_urls')}.")
        return
    faults = []
    for name, fault in alerting.check(settings, send_test=send_test):
        if fault:
            faults.append(f"Alerts can't go to {name}. {fault}")
        else:
            yield "ok", "Alerts", f"{name} {'took the test' if send_test else 'is well formed; --send-test tries it'}"
    if faults:
        raise FreeMindError("\n".join(faults))


def _cascade(target: float, settings: Settings) -> Finding:
    fewest = next((tweets for tweets in _RUN_SIZES if bound.sizes(tweets, target)), None)
    if fewest is None:
        return "warn", "Cascade", f"no sample can vouch for {target}, so the LLM will label every tweet"
    if settings.mode == "fused":
        return "warn", "Cascade", "in fused mode it saves little, as it must be sure of all five labels at once"
    return "ok", "Cascade", f"it starts to save in a run of about {fewest:,} new tweets"


def _room(labeller: LlmLabeller, settings: Settings) -> Finding:
    prompt = max(len(agent.header) + len(agent.template) for agent in labeller.team.agents)
    prompt += settings.examples * _EXAMPLE_CHARS
    needed = round((prompt + _TWEET_CHARS + len(CONTEXT_FIELDS) * settings.context_chars) / CHARS_PER_TOKEN)
    text = f"a tweet with all its context takes about {needed:,} of {settings.context_tokens:,} tokens"
    if needed > settings.context_tokens:
        return "warn", "Context", f"{text}, so it would be shortened; raise --context-tokens"
    return "ok", "Context", text


def _cluster(settings: Settings) -> Iterator[Finding]:
    connecting.check_available(settings)
    from freemind_dagster.pipeline.distributed.cluster import Cluster

    with closing(Cluster(settings)) as cluster:
        workers, faults = cluster.workers()
    if faults or not workers:
        raise FreeMindError(faults[0] if faults else cluster.no_worker)
    yield "ok", "Cluster", f"{settings.dask_address} has {counted(len(workers), 'worker')}"
    for address, own in workers.items():
        if own and settings.backend != "local":
            yield "ok", "Worker", f"{address} uses its own {own}"


def _servers(labeller: LlmLabeller) -> Iterator[Finding]:
    """Of several, one that is down doesn't stop a run."""
    endpoints = labeller.endpoint.each()
    for endpoint in endpoints:
        try:
            yield from _models(labeller, endpoint)
        except FreeMindError as error:
            if len(endpoints) == 1:
                raise
            yield "warn", "Server", str(error)


def _models(labeller: LlmLabeller, endpoint: Endpoint) -> Iterator[Finding]:
    with closing(ModelServer(endpoint, Usage())) as server:
        listed = server.models()
        if endpoint.backend == "openai" and server.is_ollama():
            native = f"--backend ollama --base-url {endpoint.url.removesuffix('/v1')}"
            yield "warn", "Server", f"this is Ollama, whose /v1 route cuts a long prompt without a word; use {native}"
    if listed is None:
        yield "warn", "Server", f"{endpoint.url} answers, but gives no list of models"
        return
    shown = ", ".join(listed[:_MODELS_SHOWN]) + (", ..." if len(listed) > _MODELS_SHOWN else "")
    yield "ok", "Server", f"{endpoint.url} has {shown or 'no model'}"
    for model in dict.fromkeys(agent.model for agent in labeller.team.agents):
        # Only a warning: some servers answer with the model that they have, whatever name they are given.
        if model not in listed and f"{model}:latest" not in listed:
            yield "warn", "Model", f"{model} is not in the server's list"


def _trial(labeller: LlmLabeller) -> Iterator[Finding]:
    started = time.monotonic()
    [(_, first)] = labeller.answer([_TRIAL], FIRST_LABELS)
    # As if it were found useful, so that A5 is tried whatever A1 said.
    known = {label: answer.value for label, answer in first.items()}
    known["utile"] = True
    [(_, last)] = labeller.answer([replace(_TRIAL, known=known)], (SCORE,))
    answers, seconds = {**first, **last}, time.monotonic() - started
    for label, answer in answers.items():
        if answer.error:
            said = f" It said: {harmless(answer.raw[:200])}" if answer.raw else ""
            raise FreeMindError(f"{answer.model} gave no valid {label}. {answer.error} Try another --model.{said}")
    models = ", ".join(dict.fromkeys(answer.model for answer in answers.values()))
    given = ", ".join(f"{label}={str(answer.value).lower()}" for label, answer in answers.items())
    yield "ok", "Trial", f"{models} labelled an invented outage in {seconds:.1f} s: {given}"
    if not answers["utile"].value or answers["type_probleme"].value != "panne":
        yield "warn", "Trial", "it should be utile and a panne; use a model of 3B parameters or more that reads French"
    if all(answer.confidence is None for answer in answers.values()):
        yield "warn", "Confidence", "the server gives no log-probabilities, so confidence will be NULL"
