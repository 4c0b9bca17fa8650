"""Several sources as one, matched by column name."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from types import TracebackType
from typing import TypeAlias

from linreg_cli.data.arrays import Floats
from linreg_cli.errors import DataError, UsageError
from linreg_cli.options import Reading
from linreg_cli.reading.cells.calendars import YEAR_LAST, first_year
from linreg_cli.reading.cells.dates import POSIX_FIRST_YEAR, date_text
from linreg_cli.reading.cells.profiles import DATE, EMPTY, NUMBER, TEXT, Habit
from linreg_cli.reading.opening import OneInput, is_text_file, is_workbook, open_source
from linreg_cli.reading.source import Mapper, Source
from linreg_cli.structs import struct
from linreg_cli.wording import listed, quoted

Data: TypeAlias = OneInput | Sequence[OneInput]
FULLY_SAMPLED = 8  # files; past that, the later ones share as many sampled rows
MANY_FILES = 16  # from here on, it pays to share out the first look at each
UNRECORDED = Habit(order=YEAR_LAST, first_year=POSIX_FIRST_YEAR)  # as model format 1 read dates


@struct
class Measure:
    """What a column of numbers counts. Two sources can only be mixed where this agrees."""

    kind: str  # number or date
    unit: str = ""  # written in its cells
    stated_unit: str = ""  # in a row below the header
    habit: Habit = UNRECORDED

    def __str__(self) -> str:
        unit = self.unit or self.stated_unit
        return "dates" if self.kind == DATE else f"in {quoted(unit)}" if unit else "plain numbers"

    def admits(self, other: "Measure", bare: bool) -> bool:
        """With `bare`, plain numbers pass for any unit but percent, which changes their size."""
        mine, theirs = self.unit or self.stated_unit, other.unit or other.stated_unit
        if self.kind != other.kind or (self.unit == "%") != (other.unit == "%"):
            return False
        if mine and theirs:
            return mine == theirs
        return not other.unit and (bare or not self.unit)


class Dataset:
    def __init__(
        self, data: Data, options: Reading, wanted: Sequence[str] = (), mapper: Mapper | None = None
    ) -> None:
        inputs = data if isinstance(data, list | tuple) else [data]
        if not inputs or sum(isinstance(each, str) and each == "-" for each in inputs) > 1:
            raise UsageError("Name the data: one or more files, or - once for standard input.")
        if options.drop_lines and len(inputs) > 1:
            raise UsageError("--drop-lines needs one file, whose lines it counts.")
        share = min(1, FULLY_SAMPLED / len(inputs))
        self._map: Callable[..., Iterable[Source]] = map
        if mapper and len(inputs) >= MANY_FILES and all(map(is_text_file, inputs)):
            self._map = mapper

        def opened(at: int) -> Source:
            return open_source(inputs[at], options, wanted, len(inputs), share if at else 1)

        self.sources, self.options = list(self._map(opened, range(len(inputs)))), options
        if options.sheet is not None and not any(map(is_workbook, inputs)):
            raise UsageError(f"--sheet needs a workbook. Leave it out for {self.name}.")
        if options.drop_lines and self.first.place != "line":
            raise UsageError(
                f"--drop-lines needs one file of lines, and {self.name} has none. "
                "Choose its rows with --where instead."
            )

    def __enter__(self) -> "Dataset":
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        for source in self.sources:
            source.close()

    @property
    def first(self) -> Source:
        return self.sources[0]

    @property
    def name(self) -> str:
        return listed([source.name for source in self.sources], 3)

    def settle(self, names: Iterable[str], fitted: Mapping[str, Measure] | None = None) -> None:
        """Decide how these columns are read; where their cells leave it open, as a model's were."""
        habits = dict.fromkeys(names, Habit())
        for name, measure in (fitted or {}).items():
            if name in habits:
                habits[name] = replace(measure.habit, kind=measure.kind)

        def settled(at: int) -> Source:
            source = self.sources[at]
            by_position = {source.names.position(name): habit for name, habit in habits.items()}
            source.expect(by_position)
            source.settle(by_position)
            return source  # a forked worker has changed only its own copy

        self.sources = list(self._map(settled, range(len(self.sources))))
        for name, habit in habits.items():
            if len(self.sources) > 1 and not habit.first_year and self.kind(name) == DATE:
                self._share_century(name, habit)

    def _share_century(self, name: str, habit: Habit) -> None:
        """Two-digit years lie in one run over all the files, as they would in one file."""
        places = {source: source.names.position(name) for source in self.sources}
        years = {year for source, at in places.items() for year in source.column(at).short_years}
        if not years:
            return
        if (first := first_year(years)) is None:
            raise DataError(
                f"{self.name}, column {quoted(name)}: its two-digit years run all through a "
                "century, so nothing shows where it turns. Write the years with four digits."
            )
        for source, at in places.items():
            source.expect({at: replace(habit, first_year=first)})

    def kind(self, name: str) -> str:
        for source in self.sources:
            if (kind := source.column(source.names.position(name)).kind) != EMPTY:
                return kind
        return EMPTY

    def holds_numbers(self, name: str) -> bool:
        return any(each.column(each.names.position(name)).kind == NUMBER for each in self.sources)

    def measures(self, names: Iterable[str]) -> dict[str, Measure]:
        """Of columns that hold numbers; a file whose column is all text is refused on reading."""
        found = {}
        for name in names:
            each = [
                (source, measure)
                for source in self.sources
                if (measure := _measure(source, name, self.options))
            ]
            each.sort(key=lambda pair: not (pair[1].unit or pair[1].stated_unit))
            for source, measure in each[1:]:
                if not each[0][1].admits(measure, bare=False):
                    others = f"in {each[0][0].name} they are {each[0][1]}"
                    raise _mismatch(source, name, measure, others)
            found[name] = each[0][1] if each else Measure(NUMBER, habit=Habit())
        return found

    def hold_to(self, measures: Mapping[str, Measure]) -> None:
        for source in self.sources:
            for name, expected in measures.items():
                measure = _measure(source, name, self.options) if name in source.names else None
                if measure and not expected.admits(measure, bare=True):
                    raise _mismatch(source, name, measure, f"the model's are {expected}")

    def notes(
        self,
        numbers: Iterable[str | int],
        later: Iterable[tuple[int, str]] = (),
        extents: tuple[Floats, Floats] | None = None,
    ) -> list[str]:
        """Each guess that was made. With several files, each says which of them it is about.

        `extents` has the least and the greatest value of each of the `numbers`, in all the files.
        """
        said: dict[str, dict[str, None]] = {}
        numbers = list(numbers)
        for source in self.sources:
            readings: dict[str, list[str]] = {}
            for index, name in enumerate(numbers):
                at = name if isinstance(name, int) else source.names.position(name)
                if not (column := source.column(at)).assumed:
                    continue
                label = quoted(source.names.columns[at])
                if column.kind == DATE and extents and extents[0][index] <= extents[1][index]:
                    label += f" ({date_text(extents[0][index])} to {date_text(extents[1][index])})"
                readings.setdefault(column.assumed, []).append(label)
            read = [f"Read {listed(names, 4)} {how}." for how, names in readings.items()]
            for note in (*source.notes, *read):
                said.setdefault(note, {})[source.name] = None
        for file, note in later:
            said.setdefault(note, {})[self.sources[file].name] = None
        if len(self.sources) == 1:
            return list(said)
        return [f"{listed(list(files), 3)}: {note}" for note, files in said.items()]


def _measure(source: Source, name: str, options: Reading) -> Measure | None:
    column = source.column(source.names.position(name))
    if column.kind in (EMPTY, TEXT):
        return None
    unit = "% kept" if column.unit == "%" and options.keep_percent else column.unit
    return Measure(column.kind, unit, column.stated_unit, column.habit)


def _mismatch(source: Source, name: str, measure: Measure, other: str) -> DataError:
    return DataError(
        f"{source.name}, column {quoted(name)}: its values are {measure}, but {other}. "
        "Convert them, so that both are in one unit."
    )
