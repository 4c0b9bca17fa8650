"""The table of what is timed, beside what, and the targets."""

from dataclasses import dataclass

from answers import Answer, coefficient, column_mean, json_value, last_cell, mean_over_groups
from commands import Command, linreg, linreg_api, peer
from targets import Target, extra_mb, extra_seconds, memory_ratio, speed, time_ratio


@dataclass(frozen=True)
class Rival:
    """A peer, or linreg itself on an easier form of the same work."""

    name: str
    command: Command
    targets: list[Target]


@dataclass(frozen=True)
class Workload:
    name: str
    description: str
    command: Command
    rivals: list[Rival]
    peak_mb: float | None = None
    setup: Command | None = None  # run first, and not timed
    tolerance: float = 1e-8  # how far apart, relatively, the answers may be


SLOPE = coefficient("x1")


def fit(arguments: str, answer: Answer = SLOPE, piped: str | None = None) -> Command:
    # JSON holds every statistic and finding, so none of the work can be skipped.
    return linreg(f"fit {arguments} --format json", answer, piped)


def peers(task: str, speeds: dict[str, float | None], piped: str | None = None) -> list[Rival]:
    """`speeds` says how many times as fast as each peer linreg must be; None sets no target."""
    return [Rival(tool, peer(tool, task, piped), [speed(floor)]) for tool, floor in speeds.items()]


SAVE_MODEL = fit("training.csv --y y --save model.json")
SCALING = [time_ratio(11), memory_ratio(1.25)]

