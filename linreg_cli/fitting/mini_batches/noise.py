"""Why mini-batches stop short of the optimum: too few steps, or the batches' noise.

The same steps on the gradient of all the rows have a closed form. Their distance from the optimum
is the lag, which more epochs cure. The run's distance from them is the noise, which they do not.
Both are measured as the MSE that they add.
"""

import numpy as np

from linreg_cli.data.arrays import Floats

DOMINANT = 4  # times the lag, from which the noise is to blame
NEGLIGIBLE = 0.01  # of the noise: a lag that is not worth more epochs
MOST_EPOCHS = 1e16


class FullBatches:
    """Descent from zero on all the rows of one fit, along each eigenvector of Z'Z / n."""

    def __init__(self, xtx: Floats, xty: Floats, rate: float, momentum: float) -> None:
        values, vectors = np.linalg.eigh(xtx)
        curved = values > 1e-15 * values[-1]
        self._values, self._vectors = values[curved], vectors[:, curved]
        self._optimum = self._vectors.T @ xty[:, 0] / self._values
        # error[k + 1] = (1 + momentum - rate * eigenvalue) * error[k] - momentum * error[k - 1]
        self._step = np.tile([[0.0, -momentum], [1, 0]], (len(self._values), 1, 1))
        self._step[:, 0, 0] = 1 + momentum - rate * self._values

    def _error(self, steps: int) -> Floats:
        return -self._optimum * np.linalg.matrix_power(self._step, steps)[:, 0].sum(axis=1)

    def lag(self, steps: int) -> float:
        return float(self._values @ np.square(self._error(steps)))

    def noise(self, theta: Floats, steps: int) -> float:
        away = self._vectors.T @ theta - self._optimum - self._error(steps)
        return float(self._values @ np.square(away))

    def epochs_to_reach(self, noise: float, epochs: int, steps_per_epoch: int) -> float:
        """After which little but the noise is left."""
        while epochs < MOST_EPOCHS and not self.lag(epochs * steps_per_epoch) <= NEGLIGIBLE * noise:
            epochs += 1 + epochs // 4
        return epochs
