"""Debating the disputed tweets, within a budget. It reads the tables briefly and never takes the home's lock."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

from freemind_dagster.debate import record
from freemind_dagster.debate.experts.asking import Budget, BudgetSpent
from freemind_dagster.debate.experts.panel import load_panel
from freemind_dagster.debate.moderator import Conducted, Moderator, conducting
from freemind_dagster.domain.progress import Say
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home
from freemind_dagster.storage.journal import debates
from freemind_dagster.storage.queries import current_tables, debate_tweets


@dataclass
class Report:
    requests: int = 0
    states: Counter[str] = field(default_factory=Counter)
    """How this run left the debates that it worked on."""
    left: int = 0
    """The disputed tweets that it didn't reach."""


def debate_disputed(settings: Settings, home: Home, say: Say) -> Report:
    """Finishes what an earlier run began, then takes new tweets. Every verdict waits for a person."""
    report = Report()
    if not settings.debate_budget:
        say("Debates are off. To turn them on, set debate_budget to the requests that a run may spend.")
        return report
    budget = Budget(settings.debate_budget)
    moderator = Moderator(settings, home, load_panel(settings), budget)
    home.require()
    with current_tables.read(home) as db:
        disputed = debate_tweets.disputed(db, settings.doubt_below)
    held = {heading.tweet_id: heading for heading in debates.headings(home.journal)}
    unfinished = {
        tweet_id: heading.id
        for tweet_id, heading in held.items()
        if heading.origin == "budget" and heading.state in ("running", "interrupted") and not heading.overtaken
    }
    queue = [*unfinished, *(tweet_id for tweet_id in disputed if tweet_id not in held)]
    while queue and budget.left:
        tweet_id = queue.pop(0)
        if tweet_id not in unfinished and record.find(home.journal, tweet_id):
            continue  # somebody has opened one meanwhile
        debate_id = unfinished.get(tweet_id) or moderator.open(tweet_id, origin="budget")
        with suppress(BudgetSpent, Conducted), conducting(home, debate_id):
            moderator.advance(debate_id)
        state = record.load(home.journal, debate_id).state
        report.states[state] += 1
        say(f"Debate {debate_id}: {state}, with {budget.left:,} requests left")
    report.requests, report.left = settings.debate_budget - budget.left, len(queue)
    return report
