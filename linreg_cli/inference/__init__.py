"""Step 5: covariances, tests and metrics, by R's conventions. What is undefined is NaN."""
