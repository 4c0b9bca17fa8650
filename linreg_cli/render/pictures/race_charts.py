"""The loss curves of a race of rates, one over another."""

import numpy as np

from linreg_cli.render.pictures.chart import GUIDE, Chart, Layer, Line, Look, look_of, short
from linreg_cli.render.pictures.epochs import drawn_epochs, epoch_ruler, mse_ruler
from linreg_cli.scenes.scene import Trail
from linreg_cli.wording import number

MOST_GROUPS = 6
HEADROOM = 10  # times the first MSE; a diverging run leaves the chart there


def race(trail: Trail) -> list[Chart]:
    """A chart for each group."""
    return [_race_of(trail, fit) for fit in range(min(len(trail.groups), MOST_GROUPS))]


def _race_of(trail: Trail, fit: int) -> Chart:
    curves: list[Layer] = []
    for at, lane in enumerate(trail.race):
        mse, look, label = lane.path.mse[:, fit], look_of(at), f"rate {number(lane.rate, 3)}"
        epochs = drawn_epochs(mse[:, None], until_blown_up=bool(lane.diverged[fit]))
        if lane.diverged[fit]:
            label += ", diverges"
            if not np.ptp(mse):  # it stood still, beside groups for which the rate is stable
                epochs, label = epochs[:1], f"{label} (not run)"
        curves.append(Line(epochs.astype(float), mse[epochs], look, label))
        if lane.path.val_mse is not None and not lane.diverged[fit]:
            held_out = lane.path.val_mse[epochs, fit]
            curves.append(Line(curves[-1].x, held_out, Look(look.colour, dashed=True), thin=True))
    least, last = trail.optimum.mse[fit], max(each.x[-1] for each in curves)
    ends, heights = np.array([0, max(1, last)]), np.concatenate([each.y for each in curves])
    level = Line(ends, np.full(2, least), GUIDE, f"least possible, {number(least, 4)}", thin=True)
    title = "MSE by epoch"
    if trail.groups[fit]:
        title += f": {short(trail.groups[fit], 24)}"
    notes = [f"Scale {trail.scale}{trail.manner}."]
    if trail.path.val_mse is not None:
        notes.append("Thin lines are the held-out rows'.")
    if fit == MOST_GROUPS - 1 and len(trail.groups) > MOST_GROUPS:
        notes.append(f"The first {MOST_GROUPS} groups of {len(trail.groups):,}.")
    y = mse_ruler(heights.clip(max=HEADROOM * trail.path.mse[0, fit]), least)
    return Chart(title, epoch_ruler(int(last)), y, [level, *curves], note=" ".join(notes))
