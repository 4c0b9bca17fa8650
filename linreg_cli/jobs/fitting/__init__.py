"""The steps of a fit: setup, survey, solution, residual pass, findings, summary."""
