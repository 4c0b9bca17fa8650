"""How many epochs of mini-batches to run: unlike those on the moments, each visits every row."""

from linreg_cli.errors import UsageError
from linreg_cli.fitting.problem import Problem
from linreg_cli.options import Descent
from linreg_cli.wording import counted

USUAL_EPOCHS, USUAL_STEPS, USUAL_ROWS = 1000, 200_000, 20_000_000  # a few seconds
MOST_STEPS, MOST_ROWS = 10_000_000, 1_000_000_000  # a few minutes


def batch_epochs(problem: Problem, options: Descent) -> tuple[int, int]:
    """The epochs to run, and the most that may be asked for."""
    size, rows = options.batch_size or 1, max(1, int(problem.rows.sum()))
    steps = max(1, int((-(-problem.rows // size)).sum()))
    runs = max(1, len(options.rates)) + problem.folds - 1  # each row trains all folds but its own
    most = min(MOST_STEPS // (steps * runs), MOST_ROWS // (rows * runs))
    usual = max(1, min(USUAL_EPOCHS, USUAL_STEPS // steps, USUAL_ROWS // rows, most))
    epochs = options.epochs or usual
    if epochs > most:
        fewer = f"--epochs {most} or fewer, " if most else ""
        raise UsageError(
            f"{counted(epochs, 'epoch')} at --batch-size {size} would take "
            f"{epochs * steps * runs:,} steps over {epochs * rows * runs:,} rows, and the limit is "
            f"{MOST_STEPS:,} steps or {MOST_ROWS:,} rows. Use {fewer}a larger --batch-size, or "
            "none, with which an epoch needs no rows."
        )
    return epochs, most
