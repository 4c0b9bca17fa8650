"""Mini-batch descent: a step for each few rows, on the mean of their gradients.

A row's gradient is w * z * (z'theta - y), where z holds its columns in the descent's coordinates
and the weights w have a mean of 1. Fits have rows of their own, so they descend one after another.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from linreg_cli.data.arrays import Floats
from linreg_cli.encoding.batches import Batches
from linreg_cli.exact.rational import Exact
from linreg_cli.fitting.convergence import CONVERGED, Curvature, distance_from
from linreg_cli.fitting.coordinates import coordinates_of
from linreg_cli.fitting.descent import StepRule, descend, momentum_steps
from linreg_cli.fitting.estimate import BatchRecord, DescentRecord, Estimate
from linreg_cli.fitting.least_squares import fit_least_squares
from linreg_cli.fitting.mini_batches.budget import batch_epochs
from linreg_cli.fitting.mini_batches.noise import DOMINANT, FullBatches
from linreg_cli.fitting.mini_batches.row_store import RowStore, stored_rows
from linreg_cli.fitting.mini_batches.training_rows import Gradient, TrainingRows
from linreg_cli.fitting.optimum import Optimum
from linreg_cli.fitting.problem import Problem
from linreg_cli.fitting.schedule import Schedule, trace_of
from linreg_cli.options import FitOptions
from linreg_cli.running.passes import Progress
from linreg_cli.structs import struct

LEG = 64  # steps between looks at whether descent has run away
RUNAWAY = 1e20  # times the first MSE, at which it is stopped
BLOWN_UP = 10  # times the first MSE, above which a run that ends there has diverged
EXACT_FIT = 1e-20  # of the first MSE; with no residuals, the noise too dies away


def fit_in_mini_batches(
    problem: Problem,
    batches: Batches,
    options: FitOptions,
    schedule: Schedule,
    progress: Progress | None,
) -> Estimate:
    descent = options.descent
    epochs, most_epochs = batch_epochs(problem, descent)
    with stored_rows(problem, batches, options.validation) as store:
        mini_batches = MiniBatches(
            problem=problem,
            store=store,
            size=descent.batch_size or 1,
            seed=None if descent.no_shuffle else options.validation.seed,
            most_epochs=most_epochs,
            progress=progress,
        )
        return fit_least_squares(problem, replace(schedule, epochs=epochs), mini_batches.run)


@struct(kw_only=True)
class MiniBatches:
    problem: Problem
    store: RowStore
    size: int
    seed: int | None  # None for file order
    most_epochs: int
    progress: Progress | None

    def run(self, optimum: Optimum, schedule: Schedule) -> tuple[Exact, DescentRecord]:
        """As `run_schedule`. There is a fit for each group, or for each of its folds."""
        kept, momentum = optimum.whitening.kept, schedule.momentum
        space = coordinates_of(optimum, schedule.scale)
        curvature = Curvature(*space.curvatures(kept), momentum)
        to_working = self.problem.basis_for(len(kept)).to_working
        to_space = to_working(self.problem.columns.columns, Exact.of(space.to_data)).rounded()
        weight = optimum.moments.total_weight
        first_mse, least_mse = optimum.moments.yty.over(weight), optimum.rss.over(weight)
        total_weights = weight.rounded()
        asked = None if schedule.rate is None else np.broadcast_to(schedule.rate, len(kept))

        safe_rate, rate, steps, noise_free_epochs = np.ones((4, len(kept)))
        is_noisy, noise_dominates, ran_away = np.zeros((3, len(kept)), bool)
        paths = [np.zeros((1, kept.shape[1])) for _ in kept]
        epochs_run = 0
        for fit in np.flatnonzero(kept.any(axis=1)).tolist():
            rows = self._rows_of(fit, len(kept), to_space[fit], total_weights[fit])
            safe_rate[fit] = (1 - momentum) / rows.steepest_batch(curvature.steepest[fit])
            rate[fit], steps[fit] = safe_rate[fit] if asked is None else asked[fit], rows.steps
            walk = _Walk(rows, momentum_steps(rate[fit], momentum), space.xtx[fit], first_mse[fit])
            for share in walk.run(schedule):
                self._report(rate[fit], fit + share, len(kept))
            paths[fit], ran_away[fit] = walk.path, walk.ran_away
            epochs_run = max(epochs_run, walk.epochs)
            is_noisy[fit] = rows.steps > 1 and least_mse[fit] > EXACT_FIT * first_mse[fit]
            if is_noisy[fit] and not walk.ran_away:
                full = FullBatches(space.xtx[fit], space.xty[fit], rate[fit], momentum)
                noise = full.noise(walk.path[-1], walk.epochs * rows.steps)
                noise_dominates[fit] = noise > DOMINANT * full.lag(walk.epochs * rows.steps)
                noise_free_epochs[fit] = full.epochs_to_reach(noise, walk.epochs, rows.steps)

        visited = space.to_data @ _side_by_side(paths)[..., None]
        reached = Exact.of(np.nan_to_num(visited[-1]))
        rise = optimum.moments.rss_at(reached).over(weight) / first_mse
        unstable = (rate >= curvature.largest_stable_rate) & ((rise > 1) | (steps == 1))
        diverged = ran_away | unstable | ((rise > BLOWN_UP) & (rate > safe_rate))
        distance = distance_from(optimum, reached)
        quiet_epochs = epochs_run + curvature.epochs_to_close(distance, rate) / steps
        return reached, DescentRecord(
            scale=schedule.scale,
            rate=rate,
            momentum=momentum,
            epochs=epochs_run,
            largest_stable_rate=curvature.largest_stable_rate,
            converged=(distance <= CONVERGED) & ~diverged,
            diverged=diverged,
            epochs_needed=np.where(is_noisy, noise_free_epochs, quiet_epochs),
            make_trace=partial(trace_of, optimum, visited) if schedule.keep_trace else None,
            batches=BatchRecord(
                size=self.size,
                shuffled=self.seed is not None,
                safe_rate=safe_rate,
                is_noisy=is_noisy,
                noise_dominates=noise_dominates,
                most_epochs=self.most_epochs,
            ),
        )

    def _rows_of(self, fit: int, fits: int, to_space: Floats, weight: float) -> TrainingRows:
        folds = fits // len(self.problem.groups)
        group, fold = divmod(fit, folds)
        counts = self.store.counts[group]
        count = int(counts.sum() - counts[fold] if folds > 1 else counts.sum())
        return TrainingRows(
            store=self.store,
            group=group,
            left_out=fold if folds > 1 else None,
            count=count,
            mean_weight=weight / count,
            to_space=to_space,
            size=min(self.size, count),
            shuffler=None if self.seed is None else np.random.default_rng(self.seed),
        )

    def _report(self, rate: float, done: float, fits: int) -> None:
        if self.progress:
            self.progress(
                f"Descending at rate {rate:.3g}" if fits == 1 else "Descending", done, fits
            )


class _Walk:
    """One fit's descent, in short legs so that it can be stopped before anything overflows."""

    def __init__(self, rows: TrainingRows, rule: StepRule, xtx: Floats, first_mse: float) -> None:
        self._rows, self._rule, self._xtx, self._first_mse = rows, rule, xtx, first_mse
        self._theta = np.zeros((1, len(xtx), 1))
        self._visited = bytearray(self._theta.tobytes())
        self.epochs, self.ran_away = 0, False

    @property
    def path(self) -> Floats:
        """Epoch, column. Without a trace, only its end."""
        return np.frombuffer(self._visited).reshape(-1, len(self._xtx))

    def run(self, schedule: Schedule) -> Iterator[float]:
        """Yields the share that is done."""
        done, steps = 0, schedule.epochs * self._rows.steps
        while self.epochs < schedule.epochs and not self.ran_away:
            gradients = self._rows.epoch()
            for _ in range(0, self._rows.steps, LEG):
                done += self._take_leg(islice(gradients, LEG))
                yield done / steps
                if self.ran_away:
                    break
            self.epochs += 1
            if not schedule.keep_trace:
                self._visited.clear()
            self._visited.extend(self._theta.tobytes())

    def _take_leg(self, gradients: Iterator[Gradient]) -> int:
        theta, steps = descend(self._theta, gradients, self._rule, tolerance=None)
        size = (theta.mT @ self._xtx @ theta).item()  # the mean square of the fitted values
        self.ran_away = not size <= RUNAWAY * self._first_mse
        if np.isfinite(size):
            self._theta = theta
        return steps


def _side_by_side(paths: list[Floats]) -> Floats:
    """Epoch, fit, column. A fit that was stopped stays where it was."""
    epochs = np.arange(max(map(len, paths)))
    return np.stack([path[epochs.clip(max=len(path) - 1)] for path in paths], axis=1)
