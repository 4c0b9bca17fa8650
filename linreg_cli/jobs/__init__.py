"""Fit, predict, score, check and describe: plain functions for the CLI and for Python."""
