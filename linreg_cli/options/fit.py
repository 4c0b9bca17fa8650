"""All the options of a fit, and those that cannot go together."""

from dataclasses import field, fields

from linreg_cli.errors import UsageError
from linreg_cli.options.descent import Descent
from linreg_cli.options.group import Group, flag, option, require
from linreg_cli.options.modelling import Modelling
from linreg_cli.options.reading import Reading
from linreg_cli.options.validation import NESTED_FOLDS, SEARCH_FOLDS, Searching, Validation
from linreg_cli.structs import struct


@struct
class Threads(Group):
    jobs: int | None = option(None, "How many workers to use. Default: one a core, up to 8.", "N")

    def _check(self) -> None:
        require(self.jobs is None or 0 < self.jobs <= 1024, "jobs", self.jobs, "from 1 to 1024")


@struct
class Workers(Threads):
    scheduler: str | None = option(None, "Run on this Dask cluster, a task a file.", "ADDRESS")


@struct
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
        return Searching(**vars(self.validation)) if self.modelling.searches else self.validation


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


FIT_GROUPS = (Reading, Modelling, Validation, Descent, Workers)
