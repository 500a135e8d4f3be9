"""From scores and costs to decisions.

A case is flagged when ``score >= threshold``, so tied scores move together and a threshold of
infinity flags nothing. Costs are reported per case.
"""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from skewbook import _arrays
from skewbook._arrays import FloatArray, IntArray

__all__ = ["Costs", "best_threshold", "cost_curve", "cost_per_case", "scale_odds"]


@dataclass(frozen=True)
class Costs:
    """What each kind of error costs. A right decision costs nothing.

    Parameters
    ----------
    false_negative
        The cost of missing a positive case.
    false_positive
        The cost of a false alarm.

    Examples
    --------
    >>> Costs(false_negative=20, false_positive=1).threshold == 1 / 21
    True
    """

    false_negative: float
    false_positive: float = 1.0

    def __post_init__(self) -> None:
        for name, cost in vars(self).items():
            if not isinstance(cost, Real) or not math.isfinite(cost) or cost < 0:
                raise ValueError(f"{name} must be a finite, non-negative cost; got {cost!r}.")
        if self.false_negative == self.false_positive == 0:
            raise ValueError("Both costs are 0, so every decision is as good; raise one of them.")

    @property
    def threshold(self) -> float:
        """The probability from which flagging a case is the cheaper decision."""
        return self.false_positive / (self.false_positive + self.false_negative)

    def incurred(self, y: ArrayLike, flagged: ArrayLike) -> FloatArray:
        """What each of the decisions `flagged` (0/1 or boolean) costs, given the labels `y`.

        Examples
        --------
        >>> Costs(20, 1).incurred([0, 0, 1, 1], [0, 1, 0, 1]).tolist()
        [0.0, 1.0, 20.0, 0.0]
        """
        truth, decided = _arrays.labels(y, "y"), _arrays.labels(flagged, "flagged")
        _arrays.same_shape(truth, decided, "flagged")
        missed, false_alarm = truth > decided, truth < decided
        return float(self.false_negative) * missed + float(self.false_positive) * false_alarm


def cost_per_case(y: ArrayLike, flagged: ArrayLike, costs: Costs) -> float:
    """The mean cost of the decisions `flagged` (0/1 or boolean) on the labels `y`.

    Examples
    --------
    >>> cost_per_case([0, 0, 1, 1], [0, 1, 0, 1], Costs(20, 1))
    5.25
    """
    return float(_checked(costs).incurred(y, flagged).mean())


def cost_curve(y: ArrayLike, scores: ArrayLike, costs: Costs) -> tuple[FloatArray, FloatArray]:
    """Every distinct threshold, from infinity downwards, and the cost per case of each.

    Examples
    --------
    >>> thresholds, cost = cost_curve([0, 1, 0, 1], [0.2, 0.5, 0.5, 0.9], Costs(20, 1))
    >>> thresholds.tolist(), cost.tolist()
    ([inf, 0.9, 0.5, 0.2], [10.0, 5.0, 0.25, 0.5])
    """
    truth, score = _scored(y, scores)
    thresholds = np.append(np.inf, np.unique(score)[::-1])
    return thresholds, _cost_of(thresholds, truth, score, _checked(costs))


def best_threshold(y: ArrayLike, scores: ArrayLike, costs: Costs) -> float:
    """The threshold with the least cost on these cases, found exactly by sorting.

    The result is one of the scores, or infinity if flagging nothing is cheapest. Of thresholds
    that cost the same, the highest is returned. Its cost on the same cases is optimistic, so
    judge it on others.

    Examples
    --------
    >>> best_threshold([0, 1, 0, 1], [0.2, 0.5, 0.5, 0.9], Costs(20, 1))
    0.5
    """
    truth, score = _scored(y, scores)
    # Lowering the threshold can pay only when it catches a positive.
    thresholds = np.append(np.inf, np.unique(score[truth == 1])[::-1])
    return float(thresholds[np.argmin(_cost_of(thresholds, truth, score, _checked(costs)))])


def scale_odds(p: ArrayLike, factor: float) -> FloatArray:
    """The probabilities whose odds are `factor` times the odds of `p`.

    Weighting the positives by `factor`, or resampling them to `factor` times their number, does
    this to the best prediction. Scaling by ``1 / factor`` undoes it.

    Examples
    --------
    >>> weighted = scale_odds([0.05], 20)
    >>> weighted.round(3).tolist(), scale_odds(weighted, 1 / 20).round(3).tolist()
    ([0.513], [0.05])
    """
    probability = _arrays.probabilities(p, "p")
    if not 0 < factor < math.inf:
        raise ValueError(f"factor must be a positive, finite number; got {factor!r}.")
    return factor * probability / (factor * probability + (1 - probability))


def _checked(costs: Costs) -> Costs:
    if not isinstance(costs, Costs):
        raise TypeError(
            f"costs must be a Costs, such as Costs(false_negative=20, false_positive=1); got "
            f"{costs!r}."
        )
    return costs


def _scored(y: ArrayLike, scores: ArrayLike) -> tuple[IntArray, FloatArray]:
    truth, score = _arrays.labels(y, "y"), _arrays.numbers(scores, "scores")
    _arrays.same_shape(truth, score, "scores")
    if np.isposinf(score).any():
        raise ValueError("scores holds +inf, which no threshold leaves unflagged; cap it first.")
    return truth, score


def _cost_of(thresholds: FloatArray, y: IntArray, scores: FloatArray, costs: Costs) -> FloatArray:
    positives, negatives = np.sort(scores[y == 1]), np.sort(scores[y == 0])
    missed = np.searchsorted(positives, thresholds)
    false_alarms = len(negatives) - np.searchsorted(negatives, thresholds)
    total = float(costs.false_negative) * missed + float(costs.false_positive) * false_alarms
    return total / len(y)
