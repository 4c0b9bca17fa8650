"""A value repeats far from all the others, as a code for a gap such as -999 does."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, partial

import numpy as np

from linreg_cli.data.arrays import Flags, Floats, Ints, as_index
from linreg_cli.data.segments import Segments
from linreg_cli.findings.case import Case, Caveat, Rule, Sentinel
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.inference.fitted import Fitted
from linreg_cli.reading.cells.dates import date_text
from linreg_cli.reading.cells.profiles import DATE
from linreg_cli.reading.dataset import Measure
from linreg_cli.residual_pass.residuals import Residuals
from linreg_cli.residual_pass.sample import Sample
from linreg_cli.residual_pass.totals import Summer, SumsByFit
from linreg_cli.structs import struct
from linreg_cli.wording import counted, listed, number, quoted, typed

NINES = [9, 0.99, 9.9, 9.99, 9.999, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99]
NINES += [10**digits - 1 for digits in range(2, 11)]
USUAL_CODES = np.sort([*NINES[1:], *(-value for value in NINES), -888, -8888, -777, -32768])


@struct(frozen=False)
class AtTheExtremes(SumsByFit):
    """Fit, column of numbers: how many rows have its lowest value, and how many its highest."""

    at_low: Ints
    at_high: Ints

    @staticmethod
    def of(low: Floats, high: Floats, residuals: Residuals) -> "AtTheExtremes":
        segments, own = residuals.segments, residuals.batch.extents.take(slice(low.shape[1]))

        def count(extreme: Floats, reached: Flags) -> Ints:
            """Few batches reach a column's extreme, and the others need not be searched."""
            counts = np.zeros(reached.shape, np.int64)
            if columns := np.flatnonzero(reached.any(axis=0)).tolist():
                at = as_index(columns)
                is_extreme = residuals.rows.values[at] == segments.spread(extreme)[at]
                counts[:, at] = segments.sum(is_extreme)
            return counts

        fits = segments.keys
        at_low, at_high = count(low, own.low <= low[fits]), count(high, own.high >= high[fits])
        return AtTheExtremes(fits, at_low, at_high)


def _extremes(estimate: Estimate) -> tuple[Floats, Floats]:
    extents, columns = estimate.problem.extents, len(estimate.problem.encoding.numbers)
    return extents.low[:, :columns], extents.high[:, :columns]


def _summers(estimate: Estimate) -> list[Summer]:
    return [partial(AtTheExtremes.of, *_extremes(estimate))]


def find_sentinels(fitted: Fitted) -> list[Sentinel]:
    (low, high), counts = _extremes(fitted.estimate), fitted.totals[AtTheExtremes]
    values, fits = fitted.sample.rows.values[: low.shape[1]], fitted.sample.fits
    segments = Segments(fits)
    found = [
        *_far_extremes(values, segments, low, counts.at_low),
        *_far_extremes(values, segments, high, counts.at_high),
    ]
    known = {(each.fit, each.variable, each.value) for each in found}
    possible = (values.min(initial=0) <= USUAL_CODES) & (values.max(initial=0) >= USUAL_CODES)
    variables, rows = np.divmod(np.flatnonzero(np.isin(values, USUAL_CODES[possible])), len(fits))
    codes = Counter(
        zip(fits[rows].tolist(), variables.tolist(), values[variables, rows].tolist(), strict=True)
    )
    for (fit, variable, value), count in codes.items():
        if count >= 2 and (fit, variable, value) not in known:
            own = values[variable, slice(*np.searchsorted(fits, [fit, fit + 1]))]
            if bulk := _bulk_far_from(value, own[own != value]):
                known_count = count if fitted.sample_share[fit] == 1 else None
                found.append(
                    Sentinel(
                        fit=fit, variable=variable, value=value, count=known_count, others=bulk
                    )
                )
    return found


def _are_usual_codes(values: Floats) -> Flags:
    """For a few values, sooner than `np.isin`."""
    return USUAL_CODES.take(USUAL_CODES.searchsorted(values), mode="clip") == values


