"""A finished run as a scene."""

from dataclasses import replace

import numpy as np

from linreg_cli.model.fit_run import FitRun
from linreg_cli.scenes.curves import axis_of, cells_of, curves_of, in_order, is_crowded, only_column
from linreg_cli.scenes.descent import surface_of, trail_of
from linreg_cli.scenes.effects import effects_of
from linreg_cli.scenes.points import points_of, thinned
from linreg_cli.scenes.replay import FitReplay
from linreg_cli.scenes.scene import Scene


@np.errstate(all="ignore")
def scene_of(run: FitRun, name: str | None = None) -> Scene | None:
    """None where no descent ran, as with too few rows. The run must have kept its trace."""
    estimate, problem, sample, plan = run.estimate, run.fitted.problem, run.fitted.sample, run.plan
    ran = estimate.kept.any(axis=1)
    if not ran.any():
        return None
    shown = np.asarray(ran if run.has_failed else ~estimate.failed)
    flagged = run.case.influential & shown[sample.fits]
    chosen = thinned(sample, shown[sample.fits], flagged, run.options.validation.seed)
    drawn = sample.take(chosen)
    drawn = replace(drawn, rows=drawn.rows.compact())

    axis, encoding = axis_of(plan, drawn.rows), problem.encoding
    has_one_column = only_column(plan.design) is not None
    if has_one_column and any(map(is_crowded, drawn.rows.categories)):
        axis, has_one_column = None, False  # a line for each level would hide the slope
    cells, series_name = cells_of(encoding, drawn.rows, has_one_column)
    series = cells if series_name else None
    if (hue := plan.encoder.hue) is not None:
        series, series_name = in_order(drawn.rows.texts[hue]), hue
    curves = curves_of(run, drawn, cells, series) if axis else []
    effects, effects_left_out = ([], 0) if axis else effects_of(run, drawn, series)
    total, ranks = int(problem.rows[shown].sum()), set((problem.rows - estimate.df)[shown].tolist())
    colours = series.codes if series else np.full(len(chosen), -1)
    return Scene(
        name=name,
        target=encoding.variables[encoding.target].name,
        summary=None if run.has_failed else run.summary,
        failure=estimate.failures[int(ran.argmax())] if run.has_failed else None,
        model=lambda: run.model,
        is_huber=estimate.huber is not None,
        files=plan.files,
        counts=run.account.of_all(),
        rows=total,
        points=points_of(estimate, drawn, flagged[chosen], colours, total),
        flagged_left_out=int(flagged.sum() - flagged[chosen].sum()),
        series_name=series_name,
        series=[*series.labels] if series else [],
        axis=axis,
        curves=curves,
        curves_left_out=len(cells.labels) - len(curves) if axis else 0,
        effects=effects,
        effects_left_out=effects_left_out,
        level=run.options.modelling.level,
        rank=ranks.pop() if len(ranks) == 1 else None,
        replay=FitReplay(run, drawn, cells),
        is_penalised=estimate.penalties is not None,
        penalty_path=estimate.penalties.path if estimate.penalties else None,
        trail=trail_of(run, shown),
        surface=surface_of(estimate),
    )
