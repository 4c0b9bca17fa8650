"""The path that descent took, and the surface that it ran on."""

from linreg_cli.data.arrays import Flags
from linreg_cli.fitting.estimate import Estimate, Trace
from linreg_cli.model.fit_run import FitRun
from linreg_cli.options import Descent
from linreg_cli.scenes.scene import Lane, Surface, Trail
from linreg_cli.wording import manner_of_descent


def trail_of(run: FitRun, shown: Flags) -> Trail:
    history, estimate = run.history, run.estimate
    assert history is not None
    trace, own = history.trace, shown[estimate.kept.any(axis=1)]
    optimum = estimate.optimum.rounded()[shown, -len(history.terms) :, 0]
    least_mse = estimate.optimal_rss.over(estimate.problem.moments.total_weight)
    descent, batches = estimate.descent, estimate.descent.batches
    rates = set(descent.rate[shown].tolist())
    return Trail(
        groups=[group for group, keep in zip(history.groups, own, strict=True) if keep],
        terms=history.terms,
        path=trace if own.all() else trace.of_fits(own),
        optimum=Trace(optimum, least_mse[shown]),
        scale=estimate.descent.scale,
        rate=rates.pop() if len(rates) == 1 else None,
        manner=manner_of_descent(
            descent.momentum, batches.size if batches else None, not batches or batches.shuffled
        ),
        race=[
            Lane(rate, path.of_fits(own), runner.record.diverged[shown])
            for (rate, path), runner in zip(history.race, descent.race, strict=True)
        ],
        was_chosen=run.options.descent != Descent(),
    )


def surface_of(estimate: Estimate) -> Surface | None:
    if estimate.kept.shape != (1, 2) or not (estimate.kept & estimate.problem.reported).all():
        return None
    moments = estimate.problem.moments
    intercept, slope = estimate.optimum.rounded()[0, :, 0].tolist()
    surface = Surface(
        optimum=(intercept, slope),
        least_mse=float(estimate.optimal_rss.over(moments.total_weight)[0]),
        mean=float(moments.means[0, 1]),
        variance=float(moments.deviations[0, 1] ** 2),
    )
    return surface.standardised() if estimate.descent.scale == "standard" else surface
