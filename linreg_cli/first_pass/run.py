"""The first pass, and what can only be settled once it has seen every row."""

from dataclasses import replace

from linreg_cli.encoding.batches import EncodedBlocks
from linreg_cli.encoding.plan import Plan
from linreg_cli.encoding.precedent import Precedent
from linreg_cli.errors import DataError
from linreg_cli.first_pass.quoted_levels import check_quoted_levels
from linreg_cli.first_pass.spellings import join_spellings
from linreg_cli.first_pass.totals import FirstPass, add_up
from linreg_cli.reading.cells.gaps import may_be_a_code
from linreg_cli.reading.dataset import Dataset
from linreg_cli.running.passes import Passes
from linreg_cli.wording import quoted


def run_first_pass(
    passes: Passes, plan: Plan, dataset: Dataset, precedent: Precedent | None = None
) -> tuple[FirstPass, Plan]:
    """The totals, and the plan by which later passes name the levels as these do."""
    encoder = plan.encoder
    first = add_up(EncodedBlocks(passes, encoder), plan.design, encoder.validation)
    spellings = first.account.take_spellings()
    for column, place in first.account.first_na.items():
        others = sorted(spellings[column])
        if may_be_a_code(others):
            raise DataError(
                f"{place}, column {quoted(column)}: among codes such as {quoted(others[0])}, "
                "'NA' may be a level or a gap. Add --keep-na for a level, or --na NA for a gap."
            )
    unseen = check_quoted_levels(encoder.encoding, spellings, dataset)
    first.account.require_rows(dataset.name, unseen)
    measures = dataset.measures(encoder.numbers)  # with marks met far down
    plan = replace(plan, warnings=[*plan.warnings, *unseen], measures=measures)
    return first, join_spellings(first, spellings, plan, dataset, precedent)
