"""Before any row is added up: which columns the options mean, and what each of them holds."""

import re
from dataclasses import field, replace

from linreg_cli.encoding.encoder import Encoder
from linreg_cli.encoding.limits import MOST_COLUMNS, check_size
from linreg_cli.encoding.literals import LiteralBinder
from linreg_cli.encoding.precedent import Precedent
from linreg_cli.encoding.where import parse_filter
from linreg_cli.errors import DataError, UsageError
from linreg_cli.options import FitOptions, Modelling
from linreg_cli.reading.cells.levels import normal_level
from linreg_cli.reading.cells.profiles import DATE, EMPTY, NUMBER, TEXT
from linreg_cli.reading.dataset import Dataset, Measure
from linreg_cli.reading.date_levels import spell_alike
from linreg_cli.reading.names import Names, names_listed_in
from linreg_cli.running.passes import Input
from linreg_cli.structs import struct
from linreg_cli.terms.design import Design, Variable, bind, compared_columns
from linreg_cli.terms.syntax import parse_terms, parse_value, possible_names
from linreg_cli.terms.tree import Column
from linreg_cli.wording import listed, quoted

ROW_NAMES = ("", "Unnamed: 0", "...1")  # a first column's name, as R and pandas leave it


@struct(kw_only=True)
class Plan:
    design: Design
    encoder: Encoder
    inputs: list[Input]
    files: list[str]
    measures: dict[str, Measure]
    predictors: list[str]  # as --x would name them
    chose_predictors: bool  # there was no --x
    by: list[str]  # as typed, a name each
    cluster: list[str]  # the same
    notes: list[str]
    warnings: list[str] = field(default_factory=list)


def names_in(modelling: Modelling) -> list[str]:
    """What to look for in a header."""
    if modelling.y is None:
        raise UsageError("Name the column to predict with --y. `linreg columns DATA` lists them.")
    terms = [modelling.y, *modelling.x, modelling.weights]
    names = {name for term in terms if term is not None for name in possible_names(term)}
    return sorted(names | names_listed_in([*modelling.by, *modelling.cluster, *modelling.absorb]))


