"""Whatever an operator, a kill or a model server does, in any order: nothing is lost, and nothing forgotten is back.

For a longer search:  TEST_SEED=7 TEST_STORIES=50 pytest tests/pipeline/lifecycle/test_nothing_lost.py
"""

import os
import re
import shutil
import tempfile
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, event, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.labels import LABELS, Labels
from freemind_dagster.pipeline.lifecycle import backups, operations
from freemind_dagster.review import decisions
from freemind_dagster.settings import load_settings
from freemind_dagster.storage.journal import case_actions, events, forgotten, imports, reviews
from tests.support.exports import tweet, write_export
from tests.support.forgetting import NoHistory, files_holding
from tests.support.homes import TestHome
from tests.support.kills import killed_at
from tests.support.model_server import Fail, HangUp, Say, ScriptedServer

pytestmark = pytest.mark.slow

AUTHORS = ("anatole", "berthe", "cyprien", "delphine", "eudoxie")
# Three a day. One in three replies to a tweet of the day before, so an import or an erasure changes contexts.
TWEETS = {
    str(100 + n): tweet(
        str(100 + n),
        f"@free plus de fibre, dossier secret{100 + n}x",
        f"2024-03-0{1 + n // 3} 1{n % 3}:00",
        AUTHORS[n % 5],
        in_reply_to=str(100 + n - 4) if n > 3 and n % 3 == 1 else None,
    )
    for n in range(18)
}
# Each model has its own mode and its own answer, so a label shows who was paid for it.
MODELS = {"five": ("agents", "negatif"), "one": ("fused", "mecontent")}
FAULTS = ("garbage", "some garbage", "one tweet", "dies", "flaky")
SERVER_ERRORS = "model server at|answers are invalid|No labels for tweet"

ids = st.sampled_from(list(TWEETS))
files = st.sampled_from([list(TWEETS)[first : first + size] for size in (14, 8, 3) for first in range(0, 16, 3)])
labellers = st.one_of(st.none(), st.tuples(st.sampled_from(list(MODELS)), st.none() | st.sampled_from(FAULTS)))
kills = st.one_of(st.none(), st.sampled_from(range(1, 120)))
requests = st.one_of(
    st.builds(operations.Request, author=st.sampled_from(AUTHORS)),
    st.builds(operations.Request, tweet_ids=st.lists(ids, min_size=1, max_size=2)),
    st.builds(operations.Request, before=st.dates(date(2024, 3, 2), date(2024, 3, 3))),
)


def covers(request, row):
    older = request.before and row["created_at"] < str(request.before)
    return older or row["screen_name"] == request.author or row["id"] in request.tweet_ids


def perform(operation, flags, *arguments, **options):
    getattr(operations, operation)(load_settings(**flags), NoHistory(), print, *arguments, **options)


def relabel(flags):
    perform("run", flags, relabel=True)


def forget(flags, request):
    perform("forget", flags, request, lambda *_: None)


def back_up(root, file):
    backups.backup(TestHome(root).home, file, print)


def restore(file, root):
    backups.restore(file, {"home": root}, lambda _: NoHistory(), print)


@dataclass
class Owed:
    """What the home must hold, worked out without it."""

    imports: dict = field(default_factory=dict)
    """The ids in each file that is imported and not withdrawn, by its name."""
    erased: set = field(default_factory=set)
    decided: dict = field(default_factory=dict)
    notes: set = field(default_factory=set)
    """The tweets on whose case somebody left a note."""
    answered: set = field(default_factory=set)
    """The requests that got a valid answer."""
    paid: dict = field(default_factory=dict)
    """For a tweet that was published with a paid label: its model, and those that were told to replace it since."""
    labelled: set = field(default_factory=set)
    """The tweets that were published with a valid label."""

    @property
    def tweets(self):
        return {one for file in self.imports.values() for one in file} - self.erased


