"""Seeded models that mix the features, held to least squares with dummies in plain numpy.

The sandwiches are those of R's sandwich package, with fixest's count of absorbed effects.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from pytest import approx
from scipy import stats

TARGETS = {"y": lambda d: d.y, "log(y/c)": lambda d: np.log(d.y / d.c), "y>30": lambda d: d.y > 30}
TERMS = {
    "a": lambda d: d.a,
    "b/c": lambda d: d.b / d.c,
    "log(b+c)": lambda d: np.log(d.b + d.c),
    "(a-b)^2": lambda d: (d.a - d.b) ** 2,
    "c>=2": lambda d: d.c >= 2,
    'side=="left"': lambda d: d.side == "left",
}
FILTERS = {
    None: lambda d: d.index >= 0,
    "a > -1 or c < 2": lambda d: (d.a > -1) | (d.c < 2),
    "not year in (0, 3)": lambda d: ~d.year.isin([0, 3]),
}
WEIGHTS = {None: lambda d: np.ones(len(d)), "c": lambda d: d.c, "1/b^2": lambda d: d.b**-2}
ERRORS = ["classic", "hc1", "hc3", "firm", "town", "firm,town"]  # the last three are clusters
ABSORBED = [[], ["firm"], ["year", "firm"]]


@dataclass
class Model:
    target: str
    terms: list[str]  # each has one column; the category `kind` comes after them
    where: str | None
    weights: str | None
    by: list[str]
    absorb: list[str]
    errors: str

    @property
    def options(self):
        first, second = (f"coef({term})" for term in self.terms[:2])
        chosen = {
            "--y": self.target,
            "--x": ",".join([*self.terms, "kind"]),
            "--where": self.where,
            "--weights": self.weights,
            "--by": ",".join(self.by),
            "--absorb": ",".join(self.absorb),
            "--se" if self.errors in ERRORS[:3] else "--cluster": self.errors,
        }
        tests = [f"{first} = 2*{second} + 0.1", f"{first} = 0.5, {second} + coef(kind[q]) = 0"]
        pairs = [*chosen.items(), *(("--test", test) for test in tests)]
        return [part for pair in pairs if pair[1] for part in pair] + ["--anova", "--format=json"]


def random_model(random, errors, absorb):
    def one_of(choices):
        return list(choices)[random.integers(len(choices))]

    return Model(
        target=one_of(TARGETS),
        terms=random.permutation(list(TERMS))[: random.integers(2, 5)].tolist(),
        where=one_of(FILTERS),
        weights=one_of(WEIGHTS),
        by=one_of([[], ["part"], ["part", "half"]]),
        absorb=absorb,
        errors=errors,
    )


def random_rows(random, rows=700):
    levels = {"firm": 45, "town": 35, "year": 6, "part": 2, "half": 2}
    frame = pd.DataFrame({name: random.integers(size, size=rows) for name, size in levels.items()})
    frame["kind"] = random.choice([*"pqr"], rows)
    frame["side"] = random.choice(["left", "right"], rows)
    frame["a"] = random.normal(size=rows) + np.sin(frame.firm)
    frame["b"], frame["c"] = random.uniform(1, 3, (2, rows))
    frame["y"] = 30 + frame.a + np.cos(frame.firm) + frame.b * random.normal(size=rows)
    return frame.round(3)


def without_lone_rows(rows, absorb):
    while absorb and not (kept := rows[absorb].apply(lambda c: c.duplicated(False))).all(axis=None):
        rows = rows[kept.all(axis=1)]
    return rows


def dummies(rows, columns):
    """With the constant."""
    each = [pd.get_dummies(rows[column]).to_numpy(float) for column in columns]
    return np.column_stack([np.ones(len(rows)), *each])


class Reference:
    """Its coefficients are the terms', and then the effects' or the intercept."""

    def __init__(self, model, rows):
        self.model, self.rows = model, rows
        shown = [*(TERMS[term](rows) for term in model.terms), rows.kind == "q", rows.kind == "r"]
        root = np.sqrt(np.asarray(WEIGHTS[model.weights](rows), float))
        self.x = np.column_stack([*shown, dummies(rows, model.absorb)]) * root[:, None]
        self.y = np.asarray(TARGETS[model.target](rows), float) * root
        self.shown = len(shown) + (0 if model.absorb else 1)
        self.inverse = np.linalg.pinv(self.x, 1e-10)
        self.b = self.inverse @ self.y
        self.residuals = self.y - self.x @ self.b
        self.residual_df = len(rows) - np.linalg.matrix_rank(self.x)
        self.covariance, self.df = self._errors()

    def _errors(self):
        n, df, kind = len(self.y), self.residual_df, self.model.errors
        bread = self.inverse[: self.shown]
        scores = bread * self.residuals
        if kind == "classic":
            return bread @ bread.T * (self.residuals @ self.residuals) / df, df
        if kind == "hc1":
            return scores @ scores.T * n / df, df
        if kind == "hc3":
            left_out = scores / (1 - np.einsum("ij,ji->i", self.x, self.inverse))
            return left_out @ left_out.T, df

        def clustered(columns):
            sums = pd.DataFrame(scores.T).groupby([self.rows[c].to_numpy() for c in columns]).sum()
            return (sums.T @ sums).to_numpy() * len(sums) / (len(sums) - 1)

        ways = kind.split(",")
        middle = sum(clustered([way]) for way in ways)
        if len(ways) == 2:
            values, vectors = np.linalg.eigh(middle - clustered(ways))
            middle = vectors * values.clip(0) @ vectors.T
        counted = dummies(self.rows, [c for c in self.model.absorb if c not in ways])
        k = len(self.model.terms) + 2 + np.linalg.matrix_rank(counted)
        return middle * (n - 1) / (n - k), self.rows[ways].nunique().min() - 1

    def wald(self, weights, values=0):
        gaps = weights @ self.b[: self.shown] - values
        f = gaps @ np.linalg.solve(weights @ self.covariance @ weights.T, gaps) / len(gaps)
        return [f, stats.f.sf(f, len(gaps), self.df)]

    def sum_of_squares(self, columns):
        rest = np.delete(self.x, columns, axis=1)
        left = self.y - rest @ np.linalg.lstsq(rest, self.y, 1e-10)[0]
        return left @ left - self.residuals @ self.residuals


def check_fit(ours, model, rows):
    used = without_lone_rows(rows, model.absorb)
    theirs, count = Reference(model, used), len(model.terms)
    assert (ours["rows"]["used"], ours["metrics"]["df"]) == (len(used), theirs.residual_df)

    names = [*model.terms, "kind[q]", "kind[r]", "(intercept)"][: theirs.shown]
    found = pd.DataFrame(ours["coefficients"]).set_index("term")
    assert sorted(found.index) == sorted(names)
    estimates, errors = theirs.b[: theirs.shown], np.sqrt(np.diag(theirs.covariance))
    expected = [estimates, errors, 2 * stats.t.sf(np.abs(estimates / errors), theirs.df)]
    np.testing.assert_allclose(found.loc[names, ["estimate", "std_error", "p"]].T, expected, 1e-7)

    unit, (single, joint) = np.eye(theirs.shown), ours["tests"]
    expected = theirs.wald(unit[[0]] - 2 * unit[[1]], 0.1)
    assert [single["f"], single["p"]] == approx(expected, rel=1e-7)
    assert single["estimate"] == approx(estimates[0] - 2 * estimates[1] - 0.1, rel=1e-7)
    expected = theirs.wald(np.array([unit[0], unit[1] + unit[count]]), [0.5, 0])
    assert [joint["f"], joint["p"]] == approx(expected, rel=1e-7)

    anova = {each["term"]: [each["ss"], each["f"], each["p"]] for each in ours["anova"]}
    places = {term: [at] for at, term in enumerate(model.terms)} | {"kind": [count, count + 1]}
    for term, columns in places.items():
        expected = [theirs.sum_of_squares(columns), *theirs.wald(unit[columns])]
        assert anova[term] == approx(expected, rel=1e-7, abs=1e-10)


def check(ours, model, frame):
    rows = frame[FILTERS[model.where](frame)]
    assert ours["rows"]["filtered"] == len(frame) - len(rows)
    if not model.by:
        check_fit(ours, model, rows)
        return
    groups = rows.groupby(model.by[::-1])  # the first column varies fastest
    for own, (_, its_rows) in zip(ours["groups"], groups, strict=True):
        check_fit(own, model, its_rows)


# HC3 is refused with two absorbed columns.
KINDS = [each for each in product(ERRORS, ABSORBED) if each != ("hc3", ABSORBED[2])]


@pytest.mark.parametrize("seed", range(len(KINDS)))
def test_a_random_model_agrees_with_numpy(linreg, write, seed):
    random = np.random.default_rng(seed)
    model, frame = random_model(random, *KINDS[seed]), random_rows(random)
    check(linreg("fit", write(frame.to_csv(index=False)), *model.options).json, model, frame)


def test_everything_at_once_on_dask(linreg, write):
    frame = random_rows(np.random.default_rng(0))
    model = Model(
        target="log(y/c)",
        terms=["b/c", 'side=="left"', "a"],
        where="a > -1 or c < 2",
        weights="1/b^2",
        by=["part"],
        absorb=["year", "firm"],
        errors="firm,town",
    )
    parts = [write(frame[at::3].to_csv(index=False), f"{at}.csv") for at in range(3)]
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **settings) as dask:
        ours = linreg("fit", *parts, *model.options, "--scheduler", dask.scheduler_address)
    check(ours.json, model, frame)
    assert ours.out == linreg("fit", *parts, *model.options).out
