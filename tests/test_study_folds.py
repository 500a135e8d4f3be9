"""Folds that respect copies, groups and time, and the intervals that follow from them."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.model_selection import GroupKFold, RepeatedStratifiedKFold, TimeSeriesSplit
from sklearn.utils import shuffle

from skewbook.datasets import gaussians
from skewbook.study import compare, interval, recommend

LOGISTIC = ["logistic regression"]
PLAIN = {"cost_ratios": [4], "remedies": ["cost threshold"], "progress": None}
X, y = shuffle(*gaussians(360, 40, 2.0, n_features=3), random_state=0)


def mean(study, column):
    return study.table.query("model != 'no model'")[column].mean()


def test_groups_stop_a_model_from_recognising_its_cases():
    A, coin = gaussians(80, 20, 0, n_features=5)
    visits = A.repeat(8, axis=0) + np.random.default_rng(0).normal(0, 0.01, (800, 5))
    labels, groups = coin.repeat(8), np.arange(100).repeat(8)
    leaky, fair = (
        compare(visits, labels, groups=g, models=["gradient boosting"], **PLAIN)
        for g in (None, groups)
    )
    assert mean(leaky, "auc") > 0.95
    assert mean(fair, "auc") < 0.7


def test_copies_share_a_fold_and_a_note_says_so():
    study = compare(np.tile(X, (3, 1)), np.tile(y, 3), models=LOGISTIC, **PLAIN)
    assert all(set(np.bincount(cases % len(y))) == {0, 3} for cases in study.cases)
    assert any("800. They were treated as copies" in note for note in study.notes)


def test_cases_that_only_look_alike_are_split_and_a_note_says_so():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.choice(list("abc"), (2000, 2)).astype(object))
    labels = rng.random(2000) < np.where((frame == "a").all(axis=1), 0.6, 0.02)
    study = compare(frame, labels, models=LOGISTIC, **PLAIN)
    assert all(len(frame.iloc[cases].drop_duplicates()) == 9 for cases in study.cases)
    assert any("treated as separate cases" in note for note in study.notes)


@pytest.mark.parametrize("split", ["groups", "times"])
@pytest.mark.parametrize("model", ["logistic regression", "gradient boosting"])
def test_a_meaningless_column_of_many_levels_costs_nothing(split, model):
    """Each town has three customers, so a careless encoder learns their own labels from it."""
    rng, customer = np.random.default_rng(0), np.arange(400).repeat(8)
    labels = (rng.random(400) < 0.15).astype(int)[customer]
    frame = pd.DataFrame({"signal": rng.normal(2.0 * labels)})
    towns = frame.assign(town=(rng.permutation(400) // 3).astype(str)[customer])
    without, with_towns = (
        mean(compare(A, labels, models=[model], **{split: customer}, **PLAIN), "cost")
        for A in (frame, towns)
    )
    assert with_towns < 1.1 * without


@pytest.mark.parametrize(("count", "warned"), [(6, True), (30, False)])
def test_few_groups_get_a_warning(count, warned):
    study = compare(X, y, models=[], groups=np.arange(len(y)) % count, **PLAIN)
    assert any(f"only {count} groups" in warning for warning in study.warnings) == warned


def test_the_interval_allows_for_six_groups():
    def sample(count, size, rng):
        groups = np.arange(count).repeat(size)
        A = rng.normal(size=(count * size, 2))
        risk = expit(-2.5 + 1.5 * A[:, 0] + rng.normal(0, 0.7, count)[groups])
        return A, (rng.random(len(A)) < risk).astype(int), groups

    rng, held = np.random.default_rng(0), []
    new, truth, _ = sample(20_000, 1, rng)
    for _ in range(60):
        A, labels, groups = sample(6, 150, rng)
        choice = recommend(compare(A, labels, models=LOGISTIC, groups=groups, **PLAIN), labels)
        flagged = choice.estimator(A, labels).fit(A, labels).predict(new)
        low, high = choice.interval
        held.append(low <= np.where(flagged, 1 - truth, 4 * truth).mean() <= high)
    assert stats.binomtest(sum(held), len(held), 0.95, "less").pvalue > 0.01


@pytest.mark.parametrize(
    ("cv", "groups"),
    [
        (GroupKFold(3), np.arange(len(y)) % 25),
        (TimeSeriesSplit(3), None),
        (RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=0), None),
    ],
)
def test_any_splitter_gives_its_own_folds(cv, groups):
    study = compare(X, y, models=LOGISTIC, cv=cv, groups=groups, **PLAIN)
    rows = study.table.index[study.table.remedy == "cost threshold"]
    for row, (_, test) in zip(rows, cv.split(X, y, groups), strict=True):
        np.testing.assert_array_equal(study.cases[row], test)
    assert study.table.repeat.nunique() == getattr(cv, "n_repeats", 1)


def test_a_splitter_that_parts_copies_gets_a_warning():
    study = compare(np.tile(X, (2, 1)), np.tile(y, 2), models=[], cv=4, **PLAIN)
    assert any("have a copy" in warning for warning in study.warnings)


def test_times_as_ambiguous_text_are_refused_and_as_iso_text_are_dates():
    days = pd.Series(pd.date_range("2019-11-01", periods=len(y)))
    with pytest.raises(ValueError, match=r"'11/01/2019'.*pd\.to_datetime"):
        compare(X, y, models=[], times=days.dt.strftime("%m/%d/%Y"), **PLAIN)
    as_text, as_dates = (
        compare(X, y, models=[], times=t, **PLAIN) for t in (days.astype(str), days)
    )
    pd.testing.assert_frame_equal(as_text.table, as_dates.table)


def test_too_few_positives_are_refused_by_count():
    with pytest.raises(ValueError, match="has 3 case"):
        compare(*gaussians(97, 3, 2), cost_ratios=[5], folds=5)


def test_a_sorted_file_is_shuffled():
    order = np.argsort(X[:, 0])
    study = compare(X[order], y[order], cost_ratios=[5], models=[])
    assert all(np.ptp(cases) > 0.9 * len(y) for cases in study.cases)


def test_the_future_does_not_affect_the_past():
    times = np.random.default_rng(0).integers(50, size=len(y))
    options = {"cost_ratios": [4], "models": LOGISTIC, "times": times}
    before = compare(X, y, **options)
    first = before.table.index[before.table.fold == 0]
    end = times[before.cases[first[0]]].max()
    after = compare(np.where(times[:, None] > end, -X, X), y, **options)
    assert all(np.array_equal(before.scores[i], after.scores[i]) for i in first)
    assert not np.array_equal(before.scores[-1], after.scores[-1])


def test_the_interval_is_a_widened_t_interval():
    values = np.random.default_rng(0).normal(size=40)
    usual = stats.ttest_1samp(values, 0).confidence_interval()
    assert interval(values, folds=None)[1:] == pytest.approx(usual)
    _, low, high = interval(values, folds=4)
    assert (high - low) / (usual.high - usual.low) == pytest.approx(np.sqrt(1 + 40 / 3))
