"""Warnings: the fit is what was asked for, but what was asked for may not be what was meant."""

from collections.abc import Iterator

import numpy as np

from linreg_cli.data.arrays import Flags
from linreg_cli.inference.fitted import Fitted
from linreg_cli.options import FitOptions, Modelling, Validation
from linreg_cli.residual_pass.prediction_errors import PredictionErrors
from linreg_cli.wording import counted, listed, quoted

FEW_CLUSTERS = 30


def warnings_for(fitted: Fitted, options: FitOptions) -> Iterator[str]:
    failed, groups = len(fitted.estimate.failures), len(fitted.problem.groups)
    if failed == groups:
        return
    yield from _about_errors(fitted, options.modelling)
    yield from _about_validation(fitted, options.validation)
    penalties = fitted.estimate.penalties
    if penalties and penalties.rough[~fitted.estimate.failed].any():
        yield (
            "The columns are so tangled that the search's descents ran out of epochs, so another "
            "penalty may validate a little better. The fit is exact for the penalty shown."
        )
    yield from _about_huber(fitted)
    if failed:
        yield f"{counted(failed, 'group')} of {groups:,} could not be fitted."


def _about_errors(fitted: Fitted, modelling: Modelling) -> Iterator[str]:
    good, clusters = ~fitted.estimate.failed, fitted.covariance.clusters
    if clusters is not None and (fewest := clusters[good].min()) < FEW_CLUSTERS:
        yield (
            f"With only {counted(fewest, 'cluster')}, clustered standard errors tend to be too "
            f"small. They are dependable from about {FEW_CLUSTERS} clusters."
        )
    if names := _cancelled_in_clusters(fitted):
        yield (
            f"These have no standard error: {listed([*map(quoted, names)])}. The model makes "
            "their residuals cancel in every cluster, so the clusters cannot show how they vary. "
            "Use more clusters, or --se hc1 in place of --cluster if the rows are independent."
        )
    if (repaired := fitted.covariance.repaired) is not None and repaired[good].any():
        where = f" in {counted(repaired[good].sum(), 'group')}" if len(good) > 1 else ""
        yield (
            f"The two-way clustered covariance is not positive semi-definite{where}, so its "
            "negative eigenvalues were set to zero, as vcovCL(fix = TRUE) does. The errors then "
            "depend on the columns' units. Compare them with those of each --cluster alone."
        )
    if modelling.lags and 2 * modelling.lags > (rows := fitted.problem.rows[good].min()):
        yield (
            f"With {counted(modelling.lags, 'lag')} for {counted(rows, 'row')}, standard errors "
            "tend to be too small. Use fewer --lags."
        )


def _cancelled_in_clusters(fitted: Fitted) -> list[str]:
    estimate, covariance = fitted.estimate, fitted.covariance
    if covariance.clusters is None:
        return []
    cancelled = covariance.cancels(estimate.whitening.inverse_root)
    cancelled &= estimate.kept & fitted.problem.reported
    in_some_fit = cancelled[~estimate.failed & (covariance.clusters > 1)].any(axis=0)
    return [fitted.problem.columns.names[at] for at in np.flatnonzero(in_some_fit)]


def _about_huber(fitted: Fitted) -> Iterator[str]:
    estimate, huber = fitted.estimate, fitted.estimate.huber
    if huber is None:
        return
    good = ~estimate.failed & estimate.descent.converged

    def where(fits: Flags) -> str:
        return f" in {counted(fits.sum(), 'group')}" if len(fits) > 1 else ""

    if (exact := good & (huber.scale == 0) & (huber.outside > 0)).any():
        yield (
            f"Most rows lie exactly on one line{where(exact)}, so Huber's scale and standard "
            "errors are 0, and the other rows have no weight. If those rows are sound, drop --loss."
        )
    if (loose := good & huber.is_loose).any():
        yield (
            f"Huber's line is not the only best one{where(loose)}: a coefficient rests only on "
            "rows that disagree, as in a level of two rows. It lies between them, and its "
            "standard error is too small. Check the least trusted rows."
        )


def _about_validation(fitted: Fitted, validation: Validation) -> Iterator[str]:
    good, folds = ~fitted.estimate.failed, fitted.estimate.folds
    errors = fitted.totals.get(PredictionErrors) or PredictionErrors.empty(len(good))
    if folds and folds.diverged[good].any() and fitted.estimate.penalties:
        yield "Without one of its folds a fit cannot be made, so its validation is undefined."
    elif folds and folds.diverged[good].any() and fitted.estimate.huber:
        yield "Descent stops short in a fold, so validation is undefined. Raise --epochs."
    elif folds and folds.diverged[good].any():
        yield "Descent diverges in a fold, so validation is undefined. Lower the --learning-rate."
    elif skipped := int(errors.skipped[good].sum()):
        yield (
            f"Validation skipped {counted(skipped, 'row')} that the other rows cannot predict, "
            "as when a level occurs only there."
        )
    elif validation.holdout is not None and not errors.rows.any():
        yield "No row was held out, so validation is undefined. Use a larger --holdout."
