"""After the first pass, which adds up each spelling apart: join those that are one level."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from linreg_cli.encoding.encoder import holds_numbers
from linreg_cli.encoding.plan import Setup
from linreg_cli.errors import DataError
from linreg_cli.first_pass.totals import Survey
from linreg_cli.model.model import Model
from linreg_cli.reading.cells.spellings import KnownLevels, Naming, Respell, shown
from linreg_cli.reading.dataset import Dataset
from linreg_cli.wording import quoted


def name_levels(
    survey: Survey, setup: Setup, dataset: Dataset, baseline: Model | None = None
) -> Setup:
    """Renames the survey's levels, and returns the setup that reads later passes the same way."""
    texts, spellings = setup.encoder.texts, survey.take_spellings()
    known = baseline.respellers(dataset) if baseline else {}
    keeps_apart = dataset.options.keep_levels or (
        baseline is not None and not baseline.conventions.match_levels
    )
    notes, warnings, names = [], [], {}
    for column in dict.fromkeys(texts):
        counts = spellings.get(column, {})
        are_numbers = holds_numbers(dataset, column) and not dataset.options.keep_levels
        if column in known:
            naming = _onto_baseline(counts, known[column], keeps_apart)
        else:
            naming = Naming.of(counts, are_numbers)
        if keeps_apart and naming.merged:
            warnings.append(_kept_apart(column, naming.merged))
            naming = Naming()
        if question := naming.question():
            if baseline is None and not keeps_apart:
                raise DataError(f"{dataset.name}, column {quoted(column)}: {question}")
            if not dataset.options.keep_levels:  # the baseline's reading holds, so do not ask
                warnings.append(_kept_apart(column, naming.in_doubt))
        notes += naming.notes(column)
        if naming.names:
            names[column] = Naming(naming.names)

    encoding, bases = setup.design.encoding, dict(setup.design.bases)
    if names:
        by_position = {at: names[column] for at, column in enumerate(texts) if column in names}
        survey.rename(by_position, names.get(encoding.by) if encoding.by else None)
    if not keeps_apart:
        for at, base in bases.items():
            are_numbers = holds_numbers(dataset, encoding.categories[at])
            bases[at] = KnownLevels(sorted(survey.levels.get(at, ())), are_numbers)(base)
    return replace(
        setup,
        design=replace(setup.design, bases=bases),
        encoder=replace(setup.encoder, respell=names, counts_spellings=False),
        notes=[*setup.notes, *notes],
        warnings=warnings,
    )


def _onto_baseline(counts: Mapping[str, int], known: Respell, keeps_apart: bool) -> Naming:
    """The baseline's levels keep their names, however the new data spells them most."""
    levels: Counter[str] = Counter()
    matched = {spelling: known(spelling) for spelling in counts}
    for spelling, level in matched.items():
        levels[level] += counts[spelling]
    new = Naming() if keeps_apart else Naming.of(levels)
    names = {spelling: new(level) for spelling, level in matched.items() if new(level) != spelling}
    return replace(new, names=names)


def _kept_apart(column: str, sets: list[list[str]]) -> str:
    return f"In {quoted(column)}, these levels look alike but were kept apart: {shown(sets)}."
