import numpy as np
import pytest
from following_advice import choices, findings, following, line, said


@pytest.mark.parametrize("rows", [200, 50_000])
@pytest.mark.parametrize("spread", [lambda x: x, lambda x: 0.5 + abs(x - 5.5)])
def test_a_fan_or_a_bow_tie_names_its_predictor(rows, spread):
    frame, e = line(rows)
    frame["y"] += 5 * frame.z + spread(frame.x) * e
    assert "changes with 'x'" in said(frame, "unequal_variance")


def test_levels_with_unlike_noise():
    frame, e = line()
    frame["g"] = np.resize([*"abcd"], len(frame))
    frame["y"] += e * np.where(frame.g == "c", 4, 1)
    assert "--se hc3" in said(frame, "unequal_variance", x=["x", "z", "g"])


def test_the_right_weights_clear_it():
    frame, e = line()
    frame = frame.assign(y=frame.y + frame.x * e, w=frame.x**-2)
    assert said(frame, "unequal_variance", weights="w") is None


@pytest.mark.parametrize(
    ("target", "offers"),
    [(lambda x, e: np.exp(x / 5 + e / 5), 2), (lambda x, e: 100 + 20 * x + (11 - x) * e, 1)],
)
def test_a_log_is_offered_only_where_it_helps(linreg, write, target, offers):
    frame, e = line()
    frame["y"] = target(frame.x, e)
    command = ["fit", write(frame.to_csv(index=False)), "--y", "y"]
    offered = choices(findings(linreg, *command)["unequal_variance"])
    assert len(offered) == offers
    for choice in offered:
        assert "unequal_variance" not in findings(linreg, *following(command, choice))
