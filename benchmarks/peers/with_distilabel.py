"""Label with distilabel. Runs in its own environment: python with_distilabel.py JOB.json"""

import json
import sys
from pathlib import Path

from distilabel.models import OpenAILLM
from distilabel.pipeline import Pipeline
from distilabel.steps import LoadDataFromDicts
from distilabel.steps.tasks import ChatGeneration

# It sends a whole batch at once and waits for the last answer, so a batch is many times the server's slots.
_ROUNDS = 16


def main(job):
    size = _ROUNDS * job["concurrency"]
    options = {"temperature": 0, "max_new_tokens": 512, "extra_body": {"response_format": job["response_format"]}}
    with Pipeline(name="labels", cache_dir=job["cache"]) as pipeline:
        llm = OpenAILLM(model=job["model"], base_url=job["url"], api_key="none", generation_kwargs=options)
        LoadDataFromDicts(data=job["rows"], batch_size=size) >> ChatGeneration(llm=llm, input_batch_size=size)
    rows = pipeline.run(use_cache=False)["default"]["train"].select_columns(["id", "generation"]).to_list()
    Path(job["output"]).write_text(json.dumps([{"id": row["id"], **json.loads(row["generation"])} for row in rows]))


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()))
