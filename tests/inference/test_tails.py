import numpy as np
import pytest

from linreg_cli.inference.coefficients import two_sided_p


@pytest.mark.parametrize(
    ("t", "df", "expected"),
    [
        (113, 417.0, 7.134244498e-315),
        (37.8, 1000000.0, 1.893399416e-312),
        (150000000, 42.0, 6.027438561e-311),
        (500, 1000.0, 0),
    ],
)  # R's 2 * pt(-t, df)
def test_p_values_below_the_normal_floats(t, df, expected):
    assert two_sided_p(np.array([t]), np.array([df])) == pytest.approx([expected], 1e-8, 0)
