"""Running short of open files or of memory, which each library reports its own way, and some as a damaged file."""

import re
import resource
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice

from freemind_dagster.domain.errors import FreeMindError
from freemind_dagster.domain.progress import Say

# A run also holds a connection for each request in flight.
_FEWEST_FILES, _AMPLE_FILES = 48, 4096
# What a run needs under each, in MB. The libraries and their threads reserve far more addresses than they use.
_MEMORY_LIMITS = {"ulimit -v": (resource.RLIMIT_AS, 4000), "ulimit -d": (resource.RLIMIT_DATA, 2000)}

_NO_FILE = re.compile("Too many open files")
_NO_MEMORY = re.compile("MemoryError|Allocation failure|Cannot allocate memory|bad_alloc")
# SQLite doesn't say why it fails, nor does a library that can't load or can't start a thread.
_VAGUE = re.compile(
    "unable to open database file|disk I/O error|Out of Memory|failed to map segment|(start|create) (new )?thread"
    "|the step .* failed"
)
_LONGEST_CHAIN = 20
_KEPT = "Nothing is lost, and no file needs repair."


class ShortageError(FreeMindError):
    """The process was refused a file or some memory."""


def check(say: Say, connections: int) -> None:
    """Before a run. The warning is all that can be said of a library that dies or freezes for want of memory."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _AMPLE_FILES:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (hard if 0 <= hard < _AMPLE_FILES else _AMPLE_FILES, hard))
    if 0 <= _files() < _FEWEST_FILES + connections:
        raise _out_of_files(_FEWEST_FILES + connections)
    if limit := _low_memory_limit():
        say(f"Warning: {limit}. The run may fail, crash or freeze for it.")


@contextmanager
def explained() -> Iterator[None]:
    """Replaces an error that comes from a shortage with one that says so."""
    try:
        yield
    except (ShortageError, BrokenPipeError):
        raise
    except Exception as error:
        if shortage := _shortage(error):
            raise shortage from error
        raise


def _shortage(error: Exception) -> ShortageError | None:
    said = {one: f"{type(one).__name__}: {one}" for one in islice(_chain(error), _LONGEST_CHAIN)}
    # Our own messages may quote a tweet or a model server, so they count only beside a low limit.
    foreign = "\n".join(text for one, text in said.items() if not type(one).__module__.startswith("freemind_dagster"))
    everything = "\n".join(said.values())

    def shows(sign: re.Pattern[str], low_limit: bool) -> bool:
        if not low_limit:
            return bool(sign.search(foreign))
        return not isinstance(error, FreeMindError | OSError) or bool(
            sign.search(everything) or _VAGUE.search(everything)
        )

    if shows(_NO_FILE, 0 <= _files() < _FEWEST_FILES):
        return _out_of_files(_FEWEST_FILES)
    if shows(_NO_MEMORY, bool(limit := _low_memory_limit())):
        fix = f"{limit}. Raise the limit" if limit else "free some, or raise this process's limit"
        cause = [*said.values()][-1].splitlines()[0].rstrip(":. ")
        return ShortageError(f"Out of memory: {fix}, then run again. {_KEPT}\nIt showed as {cause:.200}.")
    return None


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    """Even the causes that a traceback hides."""
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _files() -> int:
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]


def _out_of_files(needed: int) -> ShortageError:
    return ShortageError(
        f"Too many open files: this process may have {_files():,} (ulimit -n), and a run needs at least {needed:,}, "
        f"with one for each request in flight (--concurrency). Raise the limit, then run again. {_KEPT}"
    )


def _low_memory_limit() -> str | None:
    for name, (kind, needed) in _MEMORY_LIMITS.items():
        if 0 <= (megabytes := resource.getrlimit(kind)[0] // 10**6) < needed:
            return f"this process may have {megabytes:,} MB of memory ({name}), and a run needs about {needed:,}"
    return None
