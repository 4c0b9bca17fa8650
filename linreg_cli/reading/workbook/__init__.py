"""Workbooks: a sheet becomes CSV text, and is read by the same rules."""
