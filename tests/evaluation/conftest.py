from tests.support.learning import _original, filled, known, labels_file, rows, small_corpus

__all__ = ["_original", "filled", "known", "labels_file", "rows", "small_corpus"]