def rows_with(sentinels: Sequence[Sentinel], sample: Sample) -> Flags:
    holds_one = np.zeros(len(sample.fits), bool)
    for each in sentinels:
        own = slice(*np.searchsorted(sample.fits, [each.fit, each.fit + 1]))
        holds_one[own] |= sample.rows.values[each.variable, own] == each.value
    return holds_one


def _far_extremes(
    values: Floats, segments: Segments, extreme: Floats, counts: Ints
) -> Iterator[Sentinel]:
    """These were counted over all rows, so even a few in a large file are seen."""
    if not (counts >= 2).any():
        return
    others = np.where(values == segments.spread(extreme), np.nan, values)
    low, high = segments.reduce(np.fmin, others), segments.reduce(np.fmax, others)
    extreme, counts = extreme[segments.keys], counts[segments.keys]
    distance = np.maximum(low - extreme, extreme - high) / (high - low)  # in ranges of the others
    only_negative = (extreme <= -9) & (low >= 0)
    usual = _are_usual_codes(extreme) & ((distance >= 1) | only_negative)
    suspects = (high > low) & ((usual & (counts >= 2)) | ((distance >= 4) & (counts >= 3)))
    for at, variable in np.argwhere(suspects).tolist():
        rest = others[variable, segments.starts[at] : segments.ends[at]]
        if usual[at, variable] or len(np.unique(rest)) > 10:
            value, count = float(extreme[at, variable]), int(counts[at, variable])
            span = float(low[at, variable]), float(high[at, variable])
            fit = int(segments.keys[at])
            yield Sentinel(fit=fit, variable=variable, value=value, count=count, others=span)


def _bulk_far_from(code: float, others: Floats) -> tuple[float, float] | None:
    """For a usual code with other codes or wild values beside it: the middle of the others.

    A long tail has many values on the way out to it; a code has few.
    """
    if len(others) < 10:
        return None
    low, high = np.quantile(others, [0.1, 0.9], method="nearest").tolist()
    distance = max(low - code, code - high)
    if not 0 < 5 * (high - low) < distance:
        return None
    on_the_way = others[(others < low - distance / 5) | (others > high + distance / 5)]
    return (low, high) if len(np.unique(on_the_way)) <= 3 else None


def _find(case: Case) -> Iterator[tuple[int, str]]:
    columns = case.fitted.problem.encoding.numbers
    is_real_in = cache(partial(_columns_where_real, case))
    for each in case.sentinels:
        column = columns[each.variable]
        measure = case.measures[column]
        value = _as_written(each.value, measure, 15)
        low, high = (_as_written(end, measure, 4) for end in each.others)
        rows = "several rows" if each.count is None else counted(each.count, "row")
        advice = f"add {typed('--na', value)} to make it a gap"
        if others := is_real_in(each.value):
            advice = f"empty those cells: --na would also remove it from {listed(others, 3)}"
        message = (
            f"{quoted(column)} is {value} on {rows}, far from the bulk of its values "
            f"({low} to {high}). If that is a code for a missing value, {advice}."
        )
        yield each.fit, message


def _as_written(value: float, measure: Measure, digits: int) -> str:
    if measure.kind == DATE:
        return date_text(value)
    return f"{number(value * 100, digits)}%" if measure.unit == "%" else number(value, digits)


def _columns_where_real(case: Case, value: float) -> list[str]:
    """--na holds for every column, and in these the value lies among others."""
    columns = case.fitted.problem.encoding.numbers
    coded = {each.variable for each in case.sentinels if each.value == value}
    real = []
    for at, values in enumerate(case.fitted.sample.rows.values[: len(columns)]):
        others = values[values != value]
        if at not in coded and 0 < len(others) < len(values):
            reach = np.ptp(others) / 2 or 1
            if others.min() - reach <= value <= others.max() + reach:
                real.append(quoted(columns[at]))
    return real


RULE = Rule(
    "sentinel",
    _find,
    _summers,
    caveat=Caveat("what may be a code for a gap was fitted as a number, so predictions may be off"),
)
