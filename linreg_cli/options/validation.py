"""Which rows are held back to judge a fit."""

from linreg_cli.errors import UsageError
from linreg_cli.options.group import Group, option, require
from linreg_cli.structs import struct

SEARCH_FOLDS, NESTED_FOLDS = 10, range(3, 21)  # to choose a penalty: without --cv, and with it


@struct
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


class Searching(Validation):
    """A penalty is chosen on folds, even where none validate the fit."""

    @property
    def folds(self) -> int:
        return SEARCH_FOLDS if self.cv is None else super().folds
