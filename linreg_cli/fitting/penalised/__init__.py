"""Ridge, the lasso and the elastic net. With s_j the SD of column j, they minimise

    MSE / 2 + lasso * sum(|s_j b_j|) + ridge / 2 * sum((s_j b_j)^2)

Read `proximal.py`, `active_set.py`, `search.py`, `tail.py` and `fit.py`, in that order.
"""
