"""Boosting on rare classes, on tiny samples, and beside scikit-learn's."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier

from skewbook.datasets import gaussians
from skewbook.study import Rule, compare
from skewbook.study._boosting import Boosting

BOOSTING = {"models": ["gradient boosting"], "progress": None}


@pytest.mark.parametrize(("negatives", "positives"), [(20_000, 60), (50_000, 50)])
def test_boosting_holds_up_when_positives_are_truly_rare(negatives, positives):
    X, y = gaussians(negatives, positives, 3.0, n_features=8)
    remedies = ["cost threshold", "calibrated threshold"]
    table = compare(X, y, cost_ratios=[100], remedies=remedies, **BOOSTING).table
    means = table.groupby("remedy")[["auc", "cost"]].mean()
    assert (means.auc[remedies] > 0.95).all()  # The best possible is 0.983.
    assert (means.cost[remedies] < 0.7 * means.cost["flag none"]).all()


def test_boosting_can_split_a_sample_of_under_forty_rows():
    X, y = gaussians(2000, 20, 3.0)
    remedy = "undersampling to balance"
    table = compare(X, y, cost_ratios=[20], remedies=[remedy], **BOOSTING).table
    assert table.auc[table.remedy == remedy].mean() > norm.cdf(3 / np.sqrt(2)) - 0.08


def test_its_size_follows_the_data():
    def size(X, y):
        model = Rule("gradient boosting", "none", cost_ratio=1).fit(X, y).model_
        return model.trees * model.leaves

    X = np.random.default_rng(0).uniform(-3, 3, (4000, 2))
    intricate = (np.sin(3 * X[:, 0]) * np.sin(3 * X[:, 1]) > 0.4).astype(int)
    noise = np.random.default_rng(1).permutation(intricate)
    assert size(X, intricate) > 4 * size(X, noise) > 4 * size(X[:200], noise[:200])


@pytest.mark.parametrize("ratio", [0.3, 3, 100])
@pytest.mark.parametrize("decimals", [1, 2, 12], ids=["few values", "ties", "no ties"])
def test_weighted_boosting_is_scikit_learns_despite_the_short_cut(decimals, ratio):
    X, y = gaussians(450, 60, 1.5, n_features=3)  # With 510 rows, quantiles fall between values.
    X, new = X.round(decimals), gaussians(450, 60, 1.5, n_features=3, seed=1)[0]
    ours = Boosting(trees=30, leaves=6).fit(X, y, np.where(y, ratio, 1.0))
    plain = HistGradientBoostingClassifier(**ours.model_.get_params())
    plain.fit(X, y, np.where(y, ratio, 1.0))
    np.testing.assert_allclose(ours.predict_proba(new), plain.predict_proba(new), atol=1e-9)


@pytest.mark.parametrize(("separation", "noted"), [(2, True), (0, False)])
def test_a_blind_model_gets_a_note_where_another_can_see(separation, noted):
    X, y = gaussians(900, 100, separation)
    models = {"constant": DummyClassifier(), "line": "logistic regression"}
    notes = compare(pd.DataFrame(X), y, cost_ratios=[5], models=models, remedies=["none"]).notes
    assert any("constant ranked the cases no better than chance" in n for n in notes) == noted
    assert not any("line ranked" in note for note in notes)
