"""Settings: flags, then `FREEMIND_*` variables, then the home's `freemind.toml`, then defaults."""

import difflib
import json
import os
import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, SettingsConfigDict

from freemind_dagster.domain.brand import ACCOUNTS, COMPETITORS, NAME, Brand
from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.labels import AGENT, Label
from freemind_dagster.domain.tweet import Accounts, DateOrder, handle_key

PREFIX = "FREEMIND_"
DEFAULT_HOME = Path("freemind-home")
SETTINGS_FILE = "freemind.toml"
# Variables only: a flag shows in the list of processes, and a file gets copied.
SECRETS = ("api_key", "dashboard_password", "x_bearer_token", "notify_urls")

_AZURE_QUERY = r"(api-version=[\w.-]+)?"
_OWN_FIELDS = ("model", "messages", "stream", "format", "response_format")

Handles = Annotated[tuple[str, ...], NoDecode]


class Settings(BaseSettings):
    """Every setting. Flags and the reference in the docs are generated from these fields."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True, hide_input_in_errors=True)

    home: Path = Field(DEFAULT_HOME, description="The folder that holds imports, labels and results.")

    definitions: str | None = Field(
        None, description="Your own Dagster definitions, from `build_defs`, as module:name."
    )

    timezone: str = Field("Europe/Paris", description="The time zone of dates that have no offset.")
    date_order: DateOrder = Field("auto", description="How to read a date such as 03/04/2024.")

    x_bearer_token: SecretStr | None = Field(
        None, exclude=True, repr=False, description="Your X app's token. With it, tweets are fetched from X."
    )
    x_base_url: str = Field("https://api.x.com", description="The address of X's API, without /2.")
    x_query: str | None = Field(None, description="What to search X for, instead of tweets to and from the accounts.")
    x_daily_posts: int = Field(200, ge=0, description="The most posts to read from X in a UTC day. Each one is billed.")

    retention_days: int | None = Field(None, ge=1, description="Erase the tweets that are older than this many days.")
    history_days: int = Field(90, ge=1, description="How many days Dagster's record of a run is kept.")

    brand: str = Field(NAME, description="The brand that the tweets are sent to, then its other names, with commas.")
    competitors: Handles = Field(COMPETITORS, description="The names of its competitors, with commas.")
    operator_accounts: Handles = Field(ACCOUNTS, description="Handles whose replies skip the models.")
    incident_accounts: Handles = Field(("Free_1337",), description="Handles that announce incidents.")
    context_chars: int = Field(800, ge=1, le=1_000_000, description="Where each context field is cut.")
    warn_rate: float = Field(
        0.2, ge=0, le=1, description="The share of a run's tweets above which a warning rule's check fails."
    )

    backend: Literal["local", "ollama", "openai"] = Field("local", description="Who labels the tweets.")
    base_url: str | None = Field(
        None, description="The model server's address, or several with commas. For openai it ends in /v1."
    )
    model: str | None = Field(None, description="The model's name on the server.")
    mode: Literal["agents", "fused"] = Field("agents", description="One request per agent, or one per tweet.")
    concurrency: int = Field(4, ge=1, le=1024, description="How many requests are in flight to each server.")
    api_key: SecretStr | None = Field(None, exclude=True, repr=False, description="The model server's key.")
    agent_models: str | None = Field(
        None, description="In agents mode, other models for some agents, such as A3=mistral:7b,A5=mistral:7b."
    )
    prompts: Path | None = Field(None, description="A prompts file to use instead of the built-in one.")
    context_tokens: int = Field(4096, ge=256, le=10_000_000, description="The model's context size.")
    answer_tokens: int = Field(512, ge=16, le=1_000_000, description="Where an answer, thinking included, is cut.")
    thinking: Literal["auto", "off", "on"] = Field(
        "auto", description="Whether a model may think before it answers. auto turns that off wherever it is safe."
    )
    request_fields: str | None = Field(
        None, description='More fields for every request, as JSON, such as {"keep_alive": "1h"}. null takes one out.'
    )
    timeout: float = Field(300, gt=0, le=86_400, description="Seconds to wait for one answer.")
    patience: float = Field(
        30, ge=0, le=86_400, description="Seconds that the server may stay down before a run stops."
    )
    mlflow_uri: str | None = Field(None, description="An MLflow tracking URI, to log each run there.")
    cascade: float | None = Field(
        None, gt=0, lt=1, description="Let the built-in labeller answer where it agrees this well with the LLM."
    )
    cascade_steps: int = Field(
        0, ge=0, le=1, description="With 1, the cascade counts one step on sentiment or gravity as agreement."
    )
    blend: float | None = Field(
        None, gt=0, lt=1, description="Weigh the LLM's answers with the built-in labeller's. This is the LLM's share."
    )
    dask_address: str | None = Field(None, description="A Dask scheduler whose workers do the labelling.")
    examples: int = Field(0, ge=0, le=20, description="How many similar reviewed tweets an LLM agent is shown.")

    case_days: int = Field(14, ge=1, le=36_500, description="This many days without a tweet end a customer's case.")
    case_lapse_days: int = Field(
        30, ge=1, le=36_500, description="A case that nobody touched lapses this many days before the newest tweet."
    )

    gap_days: int = Field(7, ge=1, description="This many days with no customer tweet are a gap in the export.")
    incident_min_authors: int = Field(5, ge=2, description="The fewest customers in an hour that can be a burst.")
    webhook_url: str | None = Field(None, description="An address to call, once, for each new incident.")
    notify_urls: SecretStr | None = Field(
        None, exclude=True, repr=False, description="Where alerts go: Apprise addresses, with spaces or commas."
    )
    dashboard_url: str = Field("http://127.0.0.1:8501", description="The dashboard's address, for an alert's link.")
    brief_prose: bool = Field(False, description="Have the LLM write a brief's prose, which is then validated.")

    dashboard_password: SecretStr | None = Field(
        None, exclude=True, repr=False, description="Asked by the dashboard; required beyond loopback."
    )
    reviewer: str | None = Field(None, description="The name under which decisions are recorded.")
    doubt_below: float = Field(0.6, ge=0, le=1, description="The confidence under which labels are doubtful.")
    suggestion_match: float = Field(
        0.8, gt=0, le=1, description="How well the latest actions must match a workflow for it to be offered."
    )
    suggestion_seconds: float = Field(10, gt=0, description="How long an offer stays up.")
    suggestion_min_count: int = Field(3, ge=1, description="How often a sequence must recur to be a workflow.")
    suggestion_min_confidence: float = Field(0.3, ge=0, le=1, description="No workflow is offered under this.")

    debate_panel: Path | None = Field(None, description="A TOML file of the experts' and the judge's models.")
    debate_rounds: int = Field(5, ge=1, le=5, description="The most rounds in a debate.")
    debate_budget: int = Field(0, ge=0, description="Requests that a run may spend on debates. 0 turns them off.")
    debate_silence_seconds: float = Field(300, gt=0, description="How long a verdict waits for a person.")

    @field_validator("operator_accounts", "incident_accounts", mode="before")
    @classmethod
    def _split_handles(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        return json.loads(value) if value.lstrip().startswith("[") else value.replace(",", " ").split()

    @field_validator("brand", mode="before")
    @classmethod
    def _brand_names(cls, value: Any) -> str:
        if not (names := _names(value)):
            raise ValueError("give the brand's name, such as SFR")
        return ", ".join(names)

    @field_validator("competitors", mode="before")
    @classmethod
    def _competitor_names(cls, value: Any) -> list[str]:
        return _names(value)

    @field_validator("home", "prompts", "debate_panel")
    @classmethod
    def _absolute(cls, value: Path | None) -> Path | None:
        return value and value.expanduser().resolve()

    @field_validator("agent_models", mode="before")
    @classmethod
    def _agents_and_models(cls, value: Any) -> Any:
        if isinstance(value, dict):  # a table in freemind.toml
            value = ",".join(f"{agent}={model}" for agent, model in value.items())
        if isinstance(value, str):
            _models_by_label(value)
        return value

    @field_validator("request_fields", mode="before")
    @classmethod
    def _json_object(cls, value: Any) -> str | None:
        """In one spelling, as it is part of what an answer is kept under."""
        try:
            fields = json.loads(value) if isinstance(value, str) else value
            text = json.dumps(fields, sort_keys=True, allow_nan=False)
        except (ValueError, TypeError) as error:
            raise ValueError(f'this is not JSON ({error}); give an object such as {{"keep_alive": "1h"}}') from None
        if not isinstance(fields, dict | None):
            raise ValueError('give a JSON object, such as {"keep_alive": "1h"}')
        if own := [name for name in _OWN_FIELDS if name in (fields or ())]:
            raise ValueError(f"FreeMind sets {own[0]} itself, and can't work with another")
        return text if fields else None

    @field_validator("definitions")
    @classmethod
    def _module_and_name(cls, value: str | None) -> str | None:
        module, _, name = (value or "").partition(":")
        if value and (module.endswith(".py") or not all(map(str.isidentifier, (*module.split("."), name)))):
            raise ValueError("give a module and a name in it, such as my_assets:defs for `defs` in my_assets.py")
        return value or None

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, value: str) -> str:
        try:
            ZoneInfo(value)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f"{value!r} is not a time zone; use a name such as Europe/Paris or UTC") from None
        return value

    @field_validator("base_url", "notify_urls", mode="before")
    @classmethod
    def _list_of_urls(cls, value: Any) -> Any:
        if isinstance(value, str) and value.lstrip().startswith("["):
            value = json.loads(value)
        return ",".join(map(str, value)) if isinstance(value, list | tuple) else value

    @field_validator("base_url")
    @classmethod
    def _plain_urls(cls, value: str | None) -> str | None:
        if value is None:
            return None
        urls = split_urls(value)
        for parts in map(urlsplit, urls):
            if parts.scheme not in ("http", "https") or not parts.hostname or "," in parts.netloc:
                raise ValueError("give an address such as http://127.0.0.1:11434, or several with commas")
            # Azure wants its version in the query. Anything else there may be a key.
            if parts.username or parts.password or parts.fragment or not re.fullmatch(_AZURE_QUERY, parts.query):
                raise ValueError(f"the address is stored with each run, so pass the key in {PREFIX}API_KEY")
        return ",".join(dict.fromkeys(url.rstrip("/") for url in urls))

    @field_validator("x_base_url")
    @classmethod
    def _root_of_the_api(cls, value: str) -> str:
        parts = urlsplit(value)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.rstrip("/").endswith("/2"):
            raise ValueError("give an address such as https://api.x.com, without /2")
        if parts.username or parts.password or parts.query or parts.fragment:
            raise ValueError(f"the address is shown in errors, so pass the token in {PREFIX}X_BEARER_TOKEN")
        return value.rstrip("/")

    @field_validator("dask_address")
    @classmethod
    def _scheduler_address(cls, value: str | None) -> str | None:
        if value and not re.fullmatch(r"([a-z]+://)?[^\s/@]+:\d{1,5}/?", value):
            raise ValueError("give a scheduler's address and port, such as tcp://127.0.0.1:8786")
        return value.rstrip("/") if value else None

    @field_validator("notify_urls")
    @classmethod
    def _apprise_addresses(cls, value: SecretStr | None) -> SecretStr | None:
        if not value or not value.get_secret_value().strip():
            return None
        if not all(re.match(r"\w+://", url) for url in split_urls(value.get_secret_value())):
            raise ValueError("give addresses such as slack://TOKEN_A/TOKEN_B/TOKEN_C, with spaces or commas")
        return value

    @field_validator("dashboard_url")
    @classmethod
    def _root_of_the_dashboard(cls, value: str) -> str:
        parts = urlsplit(value)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.password or parts.query:
            raise ValueError("give an address such as https://freemind.example.org, with no password")
        return value.rstrip("/")

    @field_validator("webhook_url")
    @classmethod
    def _web_address(cls, value: str | None) -> str | None:
        if value and (urlsplit(value).scheme not in ("http", "https") or not urlsplit(value).hostname):
            raise ValueError("give an address that starts with http:// or https://")
        return value

    @field_validator("mlflow_uri")
    @classmethod
    def _no_password(cls, value: str | None) -> str | None:
        if value and urlsplit(value).password:
            raise ValueError("settings are stored with each run, so pass the password in MLFLOW_TRACKING_PASSWORD")
        return value

    def model_for(self, label: Label) -> str | None:
        return _models_by_label(self.agent_models or "").get(label, self.model)

    @property
    def accounts(self) -> Accounts:
        return Accounts(
            operator=frozenset(map(handle_key, self.operator_accounts)),
            incident=frozenset(map(handle_key, self.incident_accounts)),
            brand=self.branding,
        )

    @property
    def branding(self) -> Brand:
        handles = sorted(set(map(handle_key, self.operator_accounts)))
        return Brand(tuple(self.brand.split(", ")), self.competitors, tuple(handles))

    @classmethod
    def settings_customise_sources(cls, settings_cls: Any, init_settings: Any, *_: Any, **__: Any) -> tuple[Any, ...]:
        """`load_settings` merges the layers, so that an error can say which of them held the value."""
        return (init_settings,)


def _names(value: Any) -> list[str]:
    """A name may hold a space, so only commas separate them."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        value = json.loads(value)
    given = value if isinstance(value, list | tuple) else [value]
    names = [" ".join(name.split()).lstrip("@") for one in given for name in str(one).split(",") if name.strip()]
    for name in names:
        if not re.fullmatch(r"(?=.*[^\W\d_])[^\W_][\w &+.'’-]{1,39}", name):
            raise ValueError(f"{name!r} is not a brand's name, such as SFR or Bouygues Telecom")
    return names


