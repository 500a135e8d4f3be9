import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import make_pipeline
from scipy.spatial import Delaunay
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skewbook import resampling
from skewbook.datasets import gaussians, load
from skewbook.resampling import SIMO

X, y = gaussians(200, 40, 2.0)


def test_the_first_round_interpolates_the_points_nearest_svcs_boundary():
    distance = np.abs(SVC(kernel="linear", tol=1e-8).fit(X, y).decision_function(X[y == 1]))
    nearest = X[y == 1][np.argsort(distance)[:10]]
    rounds = list(SIMO(informative_share=0.25, rate=0.5, random_state=0).rounds(X, y))
    assert [len(synthetic) for synthetic, _ in rounds[:3]] == [0, 5, 11]
    assert (Delaunay(nearest).find_simplex(rounds[1][0], tol=1e-9) >= 0).all()
    assert len(rounds[-1][0]) == 160


def test_w_simo_makes_more_of_the_misclassified():
    wrong = np.sum(SVC(kernel="linear", tol=1e-8).fit(X, y).predict(X[y == 1]) == 0)
    _, (synthetic, _), *_ = SIMO(
        informative_share=1, rate=1, misclassified_rate=3, random_state=0
    ).rounds(X, y)
    assert len(synthetic) == 3 * wrong + (40 - wrong)


def test_the_round_is_chosen_on_real_points_that_no_fit_saw(monkeypatch):
    fitted, scored = [], []

    class Spy(resampling.ConvexSVC):
        def fit(self, A, labels):
            self.seen = set(map(tuple, A))
            fitted.append(self)
            return super().fit(A, labels)

        def decision_function(self, A):
            scored.append((self, set(map(tuple, A))))
            return super().decision_function(A)

    monkeypatch.setattr(resampling, "ConvexSVC", Spy)
    simo = SIMO(random_state=0)
    simo.fit_resample(X, y)
    validations = [(svm, rows) for svm, rows in scored if not rows <= svm.seen]
    assert len(validations) == len(simo.validation_scores_) > 3
    for svm, rows in validations:
        assert len(rows) == 60
        assert rows <= set(map(tuple, X)) - svm.seen


@pytest.mark.parametrize("name", ["vehicle", "breast-cancer", "haberman"])
def test_the_points_do_not_hang_on_the_solvers_last_digits(name, monkeypatch):
    class Reordered(resampling.ConvexSVC):
        def fit(self, A, labels):
            return super().fit(A[::-1], labels[::-1])

        def decision_function(self, A):
            return super().decision_function(A) + np.resize([1e-12, -1e-12, 0], len(A))

    data = load(name)
    A = StandardScaler().fit_transform(data.X)
    simo = SIMO(informative_share=0.1, rate=0.6, misclassified_rate=1.0, random_state=0)

    def points():
        *_, (filled, _) = simo.rounds(A, data.y)
        return np.vstack([filled, simo.fit_resample(A, data.y)[0]])

    first = points()
    monkeypatch.setattr(resampling, "ConvexSVC", Reordered)
    np.testing.assert_array_equal(first, points())


def test_frames_labels_and_seeds_survive():
    frame, labels = pd.DataFrame(X, columns=["a", "b"]), pd.Series(np.array(["ok", "fraud"])[y])
    first, names = SIMO(random_state=1).fit_resample(frame, labels)
    pd.testing.assert_frame_equal(first[: len(X)], frame)
    assert set(names[len(X) :]) == {"fraud"}
    pd.testing.assert_frame_equal(first, SIMO(random_state=1).fit_resample(frame, labels)[0])


def test_it_escapes_a_collapse():
    rounds = list(SIMO(random_state=0).rounds(*gaussians(400, 20, 1.0)))
    assert not rounds[0][1].coef_.any()
    assert rounds[-1][1].coef_[0, 0] > 0.3


def test_balanced_data_are_returned_as_they_are():
    A, labels = gaussians(30, 30, 2)
    np.testing.assert_array_equal(SIMO().fit_resample(A, labels)[0], A)


@pytest.mark.parametrize("count", [1, 2, 3])
def test_very_few_points_fill_the_gap_with_a_warning(count):
    with pytest.warns(UserWarning, match=f"from {count} minority"):
        _, labels = SIMO(random_state=0).fit_resample(*gaussians(20, count, 2))
    assert np.bincount(labels).tolist() == [20, 20]


def test_in_a_pipeline_it_raises_recall():
    plain = cross_val_score(LogisticRegression(), X, y, cv=3, scoring="recall").mean()
    pipeline = make_pipeline(SIMO(random_state=0), LogisticRegression())
    assert cross_val_score(pipeline, X, y, cv=3, scoring="recall").mean() > plain


@pytest.mark.parametrize("settings", [{"rate": 0}, {"informative_share": 35}, {"k_neighbors": 0}])
def test_bad_settings_are_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        SIMO(**settings).fit_resample(X, y)
