"""Rebuild the shipped weights of `service` and `motif`: `python -m freemind_dagster.classifier.declared.rebuild`."""

from freemind_dagster.classifier.declared.store import shipped_file
from freemind_dagster.classifier.declared.training import train
from freemind_dagster.classifier.store import write_atomically
from freemind_dagster.storage import labels_toml

if __name__ == "__main__":
    for label in labels_toml.shipped():
        file = shipped_file(label.name)
        write_atomically(file, train(label).to_bytes())
        print(f"Wrote {file} ({file.stat().st_size / 1e6:.1f} MB).")
