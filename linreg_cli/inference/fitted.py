"""An estimate with what the residual pass found out about it: all that later steps work from."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from linreg_cli.data.arrays import Floats
from linreg_cli.encoding.batches import Batches
from linreg_cli.encoding.encoder import Encoder
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.fitting.lines import Lines
from linreg_cli.fitting.problem import Problem
from linreg_cli.inference import covariance, diagnostics, huber
from linreg_cli.inference.covariance import Covariance
from linreg_cli.inference.metrics import AbsoluteErrors
from linreg_cli.options import Modelling
from linreg_cli.residual_pass.run import run_residual_pass
from linreg_cli.residual_pass.sample import Drawn, Sample, Sampler
from linreg_cli.residual_pass.totals import Summer, Totals
from linreg_cli.residual_pass.validation import Validator
from linreg_cli.structs import struct

FEW_SAMPLED = 0.25  # of the rows; the sample needs the leverage of each


@struct(kw_only=True)
class Fitted:
    problem: Problem
    estimate: Estimate
    totals: Totals
    covariance: Covariance
    sample: Sample
    sample_share: Floats  # for each fit, the chance that an ordinary row is in the sample

    @cached_property
    def lines(self) -> Lines:
        """With the covariance that intervals need."""
        root = self.covariance.root_in(self.estimate.working_whitening)
        return replace(self.estimate.lines, covariance_root=root)


def examine_residuals(
    estimate: Estimate,
    batches: Batches,
    encoder: Encoder,
    modelling: Modelling,
    more: Sequence[Summer],
) -> Fitted:
    """One pass, for the totals that inference needs and any `more`."""
    validation = encoder.validation
    sampler, validator = Sampler.of(estimate, validation.seed), Validator.of(estimate, validation)
    summers: list[Summer] = [
        AbsoluteErrors.of,
        *covariance.summers(estimate, modelling, encoder.labels_of(encoder.clusters)),
        *diagnostics.summers(estimate),
        *huber.summers(estimate),
        *validator.summers,
        sampler,
        *more,
    ]
    of_held_out = None if validation.holdout is None else validator.of_held_out
    may_factor = modelling.errors not in ("cluster", "hac")
    may_screen = modelling.errors == "classic" and validation.cv != "loo" and not estimate.huber
    may_screen &= sampler.share.max() < FEW_SAMPLED
    totals = run_residual_pass(estimate, batches, summers, of_held_out, may_factor, may_screen)
    return Fitted(
        problem=estimate.problem,
        estimate=estimate,
        totals=totals,
        covariance=covariance.covariance_of(estimate, totals, modelling),
        sample=totals[Drawn].finished(estimate.problem.groups),
        sample_share=sampler.share,
    )
