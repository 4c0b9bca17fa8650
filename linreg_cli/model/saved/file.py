"""The model file: versioned JSON, described in docs/formats.md."""

import codecs
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import orjson
from pydantic import TypeAdapter, ValidationError

from linreg_cli.data.arrays import Array
from linreg_cli.data.rows import CONSTANT, Column
from linreg_cli.errors import DataError
from linreg_cli.files.outputs import PathLike, write_file
from linreg_cli.fitting.basis import Basis
from linreg_cli.fitting.lines import Lines
from linreg_cli.model.model import Conventions, Model
from linreg_cli.options import Modelling, Reading
from linreg_cli.reading.dataset import Measure
from linreg_cli.results import DIAGNOSTICS, METRICS, Fit, GroupedFit, good_fits
from linreg_cli.terms.design import Encoding
from linreg_cli.terms.syntax import FUNCTIONS, MOST_POWER
from linreg_cli.version import __version__

MODEL_FORMAT = 1
KIND = "linreg model"
MOST_DEGREE = 1000


@dataclass
class _Document:
    format: int
    kind: str
    written_by: str
    modelling: Modelling
    conventions: Conventions
    measures: dict[str, Measure]
    encoding: Encoding
    groups: list[str]
    levels: list[list[str]]
    working_columns: list[Column]
    arrays: dict[str, Any]
    fit: Fit | GroupedFit


def save_model(model: Model, path: PathLike) -> None:
    lines = model.lines
    arrays = {
        "centre": lines.basis.centre,
        "coefficients": lines.coefficients,
        "error_root": lines.covariance_root,
        "ties": lines.null_space,
        "tie_is_a_level": lines.null_is_a_level,
        "seen": np.hstack([np.empty((len(model.groups), 0), bool), *lines.seen]),
        "low": model.low,
        "high": model.high,
        "residual_sd": model.residual_sd,
        "df": model.df,
        "mean_row": model.mean_row,
        "drift_root": model.drift_root,
        "bases": model.bases,
    }
    document = _Document(
        MODEL_FORMAT,
        KIND,
        f"linreg {__version__}",
        model.modelling,
        model.conventions,
        model.measures,
        model.encoding,
        model.groups,
        [list(each) for each in lines.levels],
        lines.basis.columns,
        {name: np.asarray(array).tolist() for name, array in arrays.items()},
        model.summary,
    )
    keys = (
        b' "%s": %s' % (key.encode(), orjson.dumps(value)) for key, value in vars(document).items()
    )
    write_file(path, b"{\n" + b",\n".join(keys) + b"\n}\n")


def load_model(path: PathLike) -> Model:
    mend = "Write one with `linreg fit ... --save FILE`."
    try:
        with open(path, "rb") as file:
            start = file.read(4096).removeprefix(codecs.BOM_UTF8)  # a large CSV fails here
            content = orjson.loads(start + file.read() if start.lstrip().startswith(b"{") else b"")
    except OSError as error:
        raise DataError(f"Cannot read the model {path}: {error.strerror}.") from None
    except orjson.JSONDecodeError:
        raise DataError(
            f"{path} is not a linreg model: it is not JSON, or is cut off. {mend}"
        ) from None
    version = content.get("format")
    if isinstance(version, int) and version > MODEL_FORMAT:
        raise DataError(
            f"{path} has model format {version}, and this linreg reads up to {MODEL_FORMAT}. "
            "Upgrade linreg to open it."
        )
    if version != MODEL_FORMAT or content.get("kind") != KIND:
        raise DataError(f"{path} is not a linreg model. {mend}")
    try:
        return _model(_validator().validate_python(content))
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    except (ValueError, TypeError) as error:
        problem = str(error)
    raise DataError(f"The model {path} is damaged ({problem}). {mend}")


@cache
def _validator() -> TypeAdapter[_Document]:
    return TypeAdapter(_Document)


def _model(saved: _Document) -> Model:
    _check_references(saved)
    saved.conventions.added_to(Reading())
    encoding, groups = saved.encoding, len(saved.groups)
    working = len(saved.working_columns)
    width = np.atleast_3d(np.array(saved.arrays.get("error_root"), float)).shape[-1]

    def array(name: str, *shape: int, undefined: bool = False) -> Array:
        values = np.array(saved.arrays.get(name), float)
        _require(values.shape == shape, f"arrays.{name} must have the shape {shape}")
        _require(undefined or np.isfinite(values).all(), f"arrays.{name} must hold numbers")
        return values

    sizes = [len(each) for each in saved.levels]
    ties = len(saved.arrays.get("tie_is_a_level", ()))
    bases = array("bases", groups, len(sizes))
    _require(((bases >= 0) & (bases < sizes)).all(), "arrays.bases must name levels")
    lines = Lines(
        basis=Basis(saved.working_columns, array("centre", groups, len(encoding.variables))),
        target=encoding.target,
        coefficients=array("coefficients", groups, working),
        null_space=array("ties", groups, working, ties),
        null_is_a_level=array("tie_is_a_level", ties) != 0,
        levels=saved.levels,
        seen=np.split(array("seen", groups, sum(sizes)) != 0, np.cumsum(sizes, dtype=int), axis=1)[
            :-1
        ],
        covariance_root=array("error_root", groups, working, width, undefined=True),
    )
    return Model(
        saved.fit,
        saved.modelling,
        saved.conventions,
        saved.measures,
        encoding,
        saved.groups,
        lines,
        array("low", groups, len(encoding.numbers)),
        array("high", groups, len(encoding.numbers)),
        array("residual_sd", groups, undefined=True),
        array("df", groups, undefined=True),
        array("mean_row", groups, working),
        array("drift_root", groups, working, width, undefined=True),
        bases.astype(np.int64),
    )


def _check_references(saved: _Document) -> None:
    encoding = saved.encoding
    variables, numbers = range(len(encoding.variables)), encoding.numbers
    _require(
        [each.column for each in encoding.variables[: len(numbers)]]
        == numbers
        == list(saved.measures)
        and all(each.column in numbers for each in encoding.variables)
        and all(
            step in FUNCTIONS if isinstance(step, str) else 0 < abs(step) <= MOST_POWER
            for each in encoding.variables
            for step in each.steps
        )
        and encoding.target in variables
        and encoding.weight in (None, *variables)
        and len(encoding.categories) == len(saved.levels),
        "its encoding does not hold together",
    )
    known = {(at, level) for at, levels in enumerate(saved.levels) for level in levels}
    _require(
        saved.working_columns[:1] == [CONSTANT]
        and len(set(saved.working_columns)) == len(saved.working_columns)
        and all(
            known.issuperset(cell)
            and all(v in variables and 0 < n <= MOST_DEGREE for v, n in monomial)
            for monomial, cell in saved.working_columns
        ),
        "its working columns name what is not there",
    )
    grouped = isinstance(saved.fit, GroupedFit)
    _require(
        grouped == (encoding.by is not None)
        and (
            not isinstance(saved.fit, GroupedFit)
            or all(saved.fit.by in each.group for each in saved.fit.groups)
        )
        and [label or "" for label, _ in good_fits(saved.fit)] == saved.groups != []
        and all(
            fit.metrics.keys() >= {*METRICS}
            and fit.diagnostics.keys() >= {*DIAGNOSTICS}
            and fit.coefficients
            for _, fit in good_fits(saved.fit)
        ),
        "its fit does not match its groups",
    )


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise ValueError(problem)
