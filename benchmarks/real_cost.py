"""What a tweet costs a real server: the prompt tokens that its cache can't reuse, the tokens written, and the time.

python -m benchmarks.real_cost llama LLAMA_SERVER MODEL.gguf [--tweets 12] [--only WORDS] [-- SERVER_FLAGS]
python -m benchmarks.real_cost ollama OLLAMA MODEL_NAME      # reads OLLAMA_MODELS

It starts the server itself, and reads the counts in its log. Every slot has read the guide before the clock starts.
"""

import argparse
import json
import os
import re
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import psutil
from tenacity import Retrying, stop_after_delay, wait_fixed

from benchmarks import llm
from benchmarks.measuring import chosen_export, row, run, table
from freemind_dagster.agents.llm import LlmLabeller
from freemind_dagster.agents.prompting.prompts import EARLIER
from freemind_dagster.agents.prompting.team import Team
from freemind_dagster.backends.protocols import WIRES
from freemind_dagster.domain.answers import Question
from freemind_dagster.pipeline import texts
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal.database import Journal
from freemind_dagster.storage.queries import current_tables, samples
from tests.support import oracle
from tests.support.ports import free_port

_CONTEXT = 4096
_PATIENT = 3600
# Who asks, in which mode, with which prompts, and how many slots the server has. Each keeps four requests in flight.
_TRIALS = (
    ("FreeMind", "fused", None, 4),
    ("curator", "fused", None, 4),
    ("FreeMind", "fused", EARLIER, 4),
    ("FreeMind", "agents", None, 4),
    ("FreeMind", "agents", None, 1),
    ("FreeMind", "agents", EARLIER, 4),
)


@dataclass
class Served:
    kind: str
    url: str
    process: psutil.Popen
    log: Path

    def post(self, path, body):
        return httpx.post(self.url + path, json=body, timeout=_PATIENT, trust_env=False).raise_for_status()

    def read(self) -> int:
        """The prompt tokens that it has had to read so far."""
        pattern = r"prompt eval time =.*?/ +(\d+) tokens" if self.kind == "llama" else r"cache slot.* remaining=(\d+)"
        return sum(map(int, re.findall(pattern, self.log.read_text(errors="replace"))))

    def seconds(self) -> float:
        """Its CPU time, which leaves out the start of a client's process."""
        return sum(sum(one.cpu_times()[:2]) for one in (self.process, *self.process.children(recursive=True)))


@contextmanager
def serving(given, slots: int, folder: Path) -> Iterator[Served]:
    port, log = free_port(), folder / "server.log"
    command, variables = [given.program, "serve"], {"OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_NO_CLOUD": "1"}
    variables |= {"OLLAMA_NUM_PARALLEL": str(slots), "OLLAMA_DEBUG": "1", "HOME": str(folder)}
    if given.kind == "llama":
        command = [given.program, "-m", given.model, "--offline", "--port", port, "-np", slots, "-c", slots * _CONTEXT]
        command += ["--slot-save-path", folder, *given.flags]
    with log.open("wb") as file:
        process = psutil.Popen(list(map(str, command)), env=os.environ | variables, stdout=file, stderr=file)
    try:
        served = Served(given.kind, f"http://127.0.0.1:{port}", process, log)
        for attempt in Retrying(stop=stop_after_delay(120), wait=wait_fixed(0.5), reraise=True):
            with attempt:
                httpx.get(f"{served.url}/v1/models", trust_env=False).raise_for_status()
        yield served
    finally:
        for one in (*process.children(recursive=True), process):
            one.kill()
        process.wait()


def warm(served: Served, settings: Settings, slots: int, folder: Path) -> None:
    """llama.cpp's first slot reads the guide, once for each number of slots, and the others are given a copy."""
    agent = Team(settings).agents[0]
    body = {"model": settings.model, "messages": agent.control, "stream": False}
    if served.kind == "ollama":
        body |= {"options": {"num_ctx": _CONTEXT, "num_predict": 16}}
        with ThreadPoolExecutor(slots) as threads:
            list(threads.map(lambda _: served.post(WIRES["ollama"].chat_path, body), range(slots)))
        return
    kept = {"filename": f"{agent.key(Question('', ''))}-{slots}.bin"}
    if not (folder / kept["filename"]).exists():
        served.post("/v1/chat/completions", body | {"max_tokens": 1, "id_slot": 0, "reasoning_effort": "none"})
        served.post("/slots/0?action=save", kept)
    for slot in range(slots):
        served.post(f"/slots/{slot}?action=restore", kept)


def by_curator(settings: Settings, questions, folder: Path) -> None:
    """With FreeMind's own messages and schema, and the same switch for thinking."""
    [agent] = Team(settings).agents
    job = {"model": settings.model, "url": settings.base_url, "concurrency": settings.concurrency}
    job["response_format"] = {"type": "json_schema", "json_schema": {"name": "answer", "schema": agent.schema}}
    job["rows"] = [{"id": question.id, "messages": agent.messages(question)} for question in questions]
    labelled = llm.by_peer("curator", job | {"real_server": True}, folder)[1]
    assert len(labelled) == len(questions), json.dumps(labelled)


def main(given, folder: Path) -> None:
    home = Home(folder / "home")
    run(home.root, chosen_export([given.export] if given.export else [], folder))
    accounts = Settings().accounts
    with current_tables.read(home) as db:
        rows = samples.with_machine_labels(db, samples.labelled_ids(db, accounts, given.tweets), (), reads_refs=True)
    questions = [texts.in_context(one, accounts)[0] for one in rows]
    table(f"each of {len(questions)} tweets", "tokens read", "tokens written", "server's CPU seconds", "seconds")
    for number, (client, mode, prompts, slots) in enumerate(_TRIALS):
        title = f"{client}, {mode}, {'earlier' if prompts else 'current'} prompts, {slots} slot{'s' * (slots > 1)}"
        if not re.search(given.only, title) or (client, given.kind) == ("curator", "ollama"):
            continue
        with serving(given, slots, folder) as served:
            backend, url = ("openai", f"{served.url}/v1") if given.kind == "llama" else ("ollama", served.url)
            where = {"backend": backend, "base_url": url, "model": Path(given.model).stem}
            settings = Settings(**where, mode=mode, prompts=prompts, timeout=_PATIENT)
            warm(served, settings, slots, folder)
            before, written = (served.read(), served.seconds(), time.monotonic()), ""
            if client == "curator":
                by_curator(settings, questions, folder / "curator")
            else:
                labeller = LlmLabeller(settings, Journal(folder / f"{number}.sqlite"))
                oracle.run_steps(labeller, questions)
                written = f"{labeller.usage()['completion_tokens'] / len(questions):.0f}"
            after = served.read(), served.seconds(), time.monotonic()
            read, cpu, wall = ((end - start) / len(questions) for start, end in zip(before, after, strict=True))
            row(title, f"{read:.0f}", written, f"{cpu:.1f}", f"{wall:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("kind", choices=["llama", "ollama"])
    parser.add_argument("program")
    parser.add_argument("model")
    parser.add_argument("--export")
    parser.add_argument("--tweets", type=int, default=12)
    parser.add_argument("--only", default="", help="a pattern that a row's title must hold")
    cut = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    arguments = parser.parse_args(sys.argv[1:cut], argparse.Namespace(flags=sys.argv[cut + 1 :]))
    with TemporaryDirectory(prefix="freemind-bench-") as name:
        main(arguments, Path(name))
