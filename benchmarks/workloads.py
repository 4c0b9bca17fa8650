"""The table of what is timed, beside what, and the targets."""

from dataclasses import dataclass

from answers import Answer, coefficient, column_mean, json_value, last_cell, mean_over_groups
from commands import BARE_PARSER, BARE_PIPELINE, Command, linreg, linreg_api, peer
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
PARTS = " ".join(f"part-{number}.csv" for number in range(100))
BARE = dict.fromkeys([BARE_PARSER, BARE_PIPELINE])
SCALING = [time_ratio(11), memory_ratio(1.25)]

WORKLOADS = [
    Workload(
        "small",
        "150 rows x 3",
        fit("small.csv --y y"),
        peers("fit small.csv", {"statsmodels": 3, "polars-ds": None}),
        peak_mb=150,
    ),
    Workload(
        "tall",
        "5M rows x 10, four decimals, 455 MB",
        fit("tall.csv --y y"),
        peers("fit tall.csv", {"polars-ds": 1.1, "statsmodels": None, **BARE}),
        peak_mb=250,
    ),
    Workload(
        "one",
        "the same file, one predictor",
        fit("tall.csv --y y --x x1"),
        peers("one tall.csv", {"polars-ds": 0.9, "fixest": 1, **BARE}),
        peak_mb=250,
    ),
    Workload(
        "wide",
        "200k rows x 200",
        fit("wide.csv --y y"),
        peers("fit wide.csv", {"polars-ds": 1, **BARE}),
        peak_mb=300,
    ),
    Workload(
        "export",
        "1.5M rows with quoted text, 17-digit floats and gaps; a log, 40 levels, HC1",
        fit(
            "export.csv --y revenue --x log(spend),price,discount,region --se hc1",
            coefficient("price", "std_error"),
        ),
        peers("export export.csv", {"fixest": 1, "statsmodels": None}),
        peak_mb=250,
    ),
    Workload(
        "groups",
        "1M rows x 3 in 1,000 groups",
        fit("shops.csv --y y --x x1,x2,x3 --by shop", mean_over_groups("x1")),
        peers("groups shops.csv", {"R": 1}),
        peak_mb=250,
    ),
    Workload(
        "folds",
        "10 folds on 5M rows x 10",
        fit("tall.csv --y y --cv 10", json_value("validation", "rmse")),
        peers("folds tall.csv", {"scikit-learn": 5}),
        peak_mb=250,
        tolerance=2e-6,  # each tool deals the rows into folds in its own way
    ),
    Workload(
        "epochs",
        "10,000 textbook epochs on 100k rows x 10",
        # At this rate the intercept is still moving at the end, so it shows that every step ran.
        fit("medium.csv --y y --learning-rate 0.0001 --epochs 10000", coefficient("(intercept)")),
        peers("epochs medium.csv", {"numpy": None}),
        peak_mb=200,
    ),
    Workload(
        "predict",
        "predict 1M rows x 10 with intervals",
        linreg("predict model.json million.csv --interval prediction", last_cell("upper")),
        peers("predict training.csv million.csv", {"statsmodels": 5}),
        peak_mb=250,
        setup=SAVE_MODEL,
    ),
    Workload(
        "lasso",
        "--lasso auto on 500k rows x 50",
        fit("sparse.csv --y y --lasso auto"),
        peers("lasso sparse.csv", {"scikit-learn": 3}),
        peak_mb=250,
        tolerance=2e-3,  # each tool has its own folds and path of penalties
    ),
    Workload(
        "huber",
        "--loss huber on 1M rows x 10, 3% of them wild",
        fit("wild.csv --y y --loss huber"),
        peers("huber wild.csv", {"R": 2}),
        peak_mb=250,
        tolerance=1e-5,  # rlm stops early
    ),
    Workload(
        "absorb",
        "5M rows x 3 with 100,000 x 30 absorbed levels, clustered",
        fit(
            "panel.csv --y y --x x1,x2,x3 --absorb firm,year --cluster firm",
            coefficient("x1", "std_error"),
        ),
        peers("absorb panel.csv", {"fixest": 0.8}),
        peak_mb=400,
        tolerance=1e-6,  # as fixest's own
    ),
    Workload(
        "parquet",
        "5M rows x 10 from Parquet",
        fit("tall.parquet --y y"),
        peers("parquet tall.parquet", {"polars-ds": 0.9}),
        peak_mb=300,
    ),
    Workload(
        "where",
        "the half of 5M rows x 10 that a filter keeps",
        fit("tall.csv --y y --where 'x2 > 0'"),
        peers("where tall.csv", {"polars-ds": None}),
    ),
    Workload(
        "derived",
        "a mean, a log and a product as terms, on 5M rows",
        fit("tall.csv --y y --x 'x1,(x2+x3)/2,log(abs(x4)+1),x1:x5'"),
        peers("derived tall.csv", {"polars-ds": None}),
    ),
    Workload(
        "residuals",
        "each row's residual and influence, for 1M rows x 10",
        fit("million.csv --y y --residuals residuals.out"),
        peers("residuals million.csv", {"statsmodels": None}),
    ),
    Workload(
        "workbook",
        "100k rows x 10 from a workbook",
        fit("medium.xlsx --y y"),
        peers("workbook medium.xlsx", {"statsmodels": None}),
    ),
    Workload(
        "files",
        "2M rows x 10 in 100 files",
        fit(f"{PARTS} --y y"),
        peers(f"fit {PARTS}", {"polars-ds": None}),
    ),
    Workload(
        "many-levels",
        "1M rows x 3 and a category of 1,500 levels, each with its coefficient",
        fit("stores.csv --y y --x x1,x2,x3,store"),
        peers("stores stores.csv", {"fixest": None}),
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
        peers("categories shops.csv", {"R": None}),
    ),
    Workload(
        "robust",
        "HC3 errors on 1M rows x 10",
        fit("million.csv --y y --se hc3", coefficient("x1", "std_error")),
        peers("robust million.csv", {"statsmodels": None}),
    ),
    Workload(
        "clusters",
        "errors in 1,000 clusters on 1M rows x 3",
        fit("shops.csv --y y --x x1,x2,x3 --cluster shop", coefficient("x1", "std_error")),
        peers("clusters shops.csv", {"R": None}),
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
        peers("fit million.csv.gz", {"polars-ds": None}),
    ),
    Workload(
        "stdin",
        "5M rows x 10 from a pipe",
        fit("- --y y", piped="tall.csv"),
        peers("fit /dev/stdin", {"scikit-learn": None}, piped="tall.csv"),
    ),
    Workload(
        "timestamps",
        "2M rows x 3 and an ISO timestamp as a predictor",
        fit("readings.csv --y y --x x1,x2,x3,time", coefficient("time")),
        peers("timestamps readings.csv", {"R": None}),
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
        peers("fit tall.csv", {"polars-ds": None}),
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
        peers("bootstrap small.csv", {"statsmodels": 1}),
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
    # Last, since reading its JSON swells this process, which would count in every later peak.
    Workload(
        "many-groups",
        "1M rows x 3 in 100,000 groups",
        fit("tills.csv --y y --x x1,x2,x3 --by till", mean_over_groups("x1")),
        [],
    ),
]
