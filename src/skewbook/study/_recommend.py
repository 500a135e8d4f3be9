"""Choosing one rule from a comparison, and estimating its cost without flattering it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skewbook import _arrays
from skewbook._arrays import FloatArray, IntArray
from skewbook.decisions import best_threshold
from skewbook.study import _baseline, _cuts, _dependence, _remedies
from skewbook.study._baseline import Baseline, Estimate
from skewbook.study._choice import HeldOut, Name
from skewbook.study._compare import Comparison, Design
from skewbook.study._cuts import Cut
from skewbook.study._intervals import cost_interval, mean_interval
from skewbook.study._models import NO_MODEL
from skewbook.study._rule import Rule


@dataclass(frozen=True)
class Recommendation:
    """The rule to use, and what choosing a rule in this way costs.

    Costs are in false alarms, or in the units of the `costs` that the study was given.

    Attributes
    ----------
    model, remedy, threshold
        The rule. A case is flagged when its score is at least the threshold. NaN means that
        each case has its own.
    cost, interval
        The cost per case of the decisions in `predictions`, and a 95% interval.
    saving
        The saving on the better trivial rule, with its paired 95% interval.
    predictions
        For each tested case, indexed by its position: its fold, the model and remedy that the
        other folds chose, and their score, threshold and decision.
    rules
        For each model and remedy: its counts and cost on all the folds, its excess over the
        cheapest with a paired 95% interval (low, high), whether it is tied with it, and its
        log_loss if it cuts an estimate of the true probability.
    surcharge
        What is added to the cost of every alert, so that each case's own threshold meets the
        study's `max_flagged`.
    limit_cost
        What `max_flagged` adds to the cost per case, with its paired 95% interval, or None.
    baseline
        None, or how the existing score does: its ``cost``, the share ``flagged``, its
        ``threshold``, whether ``low_is_risky``, and this rule's paired ``saving`` on it. If costs
        differ by case, ``saving_case_by_case`` gives it a threshold for each case too.
    """

    model: str
    remedy: str
    threshold: float
    cost: float
    interval: tuple[float, float]
    saving: tuple[float, float, float]
    predictions: pd.DataFrame
    rules: pd.DataFrame
    _ratio: float
    _design: Design = field(default_factory=Design, repr=False)
    surcharge: float = 0.0
    limit_cost: Estimate | None = None
    baseline: Baseline | None = None

    def estimator(
        self, X: pd.DataFrame | ArrayLike, y: ArrayLike, *, seed: int = 0, cv: Any = None
    ) -> Rule:
        """The rule as an unfitted scikit-learn estimator, whose `predict` makes its decisions.

        If `y` is the study's own, so are the groups or times that the inner folds respect; for
        other cases, pass theirs to `fit`. If costs differ by case, pass them to `fit` and to
        `predict`.

        Parameters
        ----------
        X, y
            The cases that it will be fitted to, and their labels.
        seed
            Fixes the model's and the sampler's random draws.
        cv
            A scikit-learn splitter, in place of the inner folds.
        """
        design = self._design
        remedy: Any = design.remedies.get(self.remedy, self.remedy)
        dependent = design.dependence.groups is not None or design.dependence.times is not None
        return Rule(
            design.models.get(self.model, self.model),
            self.remedy if remedy == _remedies.BUILT_IN.get(self.remedy) else remedy,
            cost_ratio=None if design.costs and design.costs.per_case else self._ratio,
            threshold=None if np.isnan(self.threshold) else self.threshold,
            surcharge=self.surcharge,
            seed=seed,
            cv=cv,
            _study=Design(y=design.y, dependence=design.dependence) if dependent else None,
        )


def recommend(
    study: Comparison,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    baseline: ArrayLike | None = None,
) -> Recommendation:
    """Recommend the best probabilities at the cost threshold, unless a rule is clearly cheaper.

    1. A rule is out unless its held-out cost is below that of both trivial rules.
    2. Of the rules whose cut is "cost" or "calibrated", and which rank the cases clearly better
       than chance, the favourite has the least held-out log loss. If there is none, the favourite
       is the better trivial rule.
    3. Another rule wins if it is cheaper than the favourite by a paired 99% interval, after being
       charged for one more of the dearer error.

    The least of many estimates is too low, so the cost is not that of the winner: each fold is
    scored with the rule that the *other* folds would have chosen. Intervals come from the
    variation between cases, or between the study's groups and sets of copies; `groups` is needed
    only if the study was not given them. `study` must have one cost ratio and one repeat.

    Parameters
    ----------
    study, y
        What `compare` returned, and the labels that it was given.
    groups
        A label for each case's cluster.
    baseline
        An existing score for each case. It plays no part in the choice: it gets its own best
        threshold on each training fold, and is then set against the recommendation.
    """
    table, labels = study.table, _arrays.labels(y, "y")
    if table["cost_ratio"].nunique() != 1 or table["repeat"].nunique() != 1:
        raise ValueError("recommend needs a comparison with one cost ratio and one repeat.")
    if table["fold"].nunique() < 2:
        raise ValueError("recommend needs two or more folds: one to choose on and one to test on.")
    if study._design.y is not None and not np.array_equal(labels, study._design.y):
        raise ValueError("y differs from the labels of the study; pass the same y to both.")
    units = _units(study, labels, groups)
    held_out = HeldOut(study, labels, units)

    predictions = _chosen_by_other_folds(study, held_out)
    spent = held_out.costs.incurred(held_out.y, predictions["flagged"])
    trivial = min(
        (held_out.spent(name) for name in held_out.rows if name[0] == NO_MODEL), key=np.mean
    )
    winner = held_out.choose()
    cut = _cut(study, held_out, winner)
    return Recommendation(
        *winner,
        cut.threshold,
        cost=float(spent.mean()),
        interval=cost_interval(
            spent, held_out.y, held_out.units, held_out.costs, predictions["flagged"]
        ),
        saving=mean_interval(trivial - spent, held_out.units),
        predictions=predictions.sort_index(),
        rules=_ranking(study, held_out),
        _ratio=held_out.ratio,
        _design=study._design,
        surcharge=cut.surcharge,
        limit_cost=_limit_cost(study._unlimited, labels, units, spent)
        if study._unlimited
        else None,
        baseline=None
        if baseline is None
        else _baseline.judge(baseline, study._design, held_out, spent),
    )


def _units(study: Comparison, y: IntArray, groups: ArrayLike | None) -> IntArray | None:
    own, given = study._design.dependence, _dependence.stated(len(y), groups, None).groups
    return own.units if given is None or np.array_equal(given, np.asarray(own.groups)) else given


def _chosen_by_other_folds(study: Comparison, held_out: HeldOut) -> pd.DataFrame:
    parts = []
    for k in range(held_out.fold.max() + 1):
        model, remedy = held_out.choose(held_out.fold != k)
        row = held_out.rows[model, remedy][k]
        scores, threshold = (
            study.scores[row],
            held_out.thresholds((model, remedy))[held_out.fold == k],
        )
        columns = {"fold": k + 1, "model": model, "remedy": remedy, "score": scores}
        columns |= {"threshold": threshold, "flagged": scores >= threshold}
        parts.append(pd.DataFrame(columns, index=study.cases[row]))
    return pd.concat(parts)


def _cut(study: Comparison, held_out: HeldOut, name: Name) -> Cut:
    """A tuned or limited cut differs by fold, so it is learnt again on all the held-out scores."""
    remedy, limit = study._design.remedies.get(name[1]), study._design.limit
    y, costs = held_out.y, held_out.costs
    scores = np.concatenate([study.scores[i] for i in held_out.rows[name]])
    if remedy and remedy.cut == "tuned":
        if limit:
            return _cuts.tuned_within(limit, y, scores, costs)
        return Cut(best_threshold(y, scores, costs))
    table = (study._unlimited or study).table
    same = (table["model"] == name[0]) & (table["remedy"] == name[1])
    free = Cut(float(table["threshold"][same].iloc[0]))
    return _cuts.within(limit, free, scores, costs) if limit else free


def _limit_cost(
    unlimited: Comparison, y: IntArray, units: IntArray | None, spent: FloatArray
) -> Estimate:
    held_out = HeldOut(unlimited, y, units)
    flagged = _chosen_by_other_folds(unlimited, held_out)["flagged"]
    return mean_interval(spent - held_out.costs.incurred(held_out.y, flagged), held_out.units)


def _ranking(study: Comparison, held_out: HeldOut) -> pd.DataFrame:
    least = min(map(held_out.spent, held_out.rows), key=np.mean)
    rows = []
    for name in held_out.rows:
        spent = held_out.spent(name)
        excess, low, high = mean_interval(spent - least, held_out.units)
        rows.append([*name, excess, low, high, spent.mean(), low <= 1e-12])
    ranking = pd.DataFrame(
        rows, columns=["model", "remedy", "excess", "low", "high", "cost", "tied"]
    )
    counts = study.table.groupby(["model", "remedy"])[["tp", "fp", "fn", "tn"]].sum()
    log_loss = [held_out.log_loss(name) for name in held_out.rows]
    return ranking.join(counts, on=["model", "remedy"]).assign(log_loss=log_loss)
