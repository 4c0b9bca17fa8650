"""Write the seeded data files that are not there yet: `python datasets.py FOLDER NAME...`."""

import gzip
import shutil
import sys
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

MILLION = 1_000_000


def numbers(rows: int, predictors: int, seed: int) -> pl.DataFrame:
    """Columns x1, x2, ... and a y that is linear in them, plus noise."""
    random = np.random.default_rng(seed)
    x = random.normal(0, 25, (rows, predictors))
    y = 5 + x @ np.linspace(2, 0.5, predictors) + random.normal(0, 25, rows)
    names = [f"x{number + 1}" for number in range(predictors)]
    return pl.DataFrame(x, schema=names).with_columns(y=y)


def labels(prefix: str, levels: int, rows: int, seed: int) -> pl.Series:
    names = pl.Series([f"{prefix}{level:04}" for level in range(levels)])
    return names.gather(np.random.default_rng(seed).integers(levels, size=rows))


def timestamps(rows: int) -> pl.Series:
    """ISO text, a minute apart."""
    milliseconds = pl.Series(1_600_000_000_000 + 60_000 * np.arange(rows))
    return milliseconds.cast(pl.Datetime("ms")).dt.strftime("%Y-%m-%dT%H:%M:%S")


def tall() -> pl.DataFrame:
    return numbers(5 * MILLION, 10, seed=1)


def million() -> pl.DataFrame:
    return numbers(MILLION, 10, seed=2)


def shops() -> pl.DataFrame:
    return numbers(MILLION, 3, seed=3).with_columns(
        shop=labels("shop", 1000, MILLION, seed=4), region=labels("region", 40, MILLION, seed=5)
    )


def stores() -> pl.DataFrame:
    return numbers(MILLION, 3, seed=15).with_columns(store=labels("store", 1500, MILLION, seed=23))


def tills() -> pl.DataFrame:
    """Ten rows for each, in no order."""
    till = np.random.default_rng(17).permutation(MILLION) // 10
    return numbers(MILLION, 3, seed=16).with_columns(till=till)


def panel() -> pl.DataFrame:
    rows, random = 5 * MILLION, np.random.default_rng(18)
    firm, year = random.integers(100_000, size=rows), random.integers(30, size=rows)
    effect = random.normal(0, 25, 100_000)[firm] + random.normal(0, 25, 30)[year]
    return numbers(rows, 3, seed=19).with_columns(
        x1=pl.col("x1") + effect, y=pl.col("y") + 3 * effect, firm=firm, year=1995 + year
    )


def wild() -> pl.DataFrame:
    random = np.random.default_rng(20)
    errors = np.where(random.random(MILLION) < 0.03, random.normal(0, 1000, MILLION), 0)
    return million().with_columns(y=pl.col("y") + errors)


def sparse() -> pl.DataFrame:
    """Ten predictors that matter, and forty that do not."""
    idle = numbers(500_000, 50, seed=22).select(f"x{number}" for number in range(11, 51))
    return numbers(500_000, 10, seed=21).hstack(idle)


def readings() -> pl.DataFrame:
    rows = 2 * MILLION
    drift = np.linspace(0, 100, rows)
    return numbers(rows, 3, seed=6).with_columns(time=timestamps(rows), y=pl.col("y") + drift)


def prices() -> pl.DataFrame:
    """A y in whole cents and in the thousands, so that it can also be written as money."""
    return numbers(2_200_000, 10, seed=7).with_columns(y=(10 * pl.col("y") + 20_000).round(2))


def prices_in_dollars() -> pl.DataFrame:
    table = prices()
    return table.with_columns(y=pl.Series([f"${price:,.2f}" for price in table["y"]]))


