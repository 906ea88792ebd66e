"""What can't be recomputed, one module for each kind of record."""
