"""Every option, once: the command line, Python's keywords and config files all come from here."""

from linreg_cli.options.commands import PICTURE_PANELS, Predicting, Rules, panel_names
from linreg_cli.options.descent import DEFAULT_EPOCHS, HUBER_EPOCHS, Descent
from linreg_cli.options.fit import FIT_GROUPS, FitOptions, Threads, Workers
from linreg_cli.options.group import Group, flag, option, require, sort_keywords
from linreg_cli.options.modelling import AUTO, Modelling
from linreg_cli.options.reading import TO_THE_END, Reading
from linreg_cli.options.validation import Validation

__all__ = [
    "AUTO",
    "DEFAULT_EPOCHS",
    "FIT_GROUPS",
    "HUBER_EPOCHS",
    "PICTURE_PANELS",
    "TO_THE_END",
    "Descent",
    "FitOptions",
    "Group",
    "Modelling",
    "Predicting",
    "Reading",
    "Rules",
    "Threads",
    "Validation",
    "Workers",
    "flag",
    "option",
    "panel_names",
    "require",
    "sort_keywords",
]