def _models_by_label(pairs: str) -> dict[Label, str]:
    labels = {name.lower(): label for label, agent in AGENT.items() for name in (label, agent)}
    models = {}
    for pair in filter(str.strip, pairs.split(",")):
        agent, _, model = (part.strip() for part in pair.partition("="))
        if agent.lower() not in labels or not model:
            raise ValueError(f"{pair.strip()!r} is not an agent (A1 to A5) and a model, such as A3=mistral:7b")
        models[labels[agent.lower()]] = model
    return models


def split_urls(urls: str) -> list[str]:
    """A comma may also be part of a path, so it separates only what looks like another address."""
    return re.split(r"[\s,]+(?=\w+://|[\w.-]+:\d)", urls.strip(", \t\n"))


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def variable(name: str) -> str:
    return PREFIX + name.upper()


def load_settings(**flags: Any) -> Settings:
    """Merge the layers. A flag that is None was not given."""
    return settings_from(flags, named=flag)


def settings_from(chosen: Mapping[str, Any], named: Callable[[str], str]) -> Settings:
    """`named` gives a chosen value's name as the user wrote it."""
    if unknown := [name for name in chosen if name not in Settings.model_fields]:
        raise InputError(_no_such_setting(unknown[0]))
    given = {name: value for name, value in chosen.items() if value is not None}
    if not isinstance(given.get("home", ""), str | os.PathLike):
        raise InputError(f"{named('home')}: give the path of a folder.")
    variables = EnvSettingsSource(Settings)()
    file = Path(given.get("home") or variables.get("home") or DEFAULT_HOME).expanduser() / SETTINGS_FILE
    try:
        return Settings(**{**_read_file(file), **variables, **given})
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        origin = named(name) if name in given else variable(name) if name in variables else f"{file}: {name}"
        raise InputError(f"{origin}: {problem['msg'].removeprefix('Value error, ')}.") from None


def _read_file(file: Path) -> dict[str, Any]:
    if not os.path.isfile(file):  # noqa: PTH113 - unlike Path.is_file, it never raises
        return {}
    try:
        values = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"{file} can't be read: {error}.") from None
    for name in values:
        if name in ("home", *SECRETS):
            raise InputError(f"{file}: {name} can't be set in this file. Use {variable(name)}.")
        if name not in Settings.model_fields:
            raise InputError(f"{file}: {_no_such_setting(name)}")
    return values


def _no_such_setting(name: str) -> str:
    close = difflib.get_close_matches(name, Settings.model_fields, n=1)
    return f"{name} is not a setting." + (f" Did you mean {close[0]}?" if close else "")
