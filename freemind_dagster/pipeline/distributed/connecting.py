"""Where a run's requests are sent from: this process, or a cluster. Dask is imported only for the latter."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from freemind_dagster.domain.errors import InputError
from freemind_dagster.domain.progress import Say
from freemind_dagster.settings import Settings

if TYPE_CHECKING:
    from freemind_dagster.backends.server import Endpoint, Server
    from freemind_dagster.backends.usage import Usage


def check_available(settings: Settings) -> None:
    if settings.dask_address and find_spec("distributed") is None:
        raise InputError(
            "--dask-address needs the dask extra. In FreeMind's folder, run `.venv/bin/pip install -e '.[dask]'`."
        )


def connect(settings: Settings, say: Say, endpoint: "Endpoint", usage: "Usage") -> "Server":
    if settings.dask_address:
        from freemind_dagster.pipeline.distributed.cluster_servers import ClusterServers

        return ClusterServers(settings, endpoint, usage, say)
    from freemind_dagster.backends.pool import open_server

    return open_server(endpoint, usage, say)
