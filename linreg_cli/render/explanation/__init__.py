"""A fit in plain words, for the report and --explain."""
