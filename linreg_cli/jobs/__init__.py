"""A short file for each command. Each only calls its steps in order."""
