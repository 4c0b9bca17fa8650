"""Rows in memory: arrays, coded text, and sums by key."""
