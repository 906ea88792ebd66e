import pytest

from freemind_dagster.domain import progress


@pytest.mark.parametrize(
    ("count", "line"),
    [(2, "  A1: 2 of 100, 12.5 s each, 20 min 25 s left"), (50, "  A1: 50 of 100, 2.0 a second, 25 s left"), (0, None)],
)
def test_the_pace_is_readable_however_slow(monkeypatch, count, line):
    said = []
    monkeypatch.setattr(progress.time, "monotonic", lambda: 0)
    shown = progress.Progress(said.append, "A1", 100)
    monkeypatch.setattr(progress.time, "monotonic", lambda: 25)
    shown.advance(count)
    assert said == ([line] if line else [])