class Story(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(prefix="freemind-story-"))
        self.home, self.owed, self.backups = TestHome(self.folder / "home"), Owed(), []
        self.server = ScriptedServer(self._answer).__enter__()
        self.fault, self.last_answered, self.wrongs = None, None, []
        self.steps, self.checked, self.at_rest = 0, 0, False

    def teardown(self):
        self.server.stop()
        shutil.rmtree(self.folder)

    @initialize(file=files, model=st.sampled_from([*MODELS, None]))
    def start(self, file, model):
        self.run_with_a_file(file, model and (model, None), None)

    @rule(file=files, labeller=labellers, kill=kills)
    def run_with_a_file(self, file, labeller, kill):
        path = write_export(self.folder / f"{file[0]}-{file[-1]}.csv", [TWEETS[one] for one in file])
        done = self._attempt(kill, perform, "run", self._flags(labeller), [path])
        if done or path.name in self._imports():
            self.owed.imports[path.name] = file

    @rule(labeller=labellers, kill=kills)
    def relabel(self, labeller, kill):
        for models in self.owed.paid.values():
            models.add(labeller and labeller[0])
        self._attempt(kill, relabel, self._flags(labeller))

    @precondition(lambda self: self._imports())
    @rule(which=st.integers(0, 9), labeller=labellers, kill=kills)
    def withdraw(self, which, labeller, kill):
        active = self._imports()
        name = sorted(active)[which % len(active)]
        if self._attempt(kill, perform, "withdraw", self._flags(labeller), active[name]) or name not in self._imports():
            del self.owed.imports[name]
            self.owed.labelled &= self.owed.tweets

    @precondition(lambda self: self.owed.tweets)
    @rule(which=st.integers(0, 17), score=st.sampled_from([3, 4, 5, 6, None]))
    def review(self, which, score):
        one = sorted(self.owed.tweets)[which % len(self.owed.tweets)]
        labels = score and Labels(
            utile=True, categorie="question", sentiment="negatif", type_probleme="facturation", score_gravite=score
        )
        journal = self.home.home.journal
        decisions.decide(journal, {one: labels}, reviewer="test", seen=reviews.last_id(journal), note=f"secret{one}x")
        self.owed.decided[one] = labels
        self.steps, self.at_rest = self.steps + 1, False

    @precondition(lambda self: self.owed.tweets)
    @rule(which=st.integers(0, 17))
    def note_a_case(self, which):
        one = sorted(self.owed.tweets)[which % len(self.owed.tweets)]
        action = {"case_id": "c1", "acted_at": datetime.now(UTC), "actor": "test", "move": "set"}
        with events.log(self.home.home.journal) as log:
            case_actions.add(log, [action | {"id": one, "note": f"secret{one}x"}])
        self.owed.notes.add(one)
        self.steps, self.at_rest = self.steps + 1, False

    @rule(request=requests, labeller=labellers, kill=kills)
    def forget(self, request, labeller, kill):
        before = forgotten.last_request(self.home.home.journal)
        done = self._attempt(kill, forget, self._flags(labeller), request)
        if done or forgotten.last_request(self.home.home.journal) != before:
            self.owed.erased |= {one for one, row in TWEETS.items() if covers(request, row)}
        if done:
            self._check_that_nothing_forgotten_is_in(self.home)
        self.at_rest = False  # with an LLM, it leaves the neighbours to the next run

    @rule(labeller=labellers, kill=kills)
    def rebuild(self, labeller, kill):
        self.owed.labelled &= self.owed.paid.keys() - {one for one, by in self.owed.paid.items() if None in by}
        self._attempt(kill, perform, "rebuild", self._flags(labeller))

    @precondition(lambda self: not forgotten.erasure_is_pending(self.home.home.journal))
    @rule()
    def back_up(self):
        file = self.folder / f"backup-{len(self.backups)}.zip"
        back_up(self.home.root, file)
        self.backups.append((file, deepcopy(self.owed)))

    @precondition(lambda self: self.backups)
    @rule(which=st.integers(0, 9), kill=kills)
    def lose_the_home_and_restore(self, which, kill):
        file, owed = self.backups[which % len(self.backups)]
        shutil.rmtree(self.home.root)
        self.owed = deepcopy(owed)
        self._flags(None)
        if not self._attempt(kill, restore, file, self.home.root) and not self.home.home.exists():
            restore(file, self.home.root)
        self.at_rest = False  # the days that waited for a model still do

    @invariant()
    def nothing_is_lost_and_nothing_forgotten_is_back(self):
        assert self.wrongs == []
        if self.checked == self.steps:
            return
        self.checked, home = self.steps, self.home
        if not self.at_rest:
            # The next step must meet the home as it was left, so it is a copy that gets the run that would follow.
            home = TestHome(self.folder / "copy")
            shutil.rmtree(home.root, ignore_errors=True)
            shutil.copytree(self.home.root, home.root)
            perform("run", {"home": home.root})
        self._check_that_nothing_forgotten_is_in(home)
        assert home.changed_days() == []
        rows = home.tweets() if home.home.published.exists() else {}
        assert {one: row["full_text"] for one, row in rows.items()} == {
            one: TWEETS[one]["full_text"] for one in self.owed.tweets
        }
        for one, row in rows.items():
            decided = Labels(**{name: row[name] for name in LABELS}) if row["label_source"] == "human" else None
            assert decided == self.owed.decided.get(one), f"the decision on {one}"
        noted = {row["id"] for row in home.rows("FROM case_actions")} if rows else set()
        assert noted & rows.keys() == self.owed.notes & rows.keys()
        for row in home.rows("FROM labels_sentiment") if rows else ():
            one, model = row["id"], row["llm_model"] if row["llm_model"] in MODELS else None
            assert row["sentiment"] or one not in self.owed.labelled, f"the valid label of {one}"
            assert model in self.owed.paid.get(one, {model}), f"the paid label of {one}"
            assert not model or row["sentiment"] in (MODELS[model][1], None)
            if self.at_rest and row["sentiment"]:
                self.owed.labelled.add(one)
                self.owed.paid.pop(one, None)
                self.owed.paid |= {one: {model}} if model else {}

    def _check_that_nothing_forgotten_is_in(self, home):
        assert not self.owed.erased or files_holding(home, *(f"secret{one}x" for one in self.owed.erased)) == []

    def _imports(self):
        return {entry.name: entry.id for entry in imports.active(self.home.home.journal)}

    def _flags(self, labeller):
        model, self.fault = labeller or (None, None)
        self.server.calls.clear()
        if not model:
            return {"home": self.home.root}
        llm = {"model": model, "mode": MODELS[model][0], "concurrency": 1, "patience": 0.05}
        return {"home": self.home.root, **self.server.settings("openai"), **llm}

    def _attempt(self, kill, function, *arguments):
        """Whether it is known to have gone through. Only a kill or the server's fault may stop it."""
        self.steps, self.at_rest, self.last_answered = self.steps + 1, False, None
        if kill:
            if killed_at(kill, function, *arguments):
                event("killed")
                self.owed.answered.discard(self.last_answered)  # it may have been in flight
            return False
        try:
            function(*arguments)
        except FreeMindError as error:
            if not self.fault or not re.search(SERVER_ERRORS, str(error)):
                raise
            event("stopped by the server")
            self.owed.answered.discard(self.last_answered)
            return False
        self.at_rest = True
        return True

    def _answer(self, call):
        shown = re.findall(r"secret(\d+)x", call.prompt)
        request = (call.body["model"], call.body["messages"][1]["content"])
        if set(shown) & self.owed.erased:
            self.wrongs.append(f"the server was sent a forgotten tweet, among {shown}")
        if shown and request in self.owed.answered:
            self.wrongs.append(f"the server was asked again for {call.labels} of {shown}")
        chosen = bool(shown) and int(shown[0]) % 4 == 1
        if self.fault == "garbage" or (self.fault == "some garbage" and chosen):
            return Say("Je relis : " + " ".join(f"secret{one}x" for one in shown))
        if self.fault == "one tweet" and chosen:
            return Fail(502)
        if (self.fault == "dies" and call.number > 4) or (self.fault == "flaky" and call.number % 3 == 0):
            return HangUp()
        self.owed.answered.add(request)
        self.last_answered = request
        return {"sentiment": MODELS[call.body["model"]][1]}


def test_any_story():
    stories = settings(
        max_examples=int(os.environ.get("TEST_STORIES", "4")),
        stateful_step_count=12,
        derandomize=False,
        phases=[Phase.generate],  # a step takes a second, and shrinking takes hundreds of them
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(int(os.environ.get("TEST_SEED", "1")))(Story), settings=stories)