def export() -> pl.DataFrame:
    """What a database dumps: quoted text, 17-digit floats, gaps, and columns that no model uses."""
    rows = 1_500_000
    random = np.random.default_rng(8)
    spend = random.lognormal(4, 1, rows)
    price = random.uniform(5, 100, rows)
    discount = random.beta(2, 8, rows)
    noise = random.normal(0, 5 + price / 10)  # unequal, so that HC1 differs from the classic error
    remarks = pl.Series(["Paid by card", 'Asked for the "large" box', "Late, so refunded", None])
    return pl.DataFrame(
        {
            "id": np.arange(rows),
            "created": timestamps(rows),
            "customer": labels("Smith, Customer ", 9000, rows, seed=9),
            "region": labels("region", 40, rows, seed=10),
            "spend": spend,
            "price": price,
            "discount": np.where(random.random(rows) < 0.02, np.nan, discount),
            "weight": random.gamma(2, 3, rows),
            "remark": remarks.gather(random.integers(len(remarks), size=rows)),
            "revenue": 50 + 12 * np.log(spend) + 0.8 * price - 30 * discount + noise,
        },
        nan_to_null=True,
    )


def write_csv(table: pl.DataFrame, path: Path, **options) -> None:
    table.write_csv(path, float_precision=4, **options)


def write_gzip(table: pl.DataFrame, path: Path) -> None:
    plain = path.with_suffix(".plain")
    write_csv(table, plain)
    with plain.open("rb") as source, gzip.open(path, "wb", compresslevel=6) as archive:
        shutil.copyfileobj(source, archive)
    plain.unlink()


def write_workbook(table: pl.DataFrame, path: Path) -> None:
    with path.open("wb") as file:
        table.with_columns(pl.all().round(4)).write_excel(file)


def write_part(number: int, path: Path) -> None:
    write_csv(numbers(20_000, 10, seed=100 + number), path)


def write_array(table: pl.DataFrame, path: Path) -> None:
    """Loads at once, so that the time of a fit on a DataFrame is not mostly parsing."""
    with path.open("wb") as file:
        np.save(file, table.to_numpy(order="fortran").round(4))


WRITERS = {
    "small.csv": lambda path: write_csv(numbers(150, 3, seed=11), path),
    "training.csv": lambda path: write_csv(numbers(1000, 10, seed=12), path),
    "medium.csv": lambda path: write_csv(numbers(100_000, 10, seed=13), path),
    "wide.csv": lambda path: write_csv(numbers(200_000, 200, seed=14), path),
    "tall.csv": lambda path: write_csv(tall(), path),
    "tall.npy": lambda path: write_array(tall(), path),
    "million.csv": lambda path: write_csv(million(), path),
    "million.csv.gz": lambda path: write_gzip(million(), path),
    # The same rows ten times over have the same slopes, so the two fits check each other.
    "ten-million.csv": lambda path: write_csv(pl.concat([million()] * 10), path),
    "shops.csv": lambda path: write_csv(shops(), path),
    "stores.csv": lambda path: write_csv(stores(), path),
    "tills.csv": lambda path: write_csv(tills(), path),
    "panel.csv": lambda path: write_csv(panel(), path),
    "wild.csv": lambda path: write_csv(wild(), path),
    "sparse.csv": lambda path: write_csv(sparse(), path),
    "tall.parquet": lambda path: tall().with_columns(pl.all().round(4)).write_parquet(path),
    "medium.xlsx": lambda path: write_workbook(numbers(100_000, 10, seed=13), path),
    "readings.csv": lambda path: write_csv(readings(), path),
    "export.csv": lambda path: export().write_csv(path),
    "prices.csv": lambda path: write_csv(prices(), path),
    "prices-semicolon.csv": lambda path: write_csv(
        prices(), path, separator=";", decimal_comma=True
    ),
    "prices-dollars.csv": lambda path: write_csv(prices_in_dollars(), path),
    **{f"part-{number}.csv": partial(write_part, number) for number in range(100)},
}


def write_missing(folder: Path, names: list[str]) -> None:
    for name in names:
        if not (folder / name).exists():
            print(f"Writing {folder / name}", file=sys.stderr)
            # Renamed only when whole, so that an interrupted run leaves no short file to be timed.
            draft = folder / f"{name}.partial"
            WRITERS[name](draft)
            draft.replace(folder / name)


if __name__ == "__main__":
    write_missing(Path(sys.argv[1]), sys.argv[2:])
