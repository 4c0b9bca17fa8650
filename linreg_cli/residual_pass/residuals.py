"""The one pass over the residuals: every sum that MAE, robust errors and the findings need.

Rows are scaled by the root of their weight, columns are whitened, and residuals are in units of
the residual standard deviation, so that nothing here cancels or overflows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from linreg_cli.data.arrays import Array, Flags, Floats, Ints, as_index
from linreg_cli.data.rows import Rows, chunks
from linreg_cli.data.segments import Segments
from linreg_cli.data.tally import Tally
from linreg_cli.fitting.basis import Basis, integer_power
from linreg_cli.inference.sandwich import Serial, cluster_scores

# Each test asks how much of one of these probes the model's columns, or its residuals, explain.
ONE, RESIDUAL, SQUARE, RESET_2, RESET_3, FITTED_2, FITTED_3, FIRST_CURVE = range(8)
FULL_LEVERAGE = 1 - 1e-10


@dataclass(frozen=True)
class Plan:
    """What the pass must know of the fits."""

    basis: Basis
    target: int
    weight: int | None
    mean_weight: Floats
    intercept: bool
    transform: Floats  # working columns to whitened ones, then the optimum, then the line reached
    inverse_sd: Floats  # of the residuals; zero where they are only rounding error
    rows: Ints
    rank: Ints
    outlier: Floats  # a squared studentised residual above this rules the fit
    low: Floats  # fit, variable
    high: Floats
    curves: dict[int, list[int]]  # for each power, the variables to try it on
    errors: str  # classic, hc1, hc3, hac or cluster
    lags: Ints
    cluster: int | None


@dataclass
class Evidence:
    """Sums over a stretch of rows, for the fits in `fits`."""

    fits: Ints
    sums: dict[str, Array] = field(default_factory=dict)
    serial: dict[int, Serial] = field(default_factory=dict)
    clusters: Tally = field(default_factory=lambda: Tally(2))

    def __post_init__(self) -> None:
        self.max_cook = np.zeros(len(self.fits))
        self.first, self.last = np.full((2, len(self.fits)), np.nan)  # residuals, for the steps

    def add(self, later: "Evidence") -> None:
        at = np.searchsorted(self.fits, later.fits)
        for name, values in later.sums.items():
            if name not in self.sums:
                self.sums[name] = np.zeros((len(self.fits), *values.shape[1:]))
            self.sums[name][at] += values
        if later.sums:
            self.sums["steps"][at] += np.nan_to_num(np.square(later.first - self.last[at]))
        self.max_cook[at] = np.maximum(self.max_cook[at], later.max_cook)
        self.first[at] = np.where(np.isnan(self.first[at]), later.first, self.first[at])
        self.last[at] = np.where(np.isnan(later.last), self.last[at], later.last)
        for fit, serial in later.serial.items():
            self.serial[fit] = self.serial[fit].then(serial) if fit in self.serial else serial
        if later.clusters.axes[0]:
            self.clusters.add(later.clusters.piece())


@dataclass(frozen=True)
class RowMeasures:
    left_out: Floats  # the row's error under the fit to all the others
    standardised: Floats
    leverage: Floats
    cook: Floats  # NaN at full leverage
    influential: Flags
    stands_out: Flags  # influential, or perhaps so together with others

    def take(self, rows: Array | slice) -> "RowMeasures":
        return RowMeasures(*(values[rows] for values in vars(self).values()))

    @staticmethod
    def joined(parts: Sequence["RowMeasures"]) -> "RowMeasures":
        return RowMeasures(
            *map(np.concatenate, zip(*(vars(p).values() for p in parts), strict=True))
        )


def examine(rows: Rows, fits: Ints, plan: Plan) -> tuple[Evidence, RowMeasures]:
    """`rows` are sorted by their entry in `fits`."""
    if len(rows) <= plan.basis.chunk_rows:
        return _examine_chunk(rows, fits, plan)
    total = Evidence(Segments(fits).keys)
    measures = []
    for chunk in chunks(len(rows), plan.basis.chunk_rows):
        evidence, measured = _examine_chunk(rows.take(chunk), fits[chunk], plan)
        total.add(evidence)
        measures.append(measured)
    return total, RowMeasures.joined(measures)


def _examine_chunk(rows: Rows, fits: Ints, plan: Plan) -> tuple[Evidence, RowMeasures]:
    segments = Segments(fits)
    centred = rows.values - segments.spread(plan.basis.centre)
    mapped = plan.basis.expand(rows, centred).times(plan.transform, segments)
    whitened, fitted, reached = mapped[:-2], mapped[-2], mapped[-1]
    residual = centred[plan.target] - fitted
    absolute = np.abs(centred[plan.target] - reached)
    scaled = residual * segments.spread(plan.inverse_sd)
    evidence = Evidence(segments.keys)
    sums = evidence.sums
    root_weight = None
    if plan.weight is not None:
        weight = rows.values[plan.weight]
        sums["log_weight"] = segments.sum(np.log(weight))
        whitened *= np.sqrt(weight)
        scaled *= np.sqrt(weight)
        relative = weight / segments.spread(plan.mean_weight)
        absolute *= relative
        root_weight = np.sqrt(relative)
    sums["absolute"] = segments.sum(absolute)

    probes = _probes(scaled, fitted, centred, root_weight, segments, plan)
    sums["explained"] = segments.cross(whitened, probes)
    sums["products"] = segments.cross(few := probes[: RESET_3 + 1], few)
    sums["with_residual"] = segments.cross(scaled[None], probes[FITTED_2:])[:, 0]
    sums["lengths"] = segments.sum_of_squares(probes)
    steps = np.diff(scaled, prepend=0)
    steps[segments.starts] = 0
    sums["steps"] = segments.sum_of_squares(steps)
    evidence.first, evidence.last = scaled[segments.starts], scaled[segments.ends - 1]
    sums["at_low"] = segments.sum(rows.values == segments.spread(plan.low))
    sums["at_high"] = segments.sum(rows.values == segments.spread(plan.high))

    leverage = np.einsum("ij,ij->j", whitened, whitened)
    alone = leverage > FULL_LEVERAGE
    inflation = 1 / np.where(alone, np.nan, 1 - leverage)
    studentised = probes[SQUARE] * inflation
    cook = studentised * leverage * inflation / segments.spread(np.maximum(plan.rank, 1))
    evidence.max_cook = segments.reduce(np.maximum, cook)
    influential = alone | (cook > 1) | (studentised > segments.spread(plan.outlier))
    # At most 100 rows of a fit can pass the first of these, and 100 a column the second.
    stands_out = studentised > segments.spread(np.maximum(4, plan.rows / 100))
    stands_out |= influential | (leverage > segments.spread((5 * plan.rank / plan.rows).clip(0.01)))

    if plan.errors != "classic":
        scores = whitened * (scaled * inflation if plan.errors == "hc3" else scaled)
        _add_scores(evidence, scores, rows, fits, segments, plan)
    standardised = scaled * np.sqrt(inflation)
    return evidence, RowMeasures(
        residual * inflation, standardised, leverage, cook, influential, stands_out
    )


def _probes(
    residual: Floats,
    fitted: Floats,
    centred: Floats,
    root_weight: Floats | None,
    segments: Segments,
    plan: Plan,
) -> Floats:
    probes = np.empty((FIRST_CURVE + sum(map(len, plan.curves.values())), len(residual)))
    probes[ONE], probes[RESIDUAL], probes[SQUARE] = 1, residual, residual * residual
    unit = segments.spread(1 / np.where(plan.high > plan.low, plan.high - plan.low, 1))
    bend = fitted * unit[plan.target]
    probes[FITTED_2] = bend * bend
    probes[FITTED_3] = probes[FITTED_2] * bend
    if root_weight is not None or not plan.intercept:  # here centring would change Ramsey's test
        bend += segments.spread(plan.basis.centre[:, plan.target]) * unit[plan.target]
        bend *= 1 if root_weight is None else root_weight
    probes[RESET_2] = bend * bend
    probes[RESET_3] = probes[RESET_2] * bend

    centred *= unit
    at = FIRST_CURVE
    for power, variables in plan.curves.items():
        values = centred[as_index(variables)]
        np.multiply(integer_power(values, power - 1), values, out=probes[at : at + len(values)])
        at += len(values)
    if root_weight is not None:
        probes[FITTED_2:] *= root_weight
    return probes


def _add_scores(
    evidence: Evidence, scores: Floats, rows: Rows, fits: Ints, segments: Segments, plan: Plan
) -> None:
    if plan.cluster is not None:
        evidence.clusters.add(cluster_scores(scores, fits, rows.texts[plan.cluster]))
    elif plan.errors == "hac":
        for fit, start, end in zip(segments.keys, segments.starts, segments.ends, strict=True):
            evidence.serial[int(fit)] = Serial.of(scores[:, start:end], int(plan.lags[fit]))
    else:
        evidence.sums["scores"] = segments.cross(scores, scores)
