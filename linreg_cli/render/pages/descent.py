"""What a fit's page says of its descent."""

from linreg_cli.render.document import Page, PageColumn, PageTable, figure
from linreg_cli.results import DescentRun, GroupedFit, RaceRun, Summary, good_fits
from linreg_cli.wording import manner_of_descent, number


def manner(descent: DescentRun) -> str:
    return manner_of_descent(descent.momentum, descent.batch_size, bool(descent.shuffled))


def race_part(summary: Summary) -> Page:
    rows = [(label, fit, run) for label, fit in good_fits(summary) for run in fit.descent.runs]
    if not rows:
        return []
    outcomes = [_outcome(run, fit.descent) for _, fit, run in rows]
    columns = [
        PageColumn("rate", [number(run.learning_rate) for *_, run in rows]),
        PageColumn("epochs", [f"{run.epochs:,}" for *_, run in rows]),
        PageColumn("MSE", [figure(run.mse) for *_, run in rows]),
        PageColumn("outcome", outcomes, numeric=False),
    ]
    if isinstance(summary, GroupedFit):
        columns.insert(
            0, PageColumn(summary.by, [label or "" for label, *_ in rows], numeric=False)
        )
    return [PageTable("Race of rates", columns, labels=len(columns) - 3)]


def _outcome(run: RaceRun, winner: DescentRun) -> str:
    if run.diverged:
        return "diverged"
    ended = "converged" if run.converged else "not converged"
    return f"{ended}; the fit shown" if run.learning_rate == winner.learning_rate else ended
