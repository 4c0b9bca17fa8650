"""Step 6: why a fit should not be believed. A file for each finding: its sums, rule and message."""
