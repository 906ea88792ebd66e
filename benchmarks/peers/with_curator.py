"""Label with bespokelabs-curator. Runs in its own environment: python with_curator.py JOB.json"""

import json
import os
import sys
from importlib.util import find_spec
from pathlib import Path

from bespokelabs import curator
from bespokelabs.curator.request_processor.online.openai_online_request_processor import OpenAIOnlineRequestProcessor
from datasets import Dataset


class Labeller(curator.LLM):
    def prompt(self, row):
        return row["messages"]

    def parse(self, row, response):
        return {"id": row["id"], **json.loads(response)}


def main(job):
    # It would download a tokenizer, of which LiteLLM ships a copy.
    os.environ["TIKTOKEN_CACHE_DIR"] = str(Path(find_spec("litellm").origin).parent / "litellm_core_utils/tokenizers")
    if job.get("real_server"):
        # It first sends an empty chat to read the rate limits, which a real model answers at length, and only once.
        OpenAIOnlineRequestProcessor.get_header_based_rate_limits = lambda _: (0, 0)
    labeller = Labeller(
        model_name=job["model"],
        backend="openai",
        # Given this way, the schema costs no trial request and no Pydantic model.
        generation_params={"temperature": 0, "max_tokens": 512, "response_format": job["response_format"]}
        | ({"reasoning_effort": "none"} if job.get("real_server") else {}),
        backend_params={
            "base_url": job["url"],
            "api_key": "none",
            "max_concurrent_requests": job["concurrency"],
            "max_requests_per_minute": 10**7,
            "max_tokens_per_minute": 10**11,
        },
    )
    labelled = labeller(Dataset.from_list(job["rows"]), working_dir=job["cache"]).dataset
    Path(job["output"]).write_text(json.dumps(labelled.to_list()))


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()))
