"""One more pass after a fit, which hands on each used row with its residual and influence."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Protocol

from linreg_cli.data.arrays import Floats
from linreg_cli.data.rows import Coded
from linreg_cli.encoding.batches import Batch, Batches, EncodedBlocks
from linreg_cli.encoding.plan import Plan
from linreg_cli.fitting.absorbed.in_levels import InLevels
from linreg_cli.fitting.estimate import Estimate
from linreg_cli.group_labels import group_levels
from linreg_cli.options import Workers
from linreg_cli.reading.cells.profiles import DATE
from linreg_cli.residual_pass.row_figures import FIGURES, RowFigures
from linreg_cli.running.passes import Progress
from linreg_cli.running.start import start_passes
from linreg_cli.structs import struct
from linreg_cli.terms.design import compared_columns

NO_LEVERAGE = (
    "With several absorbed columns, leverage is not known, so the rows' studentised, leverage and "
    "cook are left empty."
)


@struct
class Dates:
    days: Floats  # since 1970-01-01


Cells = Floats | Dates | Coded  # of one column


@struct
class Headings:
    places: list[str]  # where a row is: any `file`, then `line`
    data: list[str]
    figures: list[str]


class RowSink(Protocol):
    def start(self, headings: Headings) -> None: ...

    def prepare(self, columns: list[Cells]) -> Any:
        """Runs on the workers."""

    def take(self, prepared: Any) -> None:
        """Each block's, in order."""


def send_residual_rows(
    estimate: Estimate,
    batches: Batches,
    plan: Plan,
    workers: Workers,
    progress: Progress | None,
    sink: RowSink,
) -> None:
    encoding, figures = plan.design.encoding, RowFigures.of(estimate)
    has_files = len(plan.files) > 1
    numbers = sorted(encoding.numbers, key=lambda name: name not in _of_target(plan))
    compared = compared_columns(encoding.variables)
    texts = dict.fromkeys(
        [*encoding.categories, *compared, *encoding.by, *encoding.absorbed, *plan.encoder.clusters]
    )
    levels = [name for name in texts if name not in numbers]

    def work(batch: Batch) -> Any:
        rows = batch.rows
        data: dict[str, Cells] = dict(zip(encoding.categories, rows.categories, strict=True))
        data |= rows.texts.items()
        groups = [group_levels(label, len(encoding.by)) for label in rows.group.labels]
        for at, name in enumerate(encoding.by):
            data[name] = Coded(rows.group.codes, [group[at] for group in groups])
        for name, values in zip(encoding.numbers, rows.values, strict=False):
            data[name] = Dates(values) if plan.measures[name].kind == DATE else values
        files = [Coded(rows.origin.file, plan.files)] if has_files else []
        own = [data[name] for name in (*numbers, *levels)]
        return sink.prepare([*files, rows.origin.line.astype(float), *own, *figures(batch)])

    place = plan.inputs[0].source.place
    sink.start(Headings(["file", place] if has_files else [place], numbers + levels, [*FIGURES]))
    if workers.scheduler is None:
        batches.reduce(work, lambda: _PassedOn(sink.take))
        return
    # Only totals travel from a cluster, so the rows are read here.
    with start_passes(plan.inputs, replace(workers, scheduler=None), progress) as passes:
        batches = EncodedBlocks(passes, plan.encoder)
        if absorbed := estimate.problem.absorbed:
            batches = InLevels(batches, absorbed.effects.levels, estimate.problem.index)
        batches.reduce(work, lambda: _PassedOn(sink.take))


def _of_target(plan: Plan) -> list[str]:
    encoding = plan.design.encoding
    return encoding.variables[encoding.target].expression.columns()


@struct
class _PassedOn:
    """A total that keeps nothing."""

    take: Callable[[Any], None]

    def add(self, part: Any) -> None:
        self.take(part)

    def merge(self, later: "_PassedOn") -> None:
        return
