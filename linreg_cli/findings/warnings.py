"""Warnings: the fit is what was asked for, but what was asked for may not be what was meant."""

from collections.abc import Iterator

from linreg_cli.fitting.problem import Solution
from linreg_cli.inference.covariance import Uncertainty
from linreg_cli.inference.fitted import Analysis
from linreg_cli.options import FitOptions, Modelling, Validation
from linreg_cli.wording import counted

FEW_CLUSTERS = 30


def warnings_for(analysis: Analysis, spread: Uncertainty, options: FitOptions) -> list[str]:
    solution = analysis.solution
    if solution.failed.all():
        return []
    failed, groups = int(solution.failed.sum()), len(solution.groups)
    return [
        *_about_errors(solution, spread, options.modelling),
        *_about_validation(analysis, options.validation),
        *[f"{counted(failed, 'group')} of {groups:,} could not be fitted."] * bool(failed),
    ]


def _about_errors(solution: Solution, spread: Uncertainty, modelling: Modelling) -> Iterator[str]:
    good = ~solution.failed
    if spread.clusters is not None and (fewest := spread.clusters[good].min()) < FEW_CLUSTERS:
        yield (
            f"With only {counted(fewest, 'cluster')}, clustered standard errors tend to be too "
            f"small. They are dependable from about {FEW_CLUSTERS} clusters."
        )
    if modelling.lags and 2 * modelling.lags > (rows := solution.rows[good].min()):
        yield (
            f"With {counted(modelling.lags, 'lag')} for {counted(rows, 'row')}, standard errors "
            "tend to be too small. Use fewer --lags."
        )


def _about_validation(analysis: Analysis, validation: Validation) -> Iterator[str]:
    solution, errors = analysis.solution, analysis.inspection.errors
    good = ~solution.failed
    if validation.folds > 1 and solution.fold_fits[1][good].any():
        yield "Descent diverges in a fold, so validation is undefined. Lower the --learning-rate."
    elif skipped := int(errors.skipped[good].sum()):
        yield (
            f"Validation skipped {counted(skipped, 'row')} that the other rows cannot predict, "
            "as when a level occurs only there."
        )
    elif validation.holdout is not None and not errors.rows.any():
        yield "No row was held out, so validation is undefined. Use a larger --holdout."
