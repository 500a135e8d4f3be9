import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix

from skewbook.datasets import gaussians
from skewbook.decisions import Costs, best_threshold, cost_per_case, scale_odds

TWENTY = Costs(false_negative=20, false_positive=1)


def test_tied_scores_move_together():
    y, scores = [0, 1, 0, 1], np.array([0.2, 0.5, 0.5, 0.9])
    assert best_threshold(y, scores, TWENTY) == 0.5
    assert 4 * cost_per_case(y, scores >= 0.5, TWENTY) == 1


def test_costs_as_a_pair_are_refused_by_name():
    with pytest.raises(TypeError, match="costs must be a Costs"):
        best_threshold([0, 1], [0.1, 0.9], (20, 1))


def test_each_case_incurs_the_cost_of_its_own_error():
    assert TWENTY.incurred([0, 0, 1, 1], [0, 1, 0, 1]).tolist() == [0, 1, 20, 0]


def test_a_constant_score_flags_all_or_none():
    y, scores = np.arange(100) < 10, np.full(100, 0.1)
    assert best_threshold(y, scores, TWENTY) == 0.1
    assert best_threshold(y, scores, Costs(5, 1)) == np.inf


@given(
    st.lists(st.tuples(st.integers(0, 1), st.integers(-3, 3)), min_size=1, max_size=30),
    st.integers(0, 30),
    st.integers(1, 30),
)
def test_best_threshold_matches_brute_force(cases, miss, alarm):
    y, scores = np.transpose(cases)

    def total(t):
        return np.sum(confusion_matrix(y, scores >= t, labels=[0, 1]) * [[0, alarm], [miss, 0]])

    found = best_threshold(y, scores, Costs(miss, alarm))
    assert found == min([np.inf, *sorted(scores, reverse=True)], key=total)
    assert cost_per_case(y, scores >= found, Costs(miss, alarm)) == pytest.approx(
        total(found) / len(y)
    )


def test_undoing_a_weight_restores_the_probability():
    model = LogisticRegression(class_weight={1: 20}, tol=1e-10)
    q = model.fit(np.zeros((100, 1)), np.arange(100) < 5).predict_proba([[0]])[:, 1]
    assert q == pytest.approx(0.513, abs=5e-4)
    assert scale_odds(q, 1 / 20) == pytest.approx(0.05)


def test_a_weight_and_a_threshold_together_count_the_cost_twice():
    X, y = gaussians(47_500, 2_500, 1.5)
    plain, weighted = (
        LogisticRegression(class_weight={1: k}).fit(X, y).predict_proba(X)[:, 1] for k in (1, 20)
    )
    once = cost_per_case(y, plain >= TWENTY.threshold, TWENTY)
    assert cost_per_case(y, weighted >= 0.5, TWENTY) == pytest.approx(once, rel=0.02)
    assert cost_per_case(y, weighted >= TWENTY.threshold, TWENTY) > 1.5 * once


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Costs(-1, 1), "false_negative must be"),
        (lambda: Costs(1, np.nan), "false_positive must be"),
        (lambda: Costs("20", 1), "false_negative must be"),
        (lambda: Costs(0, 0), "Both costs are 0"),
        (lambda: best_threshold([0, 1], [0.1, np.nan], TWENTY), "NaN"),
        (lambda: best_threshold([0, 1], [0.1, np.inf], TWENTY), "inf"),
        (lambda: best_threshold([0, 1], [[0.1], [0.2]], TWENTY), "shape"),
        (lambda: cost_per_case([0, 1], [0.2, 0.9], TWENTY), "flagged holds the value 0.2"),
        (lambda: scale_odds([1.5], 2), "probabilities"),
        (lambda: scale_odds([0.5], 0), "factor"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
