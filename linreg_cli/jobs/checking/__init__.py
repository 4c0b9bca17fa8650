"""The CI gate: expressions, drift from a baseline, and config files."""
