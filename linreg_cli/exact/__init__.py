"""Arithmetic that does not round: digits, rational matrices, and the moments."""
