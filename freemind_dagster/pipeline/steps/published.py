"""The last step."""

from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.exports import tracking
from freemind_dagster.exports.tweets import export_tweets
from freemind_dagster.pipeline.run import Run
from freemind_dagster.storage.journal import runs
from freemind_dagster.storage.warehouse import changes, journal_copies, refilling
from freemind_dagster.storage.warehouse.publication import publishing


def publish(run: Run) -> None:
    """Publish the whole warehouse, and clear the days that every step has finished."""
    home = run.home
    run.say("published: rechecking")
    earlier = [record for record in runs.every(home.journal) if record.dagster_run_id != run.dagster_run_id]
    with home.warehouse.write() as db:
        refilling.refuse_days_left_out(db)
        journal_copies.mirror(db, [*earlier, run.record("published")])
        changes.mark_unpublished(db)
    if kept := publishing.publish(home, run.head_start):
        run.say(f"{home.published.name} had been changed, or was open for writing. That version is now {kept}.")
    run.published = True
    with home.warehouse.write() as db:
        changes.mark_published(db, by_dagster=run.in_dagster)
    if run.settings.mlflow_uri:
        _track(run, run.settings.mlflow_uri)


def _track(run: Run, uri: str) -> None:
    """The tables are published by now, so a tracker that is down is only worth a warning."""
    file = run.home.scratch / "tweets_enriched.csv"
    try:
        export_tweets(run.home, file, for_excel=False)
        tracking.log_run(uri, run.record("published").model_dump(mode="json"), file)
    except FreeMindError as error:
        run.say(f"Warning: {error}")
