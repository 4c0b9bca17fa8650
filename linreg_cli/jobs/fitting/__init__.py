"""The steps of a fit: setup, survey, solution and the residual pass."""
