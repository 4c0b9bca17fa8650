"""What a model says of each predictor, as comparisons that a reader can picture."""
