"""What the two databases share about their format versions."""

from pathlib import Path

from freemind_dagster.domain.errors import FreeMindError


def refuse_newer(path: Path, found: int, supported: int) -> None:
    if found > supported:
        raise FreeMindError(
            f"{path} has format version {found}, and this FreeMind reads up to version {supported}. "
            "It was written by a newer release: upgrade FreeMind. Nothing was changed."
        )
