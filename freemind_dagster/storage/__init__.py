"""The home folder: its sources, its journal and its warehouse, and the questions asked of them."""
