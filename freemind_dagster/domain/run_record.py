"""What is remembered of a run: a row of the `runs` table."""

from pydantic import AwareDatetime, BaseModel, Field


class RunRecord(BaseModel):
    run_id: str = Field(description="`YYYYMMDD-HHMM-<FreeMind's git sha>`, in Paris time. Not unique.")
    dagster_run_id: str = Field(description="The run's id in Dagster.")
    started_at: AwareDatetime = Field(description="When it started.")
    ended_at: AwareDatetime | None = Field(None, description="When it ended; NULL if it was killed.")
    status: str = Field(description="`published`, `unpublished` (it failed, or stopped short) or `killed`.")
    backend: str = Field(description="The back end.")
    llm_model: str | None = Field(None, description="The model that it was set to use.")
    prompt_version: str | None = Field(None, description="The prompts' version.")
    days: int = Field(0, description="Days that it worked on.")
    labelled: int = Field(0, description="Tweets labelled by the model.")
    labelled_by_rule: int = Field(0, description="Operator replies, labelled without a model.")
    coverage: float | None = Field(None, description="The share of the model's answers that were valid.")
    requests: int | None = Field(None, description="Requests sent to the model server.")
    cache_hits: int | None = Field(None, description="Answers found in the journal instead.")
    prompt_tokens: int | None = Field(None, description="Tokens read by the model.")
    completion_tokens: int | None = Field(None, description="Tokens written by the model.")
    latency_p50_ms: float | None = Field(None, description="Median time of a request.")
    latency_p95_ms: float | None = Field(None, description="Its 95th percentile.")
    latency_p99_ms: float | None = Field(None, description="Its 99th percentile.")
    requests_saved: int | None = Field(None, description="Requests that the cascade's built-in labeller answered.")
    audited_tweets: int | None = Field(None, description="The size of the cascade's audit sample.")
    audited_agreement: float | None = Field(
        None, description="The labels' agreement with the LLM alone, from that sample: the mean of the five labels."
    )
