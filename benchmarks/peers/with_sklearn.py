"""pandas + scikit-learn: `python with_sklearn.py TASK FILE...`. The last line is the answer."""

import sys

import pandas as pd
from sklearn.linear_model import LassoCV, LinearRegression
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error
from sklearn.model_selection import cross_val_score


def read(path):
    x = pd.read_csv(path)
    return x, x.pop("y")


def fit(path):
    x, y = read(path)
    model = LinearRegression().fit(x, y)
    print(model.intercept_, model.coef_, model.score(x, y))
    return model.coef_[0]


def folds(path):
    x, y = read(path)
    scores = cross_val_score(LinearRegression(), x, y, cv=10, scoring="neg_mean_squared_error")
    return (-scores.mean()) ** 0.5


def lasso(path):
    x, y = read(path)
    deviations = x.std(ddof=0)
    model = LassoCV(cv=10).fit(x / deviations, y)
    return model.coef_[0] / deviations["x1"]


def score(training_path, path):
    # Fitting 1,000 rows takes milliseconds, like loading a saved model.
    model = LinearRegression().fit(*read(training_path))
    x, y = read(path)
    predicted = model.predict(x)
    print(r2_score(y, predicted), mean_absolute_error(y, predicted))
    return root_mean_squared_error(y, predicted)


if __name__ == "__main__":
    task, *paths = sys.argv[1:]
    print(globals()[task](*paths))
