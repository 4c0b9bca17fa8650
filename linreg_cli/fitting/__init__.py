"""Step 3: from moments to coefficients, by gradient descent. A file for each way to fit."""
