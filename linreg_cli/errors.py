"""What can go wrong. Each message says where, what, and how to mend it."""


class LinregError(Exception):
    """Any failure that is not a bug of ours."""


class UsageError(LinregError, ValueError):
    """An option, term, expression or config file is wrong."""


class DataError(LinregError, ValueError):
    """A file is missing, unreadable, unwritable, malformed or over a limit."""


class NoFitError(LinregError, ValueError):
    """No fit exists: there are too few rows, or descent diverges."""


class ClusterError(LinregError):
    """A Dask cluster cannot be reached or cannot finish the work."""
