"""LinearRegression among scikit-learn's tools, with its own LinearRegression as the reference."""

import pickle

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from sklearn import exceptions, linear_model
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import check_estimator

from linreg_cli import DataError, LinearRegression, LinregError, NoFitError

RANDOM = np.random.default_rng(5)
X, LEVELS = RANDOM.normal(size=(40, 2)), RANDOM.integers(0, 3, (40, 2))
Y, WEIGHTS = X @ [1, 2] + LEVELS @ [3, -1] + RANDOM.normal(size=40), RANDOM.uniform(1, 9, 40)
BOTH = (LinearRegression, linear_model.LinearRegression)


@pytest.mark.filterwarnings("ignore")
def test_it_passes_scikit_learns_checks():
    checks = check_estimator(LinearRegression(), on_fail=None)
    assert [each["check_name"] for each in checks if each["status"] == "failed"] == []


def test_after_one_hot_encoding():
    ours = make_pipeline(OneHotEncoder(), LinearRegression()).fit(LEVELS, Y)
    encoder = OneHotEncoder(drop=[2, 2], sparse_output=False)
    peer = make_pipeline(encoder, linear_model.LinearRegression()).fit(LEVELS, Y)
    assert_allclose(ours.predict(LEVELS), peer.predict(LEVELS))
    assert_allclose(ours[-1].coef_, np.insert(peer[-1].coef_, [2, 4], 0))


def test_with_more_dummies_than_rows():
    pipeline = make_pipeline(OneHotEncoder(), LinearRegression())
    with pytest.warns(UserWarning, match="4 rows cannot determine 7"):
        pipeline.fit([[*"aaa"], [*"aaa"], [*"bbb"], [*"bbb"]], [1, 3, 10, 20])
    assert_allclose(pipeline.predict([[*"aaa"], [*"bbb"]]), [2, 15])
    with pytest.raises(NoFitError):
        LinearRegression(loss="huber").fit(X[:2], Y[:2])


def test_a_vast_sparse_matrix_is_refused():
    with pytest.raises(DataError, match="absorb"):
        LinearRegression().fit(csr_array((10**6, 900)), np.zeros(10**6))


def test_weights_are_routed():
    with sklearn.config_context(enable_metadata_routing=True):
        models = (
            each().set_fit_request(sample_weight="w").set_score_request(sample_weight="w")
            for each in BOTH
        )
        ours, peer = (cross_val_score(m, X, Y, params={"w": WEIGHTS}) for m in models)
        with pytest.raises(exceptions.UnsetMetadataPassedError):
            cross_val_score(LinearRegression(), X, Y, params={"sample_weight": WEIGHTS})
    assert_allclose(ours, peer, equal_nan=False)


def test_leaving_one_out():
    options = {"cv": LeaveOneOut(), "scoring": "neg_mean_squared_error"}
    assert_allclose(*(cross_val_score(each(), X, Y, **options) for each in BOTH), equal_nan=False)
    with pytest.warns(exceptions.UndefinedMetricWarning):
        assert np.isnan(LinearRegression().fit(X, Y).score(X[:1], Y[:1]))


def test_being_unfitted_is_an_error_of_both_libraries():
    with pytest.raises(LinregError) as raised:
        LinearRegression().predict(X)
    assert isinstance(pickle.loads(pickle.dumps(raised.value)), exceptions.NotFittedError)
