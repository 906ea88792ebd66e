"""The one way to run: lock, finish interrupted work, import, materialise, publish, alert."""
