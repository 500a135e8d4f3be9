"""The rule that `recommend` chooses, its cost and its estimator."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from skewbook.datasets import gaussians
from skewbook.study import compare, recommend

LOGISTIC = ["logistic regression"]
WEIGHTS = ["cost threshold", "none", "calibrated threshold", "cost weights", "balancing weights"]


def choose(X, y, ratio, remedies=WEIGHTS):
    study = compare(X, y, cost_ratios=[ratio], models=LOGISTIC, remedies=remedies, progress=None)
    return recommend(study, y)


def test_a_right_model_is_cut_at_the_cost_threshold_and_costs_what_its_predictions_do():
    X, y = gaussians(2850, 150, 2.5)
    choice = recommend(compare(X, y, cost_ratios=[5], models=LOGISTIC), y)
    assert choice.remedy in ("cost threshold", "calibrated threshold")
    assert choice.threshold == 1 / 6
    flagged = choice.predictions.flagged.to_numpy()
    assert choice.cost == pytest.approx(np.where(flagged, 1 - y, 5 * y).mean())
    assert choice.interval[0] < 0.0946 < choice.interval[1]  # the Bayes cost


@settings(max_examples=25, deadline=None)
@given(st.floats(0, 4), st.sampled_from([0.2, 1, 20, 1000]), st.integers(0, 1000))
def test_the_chosen_rule_was_never_dearer_than_a_trivial_one(separation, ratio, seed):
    choice = choose(*gaussians(380, 20, separation, seed=seed), ratio)
    cost = choice.rules.set_index(["model", "remedy"]).cost
    assert cost[choice.model, choice.remedy] <= cost["no model"].min()


@pytest.mark.parametrize("ratio", [1, 9, 1000])
def test_noise_gives_a_trivial_rule(ratio):
    files = (gaussians(450, 50, 0, n_features=5, seed=seed) for seed in range(10))
    assert {choose(X, coin, ratio).model for X, coin in files} == {"no model"}


def test_a_clearly_better_weight_wins():
    """Chapter 6's curved problem, where a weight turns the line and saves about half the cost."""
    X, y = gaussians(4800, 200, 0)
    X[y == 1] = X[y == 1] * [3.0, 0.3] + [2.0, 1.5]
    assert choose(X, y, 50).remedy in ("cost weights", "balancing weights")


@pytest.mark.parametrize(
    ("separation", "ratio", "share"), [(2.5, 50, None), (0, 1000, 1), (0, 1, 0)]
)
def test_the_estimator_makes_the_rules_own_decisions(separation, ratio, share):
    X, y = gaussians(1900, 100, separation)
    choice = choose(X, y, ratio)
    rule = choice.estimator(X, y).fit(X, y)
    flagged = rule.predict(X)
    np.testing.assert_array_equal(flagged, rule.predict_proba(X)[:, 1] >= choice.threshold)
    expected = choice.predictions.flagged.mean() if share is None else share
    assert flagged.mean() == pytest.approx(expected, rel=0.1)


def test_on_noise_the_headline_is_not_flattered_and_the_tables_minimum_is():
    least, headline = [], []
    for seed in range(25):
        A, coin = gaussians(160, 40, 0, n_features=5, seed=seed)
        choice = recommend(compare(A, coin, cost_ratios=[4], models=LOGISTIC), coin)
        least.append(choice.rules.cost.min())
        headline.append(choice.cost)
    # With these costs every rule has an expected cost of exactly 0.8.
    assert stats.ttest_1samp(least, 0.8, alternative="less").pvalue < 0.01
    assert stats.ttest_1samp(headline, 0.8, alternative="less").pvalue > 0.01
