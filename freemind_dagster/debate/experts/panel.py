"""Who sits in a debate: each seat's server, model and temperature."""

import os
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, SecretStr, TypeAdapter, ValidationError

from freemind_dagster.backends.server import Endpoint
from freemind_dagster.debate.entries import SEATS, SeatKey
from freemind_dagster.domain.errors import InputError
from freemind_dagster.settings import Settings

_TEMPERATURES: dict[SeatKey, float] = {"expert_1": 0.2, "expert_2": 0.6, "expert_3": 0.9, "judge": 0}


class NoServer(InputError):
    """A seat has no model to ask."""


@dataclass(frozen=True)
class Seat:
    endpoint: Endpoint
    model: str
    temperature: float


Panel = dict[SeatKey, Seat]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, hide_input_in_errors=True)

    backend: Literal["ollama", "openai"] | None = None
    base_url: str | None = None
    model: str | None = None
    temperature: float | None = Field(None, ge=0, le=2)
    context_tokens: int | None = None
    key_variable: str | None = None


def load_panel(settings: Settings) -> Panel:
    tables = _read(settings.debate_panel) if settings.debate_panel else {}
    return {key: _seat(key, tables.get(key, _Table()), settings) for key in SEATS}


def _seat(key: SeatKey, table: _Table, settings: Settings) -> Seat:
    where = f"{settings.debate_panel}: [{key}]"
    given = table.model_dump(exclude_none=True, exclude={"temperature", "key_variable"})
    # Another back end doesn't live at the run's address.
    inherited = {"base_url": None} if table.backend not in (None, settings.backend) else {}
    if table.base_url or inherited:
        inherited["request_fields"] = None  # they are in one server's words
    try:
        own = Settings(**settings.model_dump() | inherited | given)
    except ValidationError as error:
        raise InputError(f"{where}: {_problem(error)}.") from None
    if own.backend == "local" or not own.model:
        raise NoServer(
            f"A debate needs a model server, and {key} has no {'back end' if own.backend == 'local' else 'model'}. "
            "Start one (`ollama serve`, then `ollama pull llama3.2:3b`) and pass --backend ollama --model llama3.2:3b, "
            "or give a --debate-panel file. `freemind explain ID` asks the solver, which needs none."
        )
    # The run's key goes to the run's server and to no other.
    secret = settings.api_key if (own.backend, own.base_url) == (settings.backend, settings.base_url) else None
    if table.key_variable:
        if not os.environ.get(table.key_variable):
            raise InputError(f"{where}: the variable that key_variable names is not set. Set it to the server's key.")
        secret = SecretStr(os.environ[table.key_variable])
    if settings.debate_panel and own.backend == "openai" and not own.base_url:
        raise InputError(f"{where}: give the server's address as base_url. It ends in /v1.")
    temperature = _TEMPERATURES[key] if table.temperature is None else table.temperature
    return Seat(Endpoint.of(own.model_copy(update={"api_key": secret})), own.model, temperature)


def _read(file: Path) -> dict[SeatKey, _Table]:
    try:
        return TypeAdapter(dict[SeatKey, _Table]).validate_python(tomllib.loads(file.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        form = f"Its tables are {', '.join(SEATS)}; each takes {', '.join(_Table.model_fields)}."
        raise InputError(f"{file}: {_problem(error)}. {form}") from None
    except (OSError, ValueError) as error:
        raise InputError(f"The panel file {file} can't be read: {error}. Check --debate-panel.") from None


def _problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = ".".join(str(part) for part in problem["loc"] if part != "[key]")
    return f"{place}: {problem['msg'].removeprefix('Value error, ')}"
