"""Step 2: one read of the data, which adds up the moments of each group and fold."""
