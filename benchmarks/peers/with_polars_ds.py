"""polars + polars-ds: `python with_polars_ds.py TASK FILE`. The last line is the answer."""

import sys

import polars as pl
import polars_ds


def report(data):
    predictors = [name for name in data.collect_schema() if name != "y"]
    fitted = polars_ds.lin_reg_report(*predictors, target="y", add_bias=True)
    table = data.select(fitted.alias("report")).unnest("report").collect()
    print(table)
    return table["beta"][0]


def fit(*paths):
    return report(pl.scan_csv(list(paths)))


def one(path):
    return report(pl.scan_csv(path).select("x1", "y"))


def parquet(path):
    return report(pl.scan_parquet(path))


def where(path):
    return report(pl.scan_csv(path).filter(pl.col("x2") > 0))


def derived(path):
    x1, x2, x3, x4, x5 = (pl.col(f"x{number}") for number in range(1, 6))
    terms = {"a": (x2 + x3) / 2, "b": (x4.abs() + 1).log(), "c": x1 * x5}
    return report(pl.scan_csv(path).select("x1", "y", **terms))


if __name__ == "__main__":
    task, *paths = sys.argv[1:]
    print(globals()[task](*paths))
