"""Mini-batch and stochastic descent, which take their gradients from the rows.

Read `row_store.py`, `training_rows.py` and `fit.py`, in that order. `budget.py` limits the epochs,
and `noise.py` tells the batches' noise from a lack of them.
"""
