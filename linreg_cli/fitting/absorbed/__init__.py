"""Fixed effects that are fitted without a column for each level. Start with `within.py`."""
