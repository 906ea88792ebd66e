"""The checker's account of how a tweet got its final labels: the `a2a_trace` column."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from freemind_dagster.domain.labels import Label, Value

Status = Literal["ok", "warn", "fail"]


class Change(BaseModel):
    """A value that a rule corrected, or that it proposes."""

    model_config = ConfigDict(frozen=True, validate_by_name=True, serialize_by_alias=True)

    rule: str
    field: Label
    before: Value | None = Field(validation_alias="from", serialization_alias="from")
    after: Value = Field(validation_alias="to", serialization_alias="to")


class InvalidOutput(BaseModel):
    model_config = ConfigDict(frozen=True)

    error: str
    raw: str | None = None


class Trace(BaseModel):
    inputs: dict[str, dict[Label, Value | None]]
    rules_fired: list[str]
    corrections: list[Change]
    proposals: list[Change]
    invalid: dict[str, InvalidOutput] = Field(default_factory=dict, exclude_if=lambda invalid: not invalid)
    answered_by: dict[str, str] = Field(default_factory=dict, exclude_if=lambda models: not models)
    """In a cascade, the model behind each agent's answer."""
