"""Who signs a decision when nobody has given a name."""

import getpass

from freemind_dagster.settings import Settings


def default_reviewer(settings: Settings) -> str:
    try:
        return settings.reviewer or getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "anonyme"
