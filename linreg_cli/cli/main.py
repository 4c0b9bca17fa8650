"""The app, and the one place that turns errors into exit codes."""

import errno
import os
import sys
import traceback
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any

import typer

from linreg_cli.cli import check, columns, compare, fit, predict, process, score, show
from linreg_cli.cli.groups import with_groups
from linreg_cli.cli.output import complain
from linreg_cli.errors import DataError, LinregError, NoFitError, UsageError
from linreg_cli.files.wildcards import expanded
from linreg_cli.version import __version__

CHECK_FAILED, WRONG_USAGE, OTHER, INTERRUPTED, CLOSED_PIPE = 1, 2, 5, 130, 141
EXIT_CODES = {UsageError: WRONG_USAGE, DataError: 3, NoFitError: 4}
SHORTAGES = {
    errno.ENOMEM: "Out of memory. Try fewer --jobs, or a smaller model.",
    errno.EAGAIN: "The system allows no more processes. Try --jobs 1, or see ulimit -u.",
    errno.EMFILE: "Too many open files. Try fewer --jobs, or raise the limit with ulimit -n.",
}
HELP_FLAGS = ["-h", "--help"]
COMMANDS = {
    module.__name__.rpartition(".")[2]: module
    for module in (fit, predict, score, check, show, compare, columns)
}


def make_app(first_argument: str | None = None) -> typer.Typer:
    """If that names a command, the others are left out: building them would slow its start."""
    app = typer.Typer(
        help="Linear regression on CSV files: streamed, exact, and plain about a bad fit.",
        epilog="Start with: linreg columns sample_data/iris.csv\n\n"
        "Then: linreg fit sample_data/iris.csv --y petal_width --x sepal_length",
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": HELP_FLAGS},
    )
    app.callback()(_options)
    for name in [first_argument] if first_argument in COMMANDS else COMMANDS:
        commands = (f"linreg {each}" for each in COMMANDS[name].EXAMPLES)
        examples = "\n\n".join(["Examples, to run in order in a clone:", *commands])
        app.command(name, epilog=examples)(with_groups(COMMANDS[name].command))
    return app


def _print_version(asked: bool) -> None:
    if asked:
        print(f"linreg {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    pass


def main(arguments: Sequence[str]) -> int:
    """Typer's own handling would exit with 1, which here means only that a check failed."""
    try:
        try:
            return _invoke(list(arguments))
        finally:
            sys.stdout.flush()
    except check.CheckFailed:
        return CHECK_FAILED
    except LinregError as error:
        complain(str(error))
        return EXIT_CODES.get(type(error), OTHER)
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    except BrokenPipeError:
        return CLOSED_PIPE
    except SystemExit as done:  # from typer: on completing a word, or when help meets a closed pipe
        if not done.code:
            return 0
        return CLOSED_PIPE if isinstance(done.__context__, BrokenPipeError) else WRONG_USAGE
    except MemoryError:
        complain(SHORTAGES[errno.ENOMEM])
    except Exception as error:
        if process.interrupted:  # while it loads, a library may turn that into another error
            return INTERRUPTED
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            complain(f"Cannot write: {error.strerror}.")
            return EXIT_CODES[DataError]
        if shortage := _shortage(error):
            complain(shortage)
            return OTHER
        if os.environ.get("LINREG_DEBUG"):
            traceback.print_exc()
        complain(f"This is a bug in linreg: {error!r}. Set LINREG_DEBUG=1 to see where.")
    return OTHER


def _shortage(error: Exception) -> str | None:
    if str(error).endswith("C error: out of memory"):  # pandas' parser has no class for it
        return SHORTAGES[errno.ENOMEM]
    return SHORTAGES.get(getattr(error, "errno", 0))


def _invoke(arguments: list[str]) -> int:
    command = typer.main.get_command(make_app(*arguments[:1]))
    try:
        if "_LINREG_COMPLETE" in os.environ:
            return command.main(arguments, "linreg")
        _leave_values_as_typed(command)
        with command.make_context("linreg", list(arguments), obj=arguments) as context:
            command.invoke(context)
    except typer.Exit as done:
        return OTHER if done.exit_code else 0
    except typer.TyperException as error:
        if message := error.format_message():
            complain(f"{message} See --help.")
        return WRONG_USAGE
    return 0


def _leave_values_as_typed(app_command: Any) -> None:
    """Our groups check them. typer would first load pydantic, a tenth of a small fit's time."""
    for command in (app_command, *app_command.commands.values()):
        for parameter in command.get_params(typer.Context(command, help_option_names=HELP_FLAGS)):
            parameter.process_value = partial(_as_typed, parameter)


def _as_typed(parameter: Any, context: typer.Context, value: Any) -> Any:
    if parameter.required and parameter.value_is_missing(value):
        raise UsageError(f"Missing argument {parameter.metavar!r}. See --help.")
    if parameter.callback:
        return parameter.callback(context, parameter, value)
    if parameter.nargs == -1:  # DATA or MODEL...: Windows' shells leave wildcards to the program
        return expanded(value or ())
    return list(value) if isinstance(value, tuple) else value
