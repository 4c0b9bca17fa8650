"""Option groups on the command line: a parameter that is a group becomes all of its options."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import Field, fields
from functools import wraps
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

import typer

from linreg_cli.cli.process import before_command
from linreg_cli.errors import UsageError
from linreg_cli.files.outputs import PICTURE_SUFFIXES, check_report_name
from linreg_cli.options import PICTURE_PANELS, Group, flag, option, panel_names
from linreg_cli.structs import struct
from linreg_cli.wording import listed, quoted

HELP_HEADINGS = {  # for the groups that are not shown under their class's name
    "Modelling": "Model",
    "Rules": "Checks",
    "Predicting": "Answers",
    "RowsToPredict": "Rows",
    "Threads": "Scale",
    "Workers": "Scale",
    "PaperOutput": "Output",
    "Getting": "Output",
    "Showing": "Output",
    "Writing": "Output",
}
LAST_WINS = ("format", "jobs")  # they change no number, so a later one may override an alias's
ONLY_ONCE = ("y", "weights")
ONE_LIST = ("learning_rate",)  # it takes commas, but a second one is no wish for a race

Data = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="DATA",
        help="CSV files (also .gz, .bz2, .xz), or - for standard input.",
        show_default=False,
    ),
]
SavedModel = Annotated[
    str, typer.Argument(metavar="MODEL", help="A file from fit --save.", show_default=False)
]


@struct
class Writing(Group):
    quiet: bool = option(False, "Write no progress, notes or warnings to standard error.")
    verbatim: bool = option(False, "In CSV, put no ' before text that a spreadsheet would run.")


@struct
class Output(Writing):
    format: Literal["table", "json", "csv", "markdown"] = option(
        "table", "How to print the result.", "table|json|csv|markdown"
    )


@struct
class Getting(Group):
    get: Sequence[str] = option((), "Print only this value, such as r2 or rmse. Repeats.", "EXPR")


@struct
class Showing(Getting):
    get: Sequence[str] = option(
        (), "Print only this value, such as r2 or coef(x). Repeats.", "EXPR"
    )
    explain: bool = option(False, "First say in plain words what the fit found.")
    diagnostics: bool = option(False, "Also show the test statistics and VIFs.")
    all_levels: bool = option(False, "List every level of a large category in the table.")


@struct
class Files(Group):
    save: str | None = option(None, "Save the model, for predict, score and check.", "FILE")
    history: str | None = option(None, "Write each epoch's MSE and coefficients as CSV.", "FILE")
    residuals: str | None = option(None, "Write each row's residual and influence as CSV.", "FILE")
    report: str | None = option(None, "Write a self-contained HTML report.", "FILE")

    def _check(self) -> None:
        if self.report is not None:
            check_report_name(self.report, for_a_picture="--plot-file")


@struct
class Pictures(Group):
    plot: bool = option(False, "Draw in the terminal.")
    plot_file: str | None = option(
        None, "Draw into a .png, .svg or .pdf file, or animate the descent in a .gif.", "FILE"
    )
    hue: str | None = option(None, "Colour the points by this column.", "COL")
    panels: Sequence[str] = option((), f"Draw only these: {', '.join(PICTURE_PANELS)}.", "LIST")
    title: str | None = option(None, "The heading of the --report.", "TEXT")

    def _check(self) -> None:
        self._set("panels", panel_names(self.panels))
        if self.plot_file is not None and not self.plot_file.lower().endswith(PICTURE_SUFFIXES):
            raise UsageError(
                f"--plot-file must end in .png, .svg, .pdf or .gif, unlike {self.plot_file!r}."
            )


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    groups: dict[str, type[Group]] = {}
    parameters = []
    for parameter in inspect.signature(command).parameters.values():
        group = parameter.annotation
        if isinstance(group, type) and issubclass(group, Group):
            groups[parameter.name] = group
            heading = HELP_HEADINGS.get(group.__name__, group.__name__)
            parameters += [_parameter(each, heading) for each in fields(group)]
        else:
            parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))

    @wraps(command)
    def flat(**given: Any) -> None:
        built = {
            name: group(**{f.name: _value(f, given.pop(f.name)) for f in fields(group)})
            for name, group in groups.items()
        }
        before_command()
        command(**given, **built)

    flat.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    flat.__annotations__ = {each.name: each.annotation for each in parameters}
    return flat


def _takes_one_value(field: Field[Any]) -> bool:
    return field.type is not bool and get_origin(field.type) is not Sequence


def _value(field: Field[Any], given: Any) -> Any:
    """Every option with a value is parsed as a list, so that none can silently replace another."""
    if not _takes_one_value(field) and field.name not in ONE_LIST:
        return given
    if not given:
        return field.default
    given = [each.lower() if each.lower() in _choices(field) else each for each in given]
    given = [_as_number(field, each) for each in given]
    rivals = given if field.name in ONLY_ONCE else list(dict.fromkeys(given))
    if len(rivals) > 1 and field.name not in LAST_WINS:
        values = listed([quoted(str(each)) for each in rivals])
        raise UsageError(f"{flag(field.name)} takes one value, but was given {values}. Keep one.")
    return given[-1]


def _as_number(field: Field[Any], typed: Any) -> Any:
    """If it should be one, and is. Otherwise the group says what it must be."""
    kind = get_args(field.type)[0] if NoneType in get_args(field.type) else field.type
    if kind in (int, float):
        with suppress(ValueError):
            return kind(typed)
    return typed


def _choices(field: Field[Any]) -> list[str]:
    kinds = (field.type, *get_args(field.type))
    return [each for kind in kinds if get_origin(kind) is Literal for each in get_args(kind)]


def _parameter(field: Field[Any], heading: str) -> inspect.Parameter:
    kind: Any = bool
    default: Any = field.default
    if _takes_one_value(field):
        kind, default = list[str] | None, [str(default)] if default else None
    elif field.type is not bool:
        kind, default = list[str] | None, None
    choices = _choices(field)  # the group checks them
    described = typer.Option(
        *field.metadata["flags"] or [flag(field.name)],
        help=field.metadata["help"],
        metavar=field.metadata["metavar"] or " ",  # a switch takes no value
        rich_help_panel=heading,
        show_default=bool(field.default),
        autocompletion=(lambda: choices) if choices else None,
    )
    annotation = Annotated[kind, described]
    return inspect.Parameter(
        field.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )
