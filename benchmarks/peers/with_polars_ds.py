"""polars + polars-ds: `python with_polars_ds.py TASK FILE`. The last line is the answer."""

import sys

import polars as pl
import polars_ds


def fit(path):
    data = pl.scan_csv(path)
    predictors = [name for name in data.collect_schema() if name != "y"]
    report = polars_ds.lin_reg_report(*predictors, target="y", add_bias=True)
    table = data.select(report.alias("report")).unnest("report").collect()
    print(table)
    return table["beta"][0]


if __name__ == "__main__":
    task, *paths = sys.argv[1:]
    print(globals()[task](*paths))
