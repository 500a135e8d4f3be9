"""From a training set to scores and a threshold. Each fit is made once, however many cuts use it.

The study and `Rule` both build their rules here, so the rule in use is the rule that was tested.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from joblib import parallel_config
from sklearn import config_context
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from skewbook._arrays import FloatArray, IntArray
from skewbook.decisions import Costs, best_threshold, scale_odds
from skewbook.study import _cuts, _models
from skewbook.study._boosting import Boosting, Weighted
from skewbook.study._cuts import Cut
from skewbook.study._folds import Split
from skewbook.study._remedies import Sample, Way

_ENOUGH_CASES, _ENOUGH_OF_A_CLASS = 200_000, 250  # held out, to calibrate or tune on


@contextmanager
def fixed_settings() -> Iterator[None]:
    """One thread, so that sums are added in one order, and none of the caller's global options."""
    options = config_context(transform_output="default", enable_metadata_routing=False)
    # A fit's own joblib calls stay here. Sent to a Dask cluster, they can queue behind a fold
    # that is waiting for this one, since Python 3.11's cached_property has one lock for all.
    with threadpool_limits(1), options, parallel_config("threading", n_jobs=1):
        yield


@dataclass(frozen=True, eq=False)
class Scorer:
    """A fitted model, with a shift in its odds to undo or a sigmoid to put its values through."""

    model: Any
    shift: float = 1.0
    sigmoid: Any = None

    @property
    def is_probability(self) -> bool:
        return self.sigmoid is not None or _models.gives_probabilities(self.model)

    def __call__(self, X: FloatArray) -> FloatArray:
        if self.sigmoid is not None:
            values = _models.decision_values(self.model, X)
            return self.sigmoid.predict_proba(values[:, None])[:, 1].round(12)
        if not self.is_probability:
            return _models.decision_values(self.model, X)
        p = self.model.predict_proba(X)[:, 1]
        return (p if self.shift == 1 else scale_odds(p.clip(0, 1), 1 / self.shift)).round(12)


@dataclass
class Training:
    """A training set and its inner folds, resampled and weighted in one way, for every model."""

    X: FloatArray
    y: IntArray
    inner: list[Split]
    way: Way
    seed: int
    notes: list[str]
    max_rows: float = np.inf

    @cached_property
    def whole(self) -> Sample:
        return self.way.sample(self.X, self.y, self.seed, self.max_rows, self.notes)

    def parts(self) -> Iterator[tuple[Sample, IntArray]]:
        """Each inner fold's sample, and the positions of the cases that it holds out."""
        for train, test in self.inner:
            X, y = self.X[train], self.y[train]
            yield self.way.among(train).sample(X, y, self.seed, self.max_rows, self.notes), test

    def trials(self) -> Iterator[tuple[Weighted, Weighted]]:
        """The inner folds, with held-out cases weighted to the odds that the model is taught."""
        for (X, y, weights, shift), test in self.parts():
            labels = self.y[test]
            held_out = self.way.among(test).own_weights(labels)
            if held_out is None:
                held_out = np.where(labels, shift, 1.0)
            yield (X, y, weights), (self.X[test], labels, held_out)


class Fit:
    """One model, trained in one way, and every cut of its scores."""

    def __init__(self, estimator: Any, training: Training) -> None:
        self._training, sample = training, training.whole
        self._estimator = _models.seeded(estimator, training.seed)
        if isinstance(self._estimator, Boosting):
            self._estimator = self._estimator.sized(training.y, training.trials())
        self._raw = Scorer(self._fitted(sample))
        self._scored: dict[Scorer, FloatArray] = {}
        unshifted = sample.shift == 1
        self._corrected = self._raw if unshifted else Scorer(self._raw.model, sample.shift)

    def rule(self, cut: str, costs: Costs) -> tuple[Scorer, Cut]:
        """What scores a case, and the score from which it is flagged, given the training costs."""
        if cut in ("cost", "calibrated"):
            scorer = self._corrected if cut == "cost" else self._calibrated
            return scorer, Cut(np.nan if costs.per_case else costs.threshold)
        if cut == "tuned":
            scores, unseen = self._unseen_scores(self._raw), costs.among(self._unseen)
            return self._raw, Cut(best_threshold(self._unseen_labels, scores, unseen))
        return self._raw, Cut(0.5 if self._raw.is_probability else 0.0)

    def cut_within(self, limit: float, cut: str, costs: Costs) -> Cut:
        """The rule's cut, if at most the share `limit` of the cases may be flagged."""
        scorer, free = self.rule(cut, costs)
        scores, unseen = self._unseen_scores(scorer), costs.among(self._unseen)
        if cut == "tuned":
            return _cuts.tuned_within(limit, self._unseen_labels, scores, unseen)
        return _cuts.within(limit, free, scores, unseen)

    def _fitted(self, sample: Sample) -> Any:
        argument = _models.weight_argument(self._estimator)
        weights = {argument: sample.weights} if argument and sample.weights is not None else {}
        return clone(self._estimator).fit(sample.X, sample.y, **weights)

    @cached_property
    def _inner_fits(self) -> list[tuple[Any, IntArray]]:
        """Models of the inner folds. A very large training set needs only some of them."""
        fits, seen = [], np.zeros(2)
        for sample, test in self._training.parts():
            fits.append((self._fitted(sample), test))
            seen += np.bincount(self._training.y[test], minlength=2)
            if seen.sum() >= _ENOUGH_CASES and seen.min() >= _ENOUGH_OF_A_CLASS:
                break
        return fits

    @cached_property
    def _unseen(self) -> IntArray:
        return np.concatenate([test for _, test in self._inner_fits])

    @property
    def _unseen_labels(self) -> IntArray:
        return self._training.y[self._unseen]

    def _unseen_scores(self, scorer: Scorer) -> FloatArray:
        if scorer not in self._scored:
            X, fits = self._training.X, self._inner_fits
            parts = [replace(scorer, model=model)(X[test]) for model, test in fits]
            self._scored[scorer] = np.concatenate(parts)
        return self._scored[scorer]

    @cached_property
    def _calibrated(self) -> Scorer:
        """Platt scaling, as in `CalibratedClassifierCV(ensemble=False)`, on the shared fits."""
        X, y = self._training.X, self._unseen_labels
        values = np.concatenate([_models.decision_values(m, X[i]) for m, i in self._inner_fits])
        positives, n = y.sum(), len(y)
        target = np.where(y, (positives + 1) / (positives + 2), 1 / (n - positives + 2))
        # A soft target is a positive and a negative that share the case's weight.
        sigmoid = LogisticRegression(C=1e6, tol=1e-9, solver="newton-cholesky").fit(
            np.tile(values, 2)[:, None], np.repeat([1, 0], n), np.r_[target, 1 - target]
        )
        return Scorer(self._raw.model, sigmoid=sigmoid)
