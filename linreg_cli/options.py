"""Every option, once: the command line, Python's keywords and config files all come from here."""

import codecs
import math
import re
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from numbers import Integral, Real
from typing import Any, Literal, TypeVar, get_args, get_origin

from linreg_cli.errors import UsageError
from linreg_cli.wording import nearest

SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|"}
SEPARATOR_NAMES |= {"space": " ", "spaces": " "}
DEFAULT_EPOCHS = 10_000
MOST_RATES = 12  # in a race
AUTO = "auto"
SEARCH_FOLDS, NESTED_FOLDS = 10, range(3, 21)  # to choose a penalty: without --cv, and with it
HUBER_EPOCHS = 500  # each is a pass over the rows, and a handful is usual
LINE_LIST = "lines from 1 up, such as 2,9,120-135,400-"
TO_THE_END = 2**62
PICTURE_PANELS = (
    "fit",
    "effects",
    "residuals",
    "qq",
    "influence",
    "coefficients",
    "path",
    "penalty",
    "loss",
    "trace",
    "contour",
    "surface",
)
SCALARS: dict[type, tuple[Any, str]] = {
    str: (str | Real, "text, such as a column's name"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
}


def option(default: Any, help: str, metavar: str | None = None, *flags: str) -> Any:
    return field(default=default, metadata={"help": help, "metavar": metavar, "flags": flags})


def flag(name: str) -> str:
    return "--" + name.strip("_").replace("_", "-")


def require(holds: bool, name: str, value: object, wanted: str) -> None:
    if not holds:
        raise UsageError(f"{flag(name)} must be {wanted}, not {reprlib.repr(value)}.")


@dataclass(frozen=True)
class Group:
    """Options that are shown together. A repeatable one also takes a single value."""

    def __post_init__(self) -> None:
        for name, kind, optional in _kinds(type(self)):  # type: ignore[arg-type]
            value = getattr(self, name)
            if value is not None or not optional:
                self._set(name, _converted(name, value, kind))
        for each in fields(self):
            _require_text(each.name, getattr(self, each.name), each.metadata.get("metavar"))
        self._check()

    def _check(self) -> None:
        """Refuse values that are out of range."""

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def _at_least(self, least: int, *names: str) -> None:
        for name in names:
            value = getattr(self, name)
            require(value is None or least <= value < 2**62, name, value, f"{least} or more")

    def _share(self, *names: str) -> None:
        for name in names:
            value = getattr(self, name)
            require(value is None or 0 < value < 1, name, value, "between 0 and 1")


@cache
def _kinds(group: type[Group]) -> list[tuple[str, Any, bool]]:
    """Each option's name, its type, and whether it may be None."""
    found = []
    for each in fields(group):
        optional = type(None) in get_args(each.type)
        found.append((each.name, get_args(each.type)[0] if optional else each.type, optional))
    return found


def _require_text(name: str, value: object, metavar: str | None) -> None:
    """Bytes that are not UTF-8 arrive as lone surrogates. Only a file's name may hold them."""
    wrong = "\0" if metavar in ("FILE", "MODEL") else "[\0\ud800-\udfff]"
    for text in value if isinstance(value, tuple) else [value]:
        if isinstance(text, str):
            require(not re.search(wrong, text), name, text, "UTF-8 text without NUL bytes")


def _converted(name: str, value: Any, kind: Any) -> Any:
    """From Python, a value may be numpy's own type, or a column's label may be a number."""
    if kind is bool:
        require(getattr(value, "size", 1) == 1 and value in (0, 1), name, value, "True or False")
    elif kind in SCALARS:
        accepted, wanted = SCALARS[kind]
        require(isinstance(value, accepted), name, value, wanted)
    elif get_origin(kind) is Literal:
        choices = get_args(kind)
        is_choice = isinstance(value, str) and value.lower() in choices
        require(is_choice, name, value, " or ".join(choices))
        return str(value).lower()
    else:
        if value is None:
            return ()
        is_single = isinstance(value, str) or not isinstance(value, Iterable)
        return tuple(_converted(name, each, str) for each in ([value] if is_single else value))
    return kind(value)


@dataclass(frozen=True)
class Reading(Group):
    sep: str | None = option(None, "The separator: one character, 'tab' or 'space'.", "CHAR")
    decimal: Literal[".", ","] | None = option(None, "The decimal mark: '.' or ','.", "MARK")
    encoding: str = option("utf-8", "The text's encoding, such as cp1252 or utf-16.", "NAME")
    sheet: str | None = option(
        None, "A workbook's sheet. The default is the first with a value.", "NAME"
    )
    skip_rows: int | None = option(None, "The number of lines above the header.", "N")
    skip_footer: int | None = option(
        None, "The number of closing rows (totals, notes) to leave out; 0 keeps all.", "N"
    )
    drop_lines: Sequence[str] = option(
        (), "Leave out these lines, such as 2,9,120-135,400-.", "LIST"
    )
    keep_totals: bool = option(False, "Fit rows that look like totals or means of the others.")
    no_header: bool = option(False, "There is no header: the columns are c1, c2, ...")
    units_row: Literal["yes", "no"] | None = option(
        None, "Whether the row below the header holds units.", "yes|no"
    )
    row_names: Literal["yes", "no"] | None = option(
        None, "Whether each row starts with a name that the header lacks.", "yes|no"
    )
    na: Sequence[str] = option((), "A text or number that marks a gap. Repeats.", "TOKEN")
    zero: Sequence[str] = option(
        (), "A text that means 0 in a column of numbers. Repeats.", "TOKEN"
    )
    keep_na: bool = option(False, "In a text column, NA is a level and not a gap.")
    keep_percent: bool = option(False, "Read 12% as 12 and not as 0.12.")
    merge_levels: bool = option(False, "Ignore letter case and a closing full stop in levels.")
    keep_levels: bool = option(False, "Keep every spelling of a level apart.")
    missing: Literal["drop", "error"] = option(
        "drop", "What to do with a row that has a gap in a used column.", "drop|error"
    )
    date_format: str | None = option(None, "How dates are written, such as %d/%m/%Y.", "FORMAT")

    def _check(self) -> None:
        self._at_least(0, "skip_rows", "skip_footer")
        for first, last in self.dropped_lines:
            require(1 <= first <= last, "drop_lines", ",".join(self.drop_lines), LINE_LIST)
        if self.merge_levels and self.keep_levels:
            raise UsageError("Choose one of --merge-levels and --keep-levels.")
        if self.sep is not None:
            sep = SEPARATOR_NAMES.get(self.sep.lower(), self.sep)
            usable = len(sep) == 1 and sep.isascii() and not sep.isalnum() and sep not in '"\r\n\0'
            require(usable, "sep", self.sep, "one ASCII sign, 'tab' or 'space'")
            self._set("sep", sep)
        try:
            "".encode(self.encoding)
        except (LookupError, UnicodeError):
            require(False, "encoding", self.encoding, "a text encoding such as cp1252 or utf-16")
        self._set("encoding", codecs.lookup(self.encoding).name)
        for token in self.zero:
            require(token not in self.na, "zero", token, "a text that --na does not name")
        pattern = self.date_format
        require(pattern is None or "%" in pattern, "date_format", pattern, "like %d/%m/%Y")

    @property
    def dropped_lines(self) -> list[tuple[int, int]]:
        """The first and last line of each range, in order."""
        ranges = []
        for piece in (piece for each in self.drop_lines for piece in each.split(",")):
            match = re.fullmatch(r" *([0-9]{1,18}) *(?:(-) *([0-9]{0,18}) *)?", piece)
            if match is None:
                raise UsageError(f"--drop-lines must be {LINE_LIST}, not {reprlib.repr(piece)}.")
            first, is_range, last = match.groups()
            ranges.append((int(first), int(last or TO_THE_END) if is_range else int(first)))
        return sorted(ranges)


@dataclass(frozen=True)
class Modelling(Group):
    y: str | None = option(
        None, "The target: a column, or a term such as log(price).", "TERM", "--y", "-y"
    )
    x: Sequence[str] = option(
        (),
        "A predictor. Repeats, and takes a comma list. Default: all other numbers.",
        "TERM",
        "--x",
        "-x",
    )
    where: Sequence[str] = option(
        (), "Keep only the rows for which this holds, such as 'price > 0'. Repeats.", "EXPR"
    )
    no_intercept: bool = option(False, "Fit a line through the origin.")
    weights: str | None = option(None, "Each row's weight, such as n or sd^-2.", "TERM")
    by: Sequence[str] = option(
        (), "Fit each group of this column on its own. Repeats, and takes a comma list.", "COL"
    )
    absorb: Sequence[str] = option(
        (), "Fit an effect for each level of this column, unshown. Repeats, or a comma list.", "COL"
    )
    se: Literal["classic", "hc1", "hc3", "hac"] | None = option(
        None, "The kind of standard errors. Default: classic.", "classic|hc1|hc3|hac"
    )
    lags: int | None = option(None, "Lags for --se hac. Default: 4 * (rows / 100)^(2/9).", "N")
    cluster: Sequence[str] = option(
        (), "Cluster the standard errors by this column, or by two: firm,year.", "COL"
    )
    level: float = option(0.95, "The confidence level of intervals.", "SHARE")
    test: Sequence[str] = option(
        (), "Test a linear hypothesis: 'coef(a) = coef(b)'. Commas join several. Repeats.", "EXPR"
    )
    anova: bool = option(False, "Test each term, after the others (Type II).")
    ridge: str | None = option(
        None, "Shrink the standardised slopes by this penalty; auto cross-validates.", "A|auto"
    )
    lasso: str | None = option(
        None, "As --ridge, but it sets weak slopes to zero. Both make an elastic net.", "A|auto"
    )
    loss: Literal["squared", "huber"] | None = option(
        None, "huber gives wild targets less weight. Default: squared.", "squared|huber"
    )

    def _check(self) -> None:
        self._share("level")
        self._at_least(0, "lags")
        for name in ("ridge", "lasso"):
            self._set(name, _penalty(name, getattr(self, name)))
        if self.absorb and self.no_intercept:
            raise UsageError("Absorbed effects take the intercept's place: drop --no-intercept.")
        if self.lags is not None and self.se != "hac":
            raise UsageError("--lags needs --se hac as well.")
        if self.cluster and self.se in ("hc3", "hac"):
            raise UsageError(f"--cluster has errors of its own: drop --se {self.se} or --cluster.")

    @property
    def is_penalised(self) -> bool:
        return self.ridge is not None or self.lasso is not None

    @property
    def searches(self) -> list[str]:
        """The penalties that cross-validation is to choose."""
        return [name for name in ("lasso", "ridge") if getattr(self, name) == AUTO]

    @property
    def errors(self) -> str:
        return "cluster" if self.cluster else self.se or "classic"


def _penalty(name: str, text: str | None) -> str | None:
    """In one spelling, so that equal penalties compare equal. Zero is no penalty."""
    if text is None or text.lower() == AUTO:
        return text and AUTO
    try:
        size = float(text)
    except ValueError:
        size = math.nan
    require(0 <= size < math.inf, name, text, "a number from 0 up, or auto")
    return repr(size) if size else None


@dataclass(frozen=True)
class Validation(Group):
    holdout: float | None = option(None, "Keep this share of rows aside, to test on.", "SHARE")
    cv: str | None = option(None, "Cross-validate in K folds, or leave one out.", "K|loo")
    seed: int = option(0, "Chooses held-out rows, folds, batches and a picture's sample.", "N")

    def _check(self) -> None:
        self._share("holdout")
        self._at_least(0, "seed")
        if self.cv is not None:
            cv = str(self.cv).lower()
            self._set("cv", cv)
            is_count = cv.isdecimal() and len(cv) < 19 and int(cv) > 1
            require(cv == "loo" or is_count, "cv", cv, "2 or more, or loo")
            if self.holdout is not None:
                raise UsageError("Choose one of --holdout and --cv.")

    @property
    def splits_rows(self) -> bool:
        return self.folds > 1 or self.holdout is not None

    @property
    def folds(self) -> int:
        return 1 if self.cv in (None, "loo") else int(str(self.cv))


class _Searching(Validation):
    """A penalty is chosen on folds, even where none validate the fit."""

    @property
    def folds(self) -> int:
        return SEARCH_FOLDS if self.cv is None else super().folds


@dataclass(frozen=True)
class Descent(Group):
    learning_rate: Sequence[float | str] = option(
        (),
        "The step size. Alone, it runs the textbook rule. Several race: 0.001,0.01,0.05.",
        "A",
        "--learning-rate",
        "--lr",
    )
    epochs: int | None = option(
        None,
        f"The most passes over the rows. Default: {DEFAULT_EPOCHS}; with --batch-size, up to 1000.",
        "N",
    )
    scale: Literal["none", "standard", "whiten"] | None = option(
        None,
        "The coordinates to descend in. Default: none with a --learning-rate, otherwise whiten.",
        "none|standard|whiten",
    )
    momentum: float | None = option(
        None, "The share of each step that carries over to the next, such as 0.9.", "B"
    )
    batch_size: int | None = option(None, "Step after every N rows, shuffled by --seed.", "N")
    no_shuffle: bool = option(False, "Take the batches in file order.")

    def _check(self) -> None:
        self._at_least(1, "epochs", "batch_size")
        count, momentum = len(self.rates), self.momentum
        require(count <= MOST_RATES, "learning_rate", count, f"at most {MOST_RATES} rates")
        require(momentum is None or 0 <= momentum < 1, "momentum", momentum, "from 0 to below 1")
        if self.no_shuffle and self.batch_size is None:
            raise UsageError("--no-shuffle needs --batch-size N as well.")

    @property
    def rates(self) -> tuple[float, ...]:
        return tuple(_rate(text) for each in self.learning_rate for text in str(each).split(","))


def _rate(text: str) -> float:
    try:
        rate = float(text)
    except ValueError:
        rate = math.nan
    require(0 < rate < math.inf, "learning_rate", text, "a number above 0")
    return rate


@dataclass(frozen=True)
class Threads(Group):
    jobs: int | None = option(None, "How many workers to use. Default: one a core, up to 8.", "N")

    def _check(self) -> None:
        require(self.jobs is None or 0 < self.jobs <= 1024, "jobs", self.jobs, "from 1 to 1024")


@dataclass(frozen=True)
class Workers(Threads):
    scheduler: str | None = option(None, "Run on this Dask cluster, a task a file.", "ADDRESS")


@dataclass(frozen=True)
class Predicting(Group):
    interval: Literal["prediction", "mean"] | None = option(
        None, "Add bounds for a new observation, or for the mean.", "prediction|mean"
    )
    level: float | None = option(None, "The intervals' level. Default: the model's.", "SHARE")
    residuals: bool = option(False, "Add each row's residual, and its z score.")
    solve: str | None = option(
        None, "Find the value of this predictor that gives the target.", "COL"
    )

    def _check(self) -> None:
        self._share("level")
        if self.residuals and self.solve is not None:
            raise UsageError(
                "A solution leaves no residual. Choose one of --residuals and --solve."
            )


ALLOWABLE = ("drift", "scatter", "wild", "values", "dropped", "levels", "groups", "few-rows")


@dataclass(frozen=True)
class Rules(Group):
    assert_: Sequence[str] = option((), "Fail unless this holds: 'r2 >= 0.6'. Repeats.", "EXPR")
    warn: Sequence[str] = option((), "Warn unless this holds. Repeats.", "EXPR")
    deny: Sequence[str] = option((), "Fail on this finding, such as curvature. Repeats.", "CODE")
    baseline: str | None = option(None, "Refit this saved model, and fail on drift.", "MODEL")
    max_drift: str | None = option(
        None, "How far predictions may move, as a share of the target's SD. Default: 10%.", "SHARE"
    )
    allow: Sequence[str] = option(
        (), f"Only warn of this change from the baseline: {', '.join(ALLOWABLE)}. Repeats.", "KIND"
    )

    def _check(self) -> None:
        if self.max_drift is not None and self.baseline is None:
            raise UsageError("--max-drift needs --baseline MODEL as well.")
        if self.allow and self.baseline is None:
            raise UsageError("--allow needs --baseline MODEL as well.")
        for name in ("deny", "allow"):
            self._set(name, tuple(each.lower() for each in getattr(self, name)))
        for kind in self.allow:
            require(kind in ALLOWABLE, "allow", kind, f"one of {', '.join(ALLOWABLE)}")
        require(0 <= self.drift_share < math.inf, "max_drift", self.max_drift, "like 10% or 0.1")

    @property
    def drift_share(self) -> float:
        text = "10%" if self.max_drift is None else str(self.max_drift).strip()
        try:
            number = float(text.removesuffix("%"))
        except ValueError:
            return math.nan
        if text.endswith("%"):
            return number / 100
        return number if number < 1 else math.nan  # a bare 10 could mean 10% or 1000%


@dataclass(frozen=True)
class FitOptions:
    reading: Reading = field(default_factory=Reading)
    modelling: Modelling = field(default_factory=Modelling)
    validation: Validation = field(default_factory=Validation)
    descent: Descent = field(default_factory=Descent)
    workers: Workers = field(default_factory=Workers)

    def __post_init__(self) -> None:
        if self.modelling.loss == "huber":
            for typed, reason in self.against_huber().items():
                raise UsageError(f"--loss huber {reason}, so drop {typed} or --loss.")
        if self.descent.batch_size is not None and self.workers.scheduler is not None:
            raise UsageError(
                "Each batch's step waits for the last, so a cluster cannot share them out. "
                "Drop --batch-size or --scheduler."
            )
        if self.descent.batch_size is not None and self.modelling.absorb:
            raise UsageError(
                "Absorbed effects are found from all the rows at once, not by batches. "
                "Drop --batch-size, or move the --absorb columns to --x."
            )
        if self.modelling.is_penalised:
            _check_beside_a_penalty(self)

    def against_huber(self) -> dict[str, str]:
        """The options here that Huber's fit cannot take, each with the reason."""
        modelling, reasons = self.modelling, {}
        if modelling.errors != "classic":
            typed = "--cluster" if modelling.cluster else f"--se {modelling.se}"
            reasons[typed] = "has standard errors of its own"
        if modelling.is_penalised:
            reasons["--ridge" if modelling.lasso is None else "--lasso"] = "takes no penalty"
        if modelling.absorb:
            reasons["--absorb"] = "cannot absorb effects (--x 'cat(COL)' fits them)"
        if self.validation.cv == "loo":
            reasons["--cv loo"] = "would need a fit for each row (--cv 10 works)"
        for each in fields(Descent):
            if each.name != "epochs" and getattr(self.descent, each.name) != each.default:
                reasons[flag(each.name)] = "chooses its own steps"
        return reasons

    @property
    def splitting(self) -> Validation:
        """How the rows are dealt out as they are read."""
        return _Searching(**vars(self.validation)) if self.modelling.searches else self.validation


def _check_beside_a_penalty(options: FitOptions) -> None:
    modelling, validation = options.modelling, options.validation
    penalty = "--ridge" if modelling.lasso is None else "--lasso"
    of_inference = ("se", "cluster", "level", "test", "anova")
    reasons = dict.fromkeys(of_inference, "has no standard errors, tests or intervals")
    reasons |= {
        each.name: "sets its own steps and stops at the optimum" for each in fields(Descent)
    }
    reasons["absorb"] = "cannot absorb effects, though it can take them in --x, with cat()"
    for group in (modelling, options.descent):
        for name, default in vars(type(group)()).items():
            if name in reasons and getattr(group, name) != default:
                raise UsageError(
                    f"A penalised fit {reasons[name]}. Leave out {flag(name)} or {penalty}."
                )
    if validation.cv == "loo":
        raise UsageError(f"--cv loo is a shortcut for least squares. With {penalty}, use --cv 10.")
    if modelling.searches and validation.cv and validation.folds not in NESTED_FOLDS:
        raise UsageError(
            f"With auto, each fold's penalty is chosen on the other folds, so --cv must be from "
            f"{NESTED_FOLDS[0]} to {NESTED_FOLDS[-1]}. Use --cv {SEARCH_FOLDS}."
        )


def panel_names(typed: str | Sequence[str]) -> tuple[str, ...]:
    lists = _converted("panels", typed, Sequence[str])
    names = tuple(name.strip().lower() for each in lists for name in each.split(","))
    for name in names:
        if name not in PICTURE_PANELS:
            raise UsageError(f"--panels takes {', '.join(PICTURE_PANELS)}; not {name!r}.")
    return names


FIT_GROUPS = (Reading, Modelling, Validation, Descent, Workers)
G = TypeVar("G", bound=Group)


def sort_keywords(keywords: Mapping[str, Any], groups: Sequence[type[G]]) -> list[Any]:
    """One instance of each group, from the keywords that are its fields."""
    names = [{each.name for each in fields(group)} for group in groups]
    for name in keywords.keys() - set().union(*names):
        raise UsageError(f"There is no option {name!r}.{nearest(name, set().union(*names))}")
    return [
        group(**{name: keywords[name] for name in own & keywords.keys()})
        for group, own in zip(groups, names, strict=True)
    ]
