"""Rebuild the shipped weights from the corpus: `python -m freemind_dagster.classifier.rebuild`."""

from freemind_dagster.classifier.store import SHIPPED_FILE, write_atomically
from freemind_dagster.classifier.training import train

if __name__ == "__main__":
    write_atomically(SHIPPED_FILE, train().model.to_bytes())
    print(f"Wrote {SHIPPED_FILE} ({SHIPPED_FILE.stat().st_size / 1e6:.1f} MB).")