WORKLOADS = [
    Workload(
        "small",
        "150 rows x 3",
        fit("small.csv --y y"),
        peers("fit small.csv", {"statsmodels": 2.5, "scikit-learn": 2}),
        peak_mb=150,
    ),
    Workload(
        "tall",
        "5M rows x 10, four decimals, 455 MB",
        fit("tall.csv --y y"),
        peers("fit tall.csv", {"statsmodels": 3, "R": 3, "scikit-learn": 1.25, "polars-ds": 0.8}),
        peak_mb=250,
    ),
    Workload(
        "wide",
        "200k rows x 200",
        fit("wide.csv --y y"),
        peers("fit wide.csv", {"statsmodels": 3, "R": 2, "scikit-learn": 1.1, "polars-ds": 0.6}),
        peak_mb=300,
    ),
    Workload(
        "export",
        "1.5M rows with quoted text, 17-digit floats and gaps; a log, 40 levels, HC1",
        fit(
            "export.csv --y revenue --x log(spend),price,discount,region --se hc1",
            coefficient("price", "std_error"),
        ),
        peers("export export.csv", {"statsmodels": 3, "R": 3}),
        peak_mb=250,
    ),
    Workload(
        "groups",
        "1M rows x 3 in 1,000 groups",
        fit("shops.csv --y y --x x1,x2,x3 --by shop", mean_over_groups("x1")),
        peers("groups shops.csv", {"statsmodels": 2, "R": 0.6}),
        peak_mb=250,
    ),
    Workload(
        "folds",
        "10 folds on 5M rows x 10",
        fit("tall.csv --y y --cv 10", json_value("validation", "rmse")),
        peers("folds tall.csv", {"scikit-learn": 4}),
        peak_mb=250,
        tolerance=2e-6,  # each tool deals the rows into folds in its own way
    ),
    Workload(
        "epochs",
        "10,000 textbook epochs on 100k rows x 10",
        # At this rate the intercept is still moving at the end, so it shows that every step ran.
        fit("medium.csv --y y --learning-rate 0.0001 --epochs 10000", coefficient("(intercept)")),
        peers("epochs medium.csv", {"numpy": 6}),
        peak_mb=200,
    ),
    Workload(
        "predict",
        "predict 1M rows x 10 with intervals",
        linreg("predict model.json million.csv --interval prediction", last_cell("upper")),
        peers("predict training.csv million.csv", {"statsmodels": 2}),
        peak_mb=250,
        setup=SAVE_MODEL,
    ),
    Workload(
        "semicolons",
        "200 MB with semicolons and decimal commas",
        fit("prices-semicolon.csv --y y"),
        [Rival("linreg, clean file", fit("prices.csv --y y"), [time_ratio(1.3)])],
    ),
    Workload(
        "currency",
        "200 MB with a currency sign and thousands marks in the target",
        fit("prices-dollars.csv --y y"),
        [Rival("linreg, clean file", fit("prices.csv --y y"), [time_ratio(3)])],
    ),
    Workload(
        "categories",
        "1M rows x 3 and a category of 40 levels",
        fit("shops.csv --y y --x x1,x2,x3,region"),
        peers("categories shops.csv", {"statsmodels": None, "R": None}),
    ),
    Workload(
        "robust",
        "HC3 errors on 1M rows x 10",
        fit("million.csv --y y --se hc3", coefficient("x1", "std_error")),
        peers("robust million.csv", {"statsmodels": None, "R": None}),
    ),
    Workload(
        "clusters",
        "errors in 1,000 clusters on 1M rows x 3",
        fit("shops.csv --y y --x x1,x2,x3 --cluster shop", coefficient("x1", "std_error")),
        peers("clusters shops.csv", {"statsmodels": None, "R": None}),
    ),
    Workload(
        "plot",
        "a picture of 5M rows x 10",
        fit("tall.csv --y y --plot-file plot.png"),
        [Rival("linreg, no picture", fit("tall.csv --y y"), [extra_seconds(3), extra_mb(150)])],
    ),
    Workload(
        "gzip",
        "1M rows x 10, gzipped",
        fit("million.csv.gz --y y"),
        peers("fit million.csv.gz", {"statsmodels": None, "scikit-learn": None, "polars-ds": None}),
    ),
    Workload(
        "stdin",
        "5M rows x 10 from a pipe",
        fit("- --y y", piped="tall.csv"),
        peers("fit /dev/stdin", {"statsmodels": None, "scikit-learn": None}, piped="tall.csv"),
    ),
    Workload(
        "timestamps",
        "2M rows x 3 and an ISO timestamp as a predictor",
        fit("readings.csv --y y --x x1,x2,x3,time", coefficient("time")),
        peers("timestamps readings.csv", {"statsmodels": None, "R": None}),
    ),
    Workload(
        "score",
        "score a saved model on 5M rows x 10",
        linreg("score model.json tall.csv --format json", json_value("metrics", "rmse")),
        peers("score training.csv tall.csv", {"scikit-learn": None}),
        setup=SAVE_MODEL,
    ),
    Workload(
        "check",
        "check a slope on 5M rows x 10",
        linreg(
            "check tall.csv --y y --assert 'coef(x1) > 1' --format json",
            json_value("checks", 0, "value"),
        ),
        peers("fit tall.csv", {"statsmodels": None}),
    ),
    Workload(
        "columns",
        "describe the columns of the 1.5M-row export",
        linreg("columns export.csv --format json", column_mean("discount")),
        peers("columns export.csv", {"pandas": None}),
    ),
    Workload(
        "api-frame",
        "the Python API on a DataFrame of 5M rows x 10",
        linreg_api("frame tall.npy"),
        peers("frame tall.npy", {"statsmodels": None}),
    ),
    Workload(
        "api-small-fits",
        "the Python API on 1,000 bootstrap samples of 150 rows x 3",
        linreg_api("bootstrap small.csv"),
        peers("bootstrap small.csv", {"statsmodels": None}),
    ),
    Workload(
        "scaling-file",
        "10M rows x 10 from a file",
        fit("ten-million.csv --y y"),
        [Rival("linreg, 1M rows", fit("million.csv --y y"), SCALING)],
    ),
    Workload(
        "scaling-pipe",
        "10M rows x 10 from a pipe",
        fit("- --y y", piped="ten-million.csv"),
        [Rival("linreg, 1M rows", fit("- --y y", piped="million.csv"), SCALING)],
    ),
]
