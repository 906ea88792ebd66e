"""Real processes, under `ulimit`."""

import errno
import sys

import pytest

from freemind_dagster.backends.faults import Fault
from freemind_dagster.domain import shortages
from freemind_dagster.domain.errors import FreeMindError
from tests.support.exports import THREAD, tweet


def limited(home, limit, *arguments):
    with home.start(*arguments, prefix=["bash", "-c", f'ulimit {limit}; exec "$@"', "-"]) as process:
        _, err = process.communicate(timeout=600)
    return process.returncode, err


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="other systems don't enforce the limits on memory")
def test_a_low_limit_is_named_and_costs_nothing(thread_home):
    home, more = thread_home, thread_home.export([tweet(200)])
    before = home.tweets()
    for limit, command, cause in (
        ("-n 20", ("run", more), "Too many open files: this process may have 20 (ulimit -n)"),
        ("-n 64", ("run", more, "--concurrency=100"), "a run needs at least 148"),
        ("-v 120000", ("run", more), "Out of memory: this process may have 122 MB of memory (ulimit -v)"),
        ("-v 450000", ("run", more), "460 MB of memory (ulimit -v)"),
    ):
        code, err = limited(home, limit, *command)
        assert (code != 0, cause in err) == (True, True), err
        assert not [word for word in ("Traceback", "rebuild", "backup", "Delete it") if word in err], err
        assert home.tweets() == before
    home.load(more)
    assert len(home.tweets()) == len(THREAD) + 1
    assert limited(home, "-S -n 20", "run")[0] == 0


@pytest.mark.parametrize(
    ("cause", "message"),
    [
        (OSError(errno.EMFILE, "Too many open files"), "^Too many open files: .*ulimit -n"),
        (MemoryError(), "^Out of memory: free some"),
        (OSError(errno.ENOSPC, "No space left on device"), "^The file is damaged"),
        (Fault("std::bad_alloc", 500), "^The file is damaged"),
    ],
)
def test_a_shortage_of_this_process_is_found_behind_any_other_error(cause, message):
    error = FreeMindError("The file is damaged.")
    error.__context__ = cause
    with pytest.raises(FreeMindError, match=message), shortages.explained():
        raise error
