"""Huber's fit, which gives wild targets less weight. Each epoch is a pass over the rows.

Read `sums.py`, `steps.py`, `descent.py` and `fit.py`, in that order.
"""
