"""What `freemind doctor --quality` prints."""

from freemind_dagster.cli.output import print_facts, print_table, say
from freemind_dagster.domain.days import Window
from freemind_dagster.domain.progress import counted, duration
from freemind_dagster.evaluation.contest import HEADINGS, THREE, Figure
from freemind_dagster.pipeline import model_check
from freemind_dagster.pipeline.lifecycle import planning
from freemind_dagster.pipeline.model_check import BOTH, BUILT_IN, FEWEST_REVIEWS, MODEL, Check
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home


def show_quality(settings: Settings, sample: int) -> None:
    found = model_check.check(settings, sample, say)
    names = {BUILT_IN: "built-in labeller", MODEL: "your model", BOTH: f"both, --blend {found.blend}"}
    print()
    print_table(
        ("", *HEADINGS.values()), [(names[side], *(own[key] for key in HEADINGS)) for side, own in found.scores.items()]
    )
    print()
    print_facts(
        [
            ("Tweets", _tweets(found)),
            ("Margins", f"at 95%; three right is {', '.join(THREE)} all right"),
            ("Your model", _verdict(found.scores[MODEL]["lead"])),
            ("Both", _verdict(found.scores[BOTH]["lead"])),
            ("Time", _time(settings, found)),
        ]
    )


def _tweets(found: Check) -> str:
    if found.reviewed:
        return (
            f"{found.tweets:,} that your team reviewed, and that {found.built_in} never learnt. If they were picked "
            "for being doubtful, they are harder than the others"
        )
    return (
        f"{found.tweets:,} invented ones, model-labelled, that neither side learnt. With {FEWEST_REVIEWS} reviews, "
        "your own tweets are used"
    )


def _verdict(lead: Figure) -> str:
    gap = f"{100 * lead.value:+.0f} points on three right ({100 * lead.low:+.0f} to {100 * lead.high:+.0f})"
    if lead.low > 0:
        return f"better than the built-in labeller, {gap}"
    if lead.high < 0:
        return f"worse than the built-in labeller, {gap}: don't relabel with it"
    return f"not shown to differ from the built-in labeller, {gap}"


def _time(settings: Settings, found: Check) -> str:
    if not Home(settings.home).exists():
        pace = found.seconds_a_tweet
        return f"{pace:.1f} s a tweet, so {duration(1000 * pace)} for 1,000. There is no home yet, so nothing was kept"
    plan = planning.plan(settings, lambda _: None, (), relabel=True, window=Window())
    tweets, seconds = plan.summary.labelled, plan.estimate.seconds or 0
    if not tweets:
        return "none, as no tweet of this home is left for this model"
    return f"about {duration(seconds)} to relabel this home's {counted(tweets, 'tweet')}, {seconds / tweets:.1f} s each"
