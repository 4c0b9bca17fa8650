"""Dates as levels. They keep their spelling, unless it would split one date or join two."""

import re
from collections.abc import Iterable

import numpy as np

from linreg_cli.errors import DataError
from linreg_cli.options import Reading
from linreg_cli.reading.cells.gaps import Gaps
from linreg_cli.reading.cells.profiles import DATE, Format, Habit
from linreg_cli.reading.cells.shapes import as_cells
from linreg_cli.reading.cells.values import read_values
from linreg_cli.reading.dataset import Dataset
from linreg_cli.reading.source import Source
from linreg_cli.wording import quoted

ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:$|[ T])")
PARTS = re.compile(r"\d+|[a-z]+")
WAYS_TO_WRITE_A_PART = [  # of each pair, a column keeps to one
    (re.compile(r"\d"), re.compile(r"0\d")),
    (re.compile(r"(?!may)[a-z]{3}"), re.compile(r"(?!sept$)[a-z]{4,}")),
]


def spell_alike(dataset: Dataset, names: Iterable[str]) -> None:
    """Where a column's dates are written in different ways, all take the ISO form."""
    for name in names:
        samples = _first_dates(dataset, name)
        if _files_differ(samples, name) or any(
            _splits_a_date(source, name, cells, dataset.options)
            for source, cells in samples.items()
        ):
            _take_iso(dataset, name, samples)


def spell_as(dataset: Dataset, name: str, levels: Iterable[str]) -> None:
    """Where a model's levels are ISO dates, the data's take that form."""
    if all(map(ISO_DATE.match, levels)):
        _take_iso(dataset, name, _first_dates(dataset, name))


def _first_dates(dataset: Dataset, name: str) -> dict[Source, list[str]]:
    """The distinct ones, for each file that has any in this column."""
    samples, gaps = {}, Gaps(dataset.options.na)
    for source in () if dataset.options.keep_levels else dataset.sources:
        at = source.names.position(name)
        if source.column(at).kind == DATE:
            cells = dict.fromkeys(map(str.strip, source.cells_in_order(at)))
            if found := [cell for cell in cells if not gaps.in_numbers(cell)]:
                samples[source] = found
    return samples


def _files_differ(samples: dict[Source, list[str]], name: str) -> bool:
    """In their form, in the order of day and month, or as 01/02/2024 does from 1/2/2024."""
    if len(samples) < 2:
        return False
    orders = {_habit(source, name).order for source in samples} - {None}
    if len(orders) > 1 or len({_form(cells[0]) for cells in samples.values()}) > 1:
        return True
    in_parts = (PARTS.findall(cell.lower()) for cells in samples.values() for cell in cells)
    return any(
        any(map(one.fullmatch, part)) and any(map(other.fullmatch, part))
        for part in map(set, zip(*in_parts, strict=False))
        for one, other in WAYS_TO_WRITE_A_PART
    )


def _splits_a_date(source: Source, name: str, cells: list[str], options: Reading) -> bool:
    if all(map(ISO_DATE.match, cells)):
        return False
    form = Format(DATE, order=_habit(source, name).order)
    days = read_values(as_cells(cells), name, form, options, Gaps(options.na)).values
    return len(np.unique(days, equal_nan=False)) < len(days)


def _habit(source: Source, name: str) -> Habit:
    return source.column(source.names.position(name)).habit


def _form(date: str) -> str:
    if ISO_DATE.match(date):
        return "ISO"
    return re.sub(r"\b\d\b", "99", re.sub(r"\d", "9", re.sub("[a-z]+", "a", date.lower())))


def _take_iso(dataset: Dataset, name: str, samples: dict[Source, list[str]]) -> None:
    options = dataset.options
    for source, cells in samples.items():
        if not all(map(ISO_DATE.match, cells)):
            form = source.name_dates_in_iso(source.names.position(name))
            if bad := read_values(as_cells(cells[:1]), name, form, options, Gaps(options.na)).bad:
                raise DataError(f"{source.name}, column {quoted(name)}: {bad.problem}")
