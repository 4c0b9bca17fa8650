"""pandas + statsmodels: `python with_statsmodels.py TASK FILE...`. The last line is the answer.

Arrays are quicker than formulas, so formulas are used only where there is a category to encode.
"""

import sys

import numpy as np
import pandas as pd
import statsmodels.api as sm

PREDICTORS = ["x1", "x2", "x3"]


def ols(data):
    return sm.OLS(data["y"], sm.add_constant(data.drop(columns="y")))


def summarised(result):
    print(result.summary())
    return result


def fit(path):
    return summarised(ols(pd.read_csv(path)).fit()).params["x1"]


def workbook(path):
    return summarised(ols(pd.read_excel(path, engine="calamine")).fit()).params["x1"]


def residuals(path):
    data = pd.read_csv(path)
    result = summarised(ols(data).fit())
    influence = result.get_influence()
    inner, df = influence.resid_studentized_internal, result.df_resid
    data.assign(
        fitted=result.fittedvalues,
        residual=result.resid,
        studentised=inner * np.sqrt((df - 1) / (df - inner**2)),  # its own refits for every row
        leverage=influence.hat_matrix_diag,
        cook=influence.cooks_distance[0],
    ).to_csv("residuals.out")
    return result.params["x1"]


def export(path):
    used = ["revenue", "spend", "price", "discount", "region"]
    data = pd.read_csv(path, usecols=used, dtype={"region": "category"})
    model = sm.OLS.from_formula("revenue ~ np.log(spend) + price + discount + region", data)
    return summarised(model.fit(cov_type="HC1")).bse["price"]


def groups(path):
    data = pd.read_csv(path, usecols=["y", *PREDICTORS, "shop"], index_col="shop")
    tables = {}
    for shop, rows in data.groupby("shop"):
        result = ols(rows).fit()
        tables[shop] = pd.DataFrame({"estimate": result.params, "std_error": result.bse})
    table = pd.concat(tables)
    print(table.to_csv())
    return table["estimate"].xs("x1", level=1).mean()


def categories(path):
    data = pd.read_csv(path, usecols=["y", *PREDICTORS, "region"], dtype={"region": "category"})
    return summarised(sm.OLS.from_formula("y ~ x1 + x2 + x3 + region", data).fit()).params["x1"]


def robust(path):
    return summarised(ols(pd.read_csv(path)).fit(cov_type="HC3")).bse["x1"]


def clusters(path):
    data = pd.read_csv(path, usecols=["y", *PREDICTORS, "shop"], dtype={"shop": "category"})
    shops = data.pop("shop").cat.codes
    return summarised(ols(data).fit(cov_type="cluster", cov_kwds={"groups": shops})).bse["x1"]


def timestamps(path):
    data = pd.read_csv(path, parse_dates=["time"], date_format="ISO8601")
    data["time"] = (data["time"] - pd.Timestamp(0)) / pd.Timedelta(days=1)
    return summarised(ols(data).fit()).params["time"]


def predict(training_path, path):
    # Fitting 1,000 rows takes milliseconds, like loading a saved model.
    result = ols(pd.read_csv(training_path)).fit()
    data = pd.read_csv(path)
    prediction = result.get_prediction(sm.add_constant(data.drop(columns="y")))
    data["prediction"] = prediction.predicted_mean
    data[["lower", "upper"]] = prediction.conf_int(obs=True)
    data.to_csv(sys.stdout, index=False)
    return data["upper"].iloc[-1]


def frame(path):
    names = [f"x{number}" for number in range(1, 11)]
    data = pd.DataFrame(np.load(path), columns=[*names, "y"], copy=False)
    return summarised(ols(data).fit()).params["x1"]


def bootstrap(path):
    data = pd.read_csv(path)
    samples = (data.sample(frac=1, replace=True, random_state=seed) for seed in range(1000))
    return np.mean([ols(sample).fit().params["x1"] for sample in samples])


if __name__ == "__main__":
    task, *paths = sys.argv[1:]
    print(globals()[task](*paths))
