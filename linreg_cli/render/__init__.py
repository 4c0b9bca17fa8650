"""Finished results as tables, JSON, CSV, JUnit and pictures. Nothing here computes statistics."""
