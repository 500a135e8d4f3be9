"""One rule of a study, as a scikit-learn estimator."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from skewbook import _arrays
from skewbook._arrays import FloatArray, IntArray
from skewbook.decisions import Costs
from skewbook.study import _columns, _dependence, _folds, _models, _remedies, _stakes
from skewbook.study._cuts import Cut
from skewbook.study._encoding import Encoder
from skewbook.study._fits import Fit, Training, fixed_settings
from skewbook.study._remedies import TRIVIAL, Inapplicable, Remedy

if TYPE_CHECKING:
    from skewbook.study._compare import Design


class Rule(ClassifierMixin, BaseEstimator):
    """A model and a remedy, fitted just as `compare` fits them to a training fold.

    Parameters
    ----------
    model
        A name from `MODELS`, or a scikit-learn classifier. The trivial rules ignore it.
    remedy
        A name from `REMEDIES`, a `Remedy`, "flag none" or "flag all".
    cost_ratio
        The cost of a miss, counted in false alarms. Leave it out to pass `costs` to `fit`.
    threshold
        Replaces the threshold that the remedy would set.
    surcharge
        Is added to the cost of every alert, where each case has its own threshold.
    seed
        As in `compare`.
    cv
        A scikit-learn splitter, or a list of training and test positions, for the inner folds.

    Attributes
    ----------
    threshold_
        A case is flagged when its score is at least this. The score is the probability where the
        rule gives one, and otherwise the decision value. NaN means that each case has its own
        threshold, and that `predict` needs their costs.
    model_
        The fitted classifier, which takes the encoded features. None for a trivial rule.
    notes_
        What was adjusted or assumed, and why.

    Examples
    --------
    >>> from skewbook.datasets import gaussians
    >>> X, y = gaussians(950, 50, 2.5)
    >>> rule = Rule("logistic regression", "cost threshold", cost_ratio=9).fit(X, y)
    >>> rule.threshold_, bool((rule.predict(X) == (rule.predict_proba(X)[:, 1] >= 0.1)).all())
    (0.1, True)
    """

    def __init__(
        self,
        model: Any,
        remedy: str | Remedy,
        *,
        cost_ratio: float | None = None,
        threshold: float | None = None,
        surcharge: float = 0.0,
        seed: int = 0,
        cv: Any = None,
        _study: "Design | None" = None,
    ) -> None:
        self.model = model
        self.remedy = remedy
        self.cost_ratio = cost_ratio
        self.threshold = threshold
        self.surcharge = surcharge
        self.seed = seed
        self.cv = cv
        self._study = _study

    def fit(
        self,
        X: pd.DataFrame | ArrayLike,
        y: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        times: ArrayLike | None = None,
        costs: Costs | None = None,
    ) -> Self:
        """Learn the encoding, the model and the cut. Inner folds respect `groups` or `times`.

        Parameters
        ----------
        X, y
            A table of numbers or text, and its 0/1 labels.
        groups, times
            One for each case, if cases come in clusters or in order of time.
        costs
            A `Costs`, in place of the cost ratio. Each may be a number, or one for each case.
        """
        table, labels = _columns.frame(X), _arrays.labels(y, "y")
        if len(table) != len(labels):
            raise ValueError(f"X has {len(table)} rows and y has {len(labels)}; match them.")
        costs = self._costs(costs, labels)
        self.classes_, self.n_features_in_ = np.array([0, 1]), table.shape[1]
        self.notes_: list[str] = []
        if self._is_trivial():
            self.model_, self._share, threshold = None, labels.mean(), TRIVIAL[str(self.remedy)]
        else:
            self._kinds = _columns.kinds(table, self.notes_)
            features = _columns.typed(table, self._kinds)
            inner = self._inner_folds(features, labels, groups, times)
            threshold = self._train(features, labels, inner, costs)
        self.threshold_ = threshold if self.threshold is None else self.threshold
        self.notes_ = list(dict.fromkeys(self.notes_))
        return self

    def predict(self, X: pd.DataFrame | ArrayLike, *, costs: Costs | None = None) -> IntArray:
        """1 for each case that the rule flags, and otherwise 0.

        `costs` are those of the cases in `X`. They are used only if `threshold_` is NaN.
        """
        scores = self._scores(X)
        if costs is not None:
            _stakes.check(costs, len(scores))
            return (scores >= Cut(self.threshold_, self.surcharge).thresholds(costs)).astype(
                np.intp
            )
        if np.isnan(self.threshold_):
            raise ValueError(
                "This rule has a threshold for each case; pass their costs=Costs(...)."
            )
        return (scores >= self.threshold_).astype(np.intp)

    @available_if(lambda self: self._gives_probabilities())
    def predict_proba(self, X: pd.DataFrame | ArrayLike) -> FloatArray:
        """The probabilities of 0 and of 1. Weights and resampling inflate the second, unless the
        cut is "cost" or "calibrated"."""
        scores = self._scores(X)
        return np.column_stack([1 - scores, scores])

    def decision_function(self, X: pd.DataFrame | ArrayLike) -> FloatArray:
        """For each row of `X`, the log-odds, or the decision value of a model that gives none."""
        scores = self._scores(X)
        return logit(scores.clip(1e-13, 1 - 1e-13)) if self._gives_probabilities() else scores

    def _costs(self, costs: Costs | None, y: IntArray) -> Costs:
        if costs is not None and self.cost_ratio is None:
            _stakes.check(costs, len(y))
            return costs
        if costs is not None or self.cost_ratio is None:
            raise ValueError(
                "Either give the rule a cost_ratio or pass costs to fit, but not both."
            )
        if not 0 < self.cost_ratio < np.inf:
            raise ValueError(f"cost_ratio must be positive and finite; got {self.cost_ratio!r}.")
        return Costs(self.cost_ratio)

    def _is_trivial(self) -> bool:
        return isinstance(self.remedy, str) and self.remedy in TRIVIAL

    def _remedy(self) -> Remedy:
        (remedy,) = _remedies.by_name([self.remedy]).values()
        return remedy

    def _gives_probabilities(self) -> bool:
        if self._is_trivial() or self._remedy().cut == "calibrated":
            return True
        return _models.gives_probabilities(_models.classifier(self.model))

    def _inner_folds(
        self, X: pd.DataFrame, y: IntArray, groups: ArrayLike | None, times: ArrayLike | None
    ) -> list[_folds.Split]:
        dependence = _dependence.stated(len(y), groups, times)
        study = self._study
        if groups is None and times is None and study and np.array_equal(y, np.asarray(study.y)):
            dependence = replace(study.dependence, units=study.dependence.groups)
        if self.cv is not None:
            return _folds.from_splitter(self.cv, X, y, dependence.groups)
        dependence = _dependence.with_copies(dependence, X, y, self.notes_)
        return _folds.inner(y, self.seed, dependence, self.notes_)

    def _train(
        self, X: pd.DataFrame, y: IntArray, inner: list[_folds.Split], costs: Costs
    ) -> float:
        estimator, remedy = _models.classifier(self.model), self._remedy()
        try:
            way = _remedies.way(remedy, estimator, costs, y)
            with fixed_settings():
                self._encoder = Encoder()
                encoded = self._encoder.fit_transform(X, y, inner)
                fit = Fit(estimator, Training(encoded, y, inner, way, self.seed, self.notes_))
                self._scorer, cut = fit.rule(remedy.cut, costs)
        except Inapplicable as reason:
            raise ValueError(f'"{remedy.name}" cannot be used, {reason}. Choose another.') from None
        self.model_ = self._scorer.model
        return cut.threshold

    def _scores(self, X: pd.DataFrame | ArrayLike) -> FloatArray:
        check_is_fitted(self, "threshold_")
        table = _columns.frame(X)
        if self.model_ is None:
            return np.full(len(table), self._share)
        if not hasattr(X, "columns") or list(self._kinds) == list(map(str, range(table.shape[1]))):
            if table.shape[1] != self.n_features_in_:
                raise ValueError(
                    f"X has {table.shape[1]} column(s), but the rule was fitted with "
                    f"{self.n_features_in_}; pass the same columns, with one row for each case."
                )
            if set(table) != set(self._kinds):  # One side has no names, so go by position.
                table = table.set_axis(list(self._kinds), axis=1)
        with fixed_settings():
            return self._scorer(self._encoder.transform(_columns.typed(table, self._kinds)))