def make_plan(
    dataset: Dataset,
    options: FitOptions,
    hue: str | None = None,
    precedent: Precedent | None = None,
) -> Plan:
    modelling, names = options.modelling, dataset.first.names
    is_column = names.__contains__

    def header_name(typed: str) -> str:
        return names.columns[names.position(typed)]

    target = parse_value(str(modelling.y), is_column)
    weight = None if modelling.weights is None else parse_value(modelling.weights, is_column)
    terms = [term for text in modelling.x for term in parse_terms(text, is_column)]
    where = parse_filter(modelling.where, is_column)

    def kind(typed: str) -> str:
        was_text = precedent and header_name(typed) in precedent.compared
        return TEXT if was_text else dataset.kind(typed)

    literals = LiteralBinder(is_column, header_name, kind)
    values = [target[0], *(factor.value for term in terms for factor in term)]
    for value in [*values, *(weight[:1] if weight else []), *([where.expression] if where else [])]:
        literals.advise_quotes(value)
    of_target = [*map(header_name, target[0].columns())]
    others = [*of_target, *map(header_name, weight[0].columns() if weight else [])]
    hue = hue and header_name(hue)
    _refuse_expressions(names, modelling)
    clusters_as_typed = names.split(modelling.cluster)
    clusters = [*map(header_name, clusters_as_typed)]
    if len(clusters) > 2:
        raise UsageError(
            f"--cluster takes one column or two, not {listed([*map(quoted, clusters)])}. "
            "Where one is nested in another, keep the coarser."
        )
    by_as_typed = names.split(modelling.by)
    by = [*map(header_name, by_as_typed)]
    absorbed = list(dict.fromkeys(map(header_name, names.split(modelling.absorb))))
    _check_absorbed(absorbed, options, of_target)
    predictors, notes = list(modelling.x), []
    still_empty: list[str] = []
    if not terms:
        predictors, still_empty, note = _other_numbers(
            dataset, {*others, *clusters, *by, *absorbed}
        )
        terms = [term for name in predictors for term in parse_terms(name, is_column)]
        notes.append(note)

    factors = [factor for term in terms for factor in term]
    as_numbers = [f.value for f in factors if not (f.category and isinstance(f.value, Column))]
    as_numbers += [where.expression] if where else []
    in_terms = [name for value in as_numbers for name in value.columns()]
    used = {*others, *map(header_name, in_terms)}
    measures = precedent.measures if precedent else {}
    known = {header_name(name): each for name, each in measures.items() if is_column(name)}
    dataset.settle(used, known)
    target = literals.bind(*target), target[1]
    weight = weight and (literals.bind(*weight), weight[1])
    terms = [tuple(map(literals.bind_factor, each)) for each in terms]
    if where:
        condition = literals.bind(where.expression, where.name)
        where = Variable(condition.renamed(header_name), where.name)
    design = bind(
        target,
        terms,
        weight,
        by,
        not modelling.no_intercept,
        header_name,
        lambda typed: dataset.kind(header_name(typed)) == TEXT,
        where,
    )
    for at, base in design.bases.items():
        design.bases[at] = normal_level(base, options.reading.merge_levels)
    encoding = replace(design.encoding, absorbed=absorbed)
    design = replace(design, encoding=encoding)
    check_size(design, [1] * len(encoding.categories), 1, options.splitting.folds)
    _refuse_text(dataset, [*encoding.numbers, *encoding.filter_numbers], of_target)
    encoding.require_dates(lambda name: dataset.kind(name) in (DATE, EMPTY))
    if precedent:
        _hold_to(precedent, dataset, encoding.categories)
    only_colours = hue is not None and hue not in (
        *encoding.numbers,
        *encoding.categories,
        *encoding.filter_numbers,
        *compared_columns(encoding.expressions),
        *by,
        *clusters,
        *absorbed,
    )
    encoder = replace(
        Encoder.of(encoding, dataset),
        clusters=clusters,
        hue=hue,
        optional=frozenset([str(hue)] if only_colours else []),
        validation=options.splitting,
        counts_spellings=True,
        takes_where=precedent is None,
    )
    spell_alike(
        dataset, [name for name in encoder.texts if not (precedent and name in precedent.respell)]
    )
    return Plan(
        design=design,
        encoder=encoder,
        inputs=encoder.inputs(dataset, words_only=design.inferred, still_empty=still_empty),
        files=[source.name for source in dataset.sources],
        measures=dataset.measures(encoder.numbers),
        predictors=predictors,
        chose_predictors=not modelling.x,
        by=by_as_typed,
        cluster=clusters_as_typed,
        notes=notes,
    )


def _refuse_expressions(names: Names, modelling: Modelling) -> None:
    """`state:year`, as in fixest or Stata, would be taken for a misspelling of `state`."""
    options = {"--by": modelling.by, "--absorb": modelling.absorb, "--cluster": modelling.cluster}
    for option, lists in options.items():
        for typed in sorted(names_listed_in(lists)):
            parts = re.split(r"\s*[:*^#]+\s*", typed)
            if typed not in names and len(parts) > 1 and all(part in names for part in parts):
                mend = "add a column that joins them to the data"
                if option == "--by":
                    mend = "list them with commas"
                raise UsageError(
                    f"{option} takes columns, and cannot cross them as in {quoted(typed)}. For "
                    f"a level for each combination, {mend}."
                )
        for typed in lists:
            is_list = any(part.strip() in names for part in (typed, *typed.split(",")))
            if not is_list and _is_expression(typed, names):
                raise UsageError(
                    f"{option} takes columns, not an expression such as {quoted(typed)}. "
                    "Add a column with its values to the data."
                )


