"""The threads that publish decisions, import uploads and send alerts for as long as the dashboard is served."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from freemind_dagster.dashboard.serving.publisher import RETRY_SECONDS, Publisher
from freemind_dagster.dashboard.serving.upload_queue import UploadQueue
from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.pipeline.lifecycle.intake.importing import read_options
from freemind_dagster.pipeline.lifecycle.watching import alerting
from freemind_dagster.settings import Settings
from freemind_dagster.storage.home import Home


@contextmanager
def working(settings: Settings, variables: Mapping[str, str], say: Callable[[str], None]) -> Iterator[None]:
    home, stopping = Home(settings.home), threading.Event()
    publisher, uploads = Publisher(home, variables), UploadQueue(home, read_options(settings), variables)

    def watch() -> None:
        stopped = False
        while not stopped:
            stopped = stopping.wait(2)
            try:
                uploads.tick()
                if stopped:
                    publisher.part()
                else:
                    publisher.tick(time.monotonic())
            except (FreeMindError, OSError) as error:
                say(f"Warning: decisions and uploads are waiting: {error}")
                stopping.wait(RETRY_SECONDS)

    def alert() -> None:
        while not stopping.wait(alerting.SECONDS_BETWEEN_LOOKS):
            alerting.between_runs(settings, say)

    watcher = threading.Thread(target=watch)
    watcher.start()
    # Apart, so that an address that is slow to answer holds up no decision.
    threading.Thread(target=alert, daemon=True).start()
    try:
        yield
    finally:
        stopping.set()
        watcher.join()