def _is_expression(typed: str, names: Names) -> bool:
    try:
        terms = parse_terms(typed, names.__contains__)
    except UsageError:
        return False
    factors = [factor for term in terms for factor in term]
    computed = [each for each in factors if each.category or not isinstance(each.value, Column)]
    return any(name in names for each in computed for name in each.value.columns())


def _check_absorbed(absorbed: list[str], options: FitOptions, of_target: list[str]) -> None:
    if len(of_target) == 1 and of_target[0] in absorbed:
        raise UsageError(f"{quoted(of_target[0])} is the target, so it cannot be in --absorb too.")
    if absorbed and options.validation.folds > 1:
        instead = "--cv loo or --holdout 0.2" if len(absorbed) == 1 else "--holdout 0.2"
        raise UsageError(
            f"Each fold of --cv would need absorbed effects of its own. Use {instead} instead."
        )
    if options.modelling.se == "hc3":
        require_leverage(absorbed, "--se hc3", "--se hc1")
    if options.validation.cv == "loo":
        require_leverage(absorbed, "--cv loo", "--holdout 0.2")


def require_leverage(absorbed: list[str], asked: str, instead: str) -> None:
    if len(absorbed) > 1:
        raise UsageError(
            f"{asked} needs each row's leverage, which is not known with several absorbed columns. "
            f"Use {instead} instead, or absorb one column and give the others to --x in cat()."
        )


def _hold_to(precedent: Precedent, dataset: Dataset, categories: list[str]) -> None:
    """The data must mean what the baseline's did."""
    dataset.hold_to(precedent.measures)
    if len(categories) != len(precedent.categories):
        was, now = (
            listed([*map(quoted, each)]) or "none" for each in (precedent.categories, categories)
        )
        raise DataError(
            f"{dataset.name}: the predictors that hold text are {now}, but in the baseline they "
            f"were {was}. `linreg columns` shows how each column is read."
        )


def _other_numbers(dataset: Dataset, taken: set[str | None]) -> tuple[list[str], list[str], str]:
    """The columns to use when there is no --x, those passed over as empty, and a note on both."""
    source = dataset.first
    by_kind: dict[str, list[str]] = {NUMBER: [], EMPTY: [], TEXT: [], DATE: []}
    for at, name in enumerate(source.names.columns):
        is_row_name = (
            at == 0 and source.names.header[0] in ROW_NAMES and not dataset.options.no_header
        )
        if name not in taken and not is_row_name:
            by_kind[source.column(at).kind].append(name)
        if len(by_kind[NUMBER]) > MOST_COLUMNS:
            break  # enough to be refused
    chosen = by_kind.pop(NUMBER)
    passed = [f"{quoted(name)} ({kind})" for kind, names in by_kind.items() for name in names]
    passed_over = f" Passed over {listed(passed)}." if passed else ""
    if not chosen:
        has_rows = any(source.column(at).kind != EMPTY for at in range(len(source.names.header)))
        lack = "other column of numbers to predict from" if has_rows else "rows of data"
        raise DataError(f"{source.name} has no {lack}.{passed_over} Name the predictors with --x.")
    noun = "columns" if len(chosen) > 1 else "column"
    using = f"other numeric {noun}: {listed([*map(quoted, chosen)], 30)}"
    return chosen, by_kind[EMPTY], f"With no --x, used the {using}.{passed_over}"


def _refuse_text(dataset: Dataset, numbers: list[str], target: list[str]) -> None:
    for name in numbers:
        if dataset.kind(name) == TEXT:
            role = "The target must be a number" if name in target else "Here it must hold numbers"
            source = next(
                t for t in dataset.sources if t.column(t.names.position(name)).kind == TEXT
            )
            raise DataError(
                f"{source.name}, column {quoted(name)}: it holds text, such as "
                f"{quoted(source.column(source.names.position(name)).a_word)}. {role}; "
                "`linreg columns` shows how each column is read."
            )
