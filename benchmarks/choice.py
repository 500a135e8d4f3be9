"""How near the rule that `recommend` chooses comes to the Bayes rule, on 64 simulated files.

    python benchmarks/choice.py [FIRST_SEED]

Each file has four normal features. The positives are shifted by 3 on the first: all one way, which
suits logistic regression, or half each way, which defeats it.
"""

import sys
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import norm

from skewbook.study import REMEDIES, compare, recommend

SHIFT, FRESH = 3, 200_000
SIZES = [(950, 50), (7960, 40)]
RATIOS = [5, 20, 100, 1000]
DESIGN = {
    "models": ["logistic regression", "gradient boosting"],
    "remedies": [name for name in REMEDIES if name not in ("SMOTE to cost", "SMOTE to balance")],
    "folds": 5,
    "progress": None,
}


def sample(negatives: int, positives: int, both_ways: bool, rng: np.random.Generator) -> tuple:
    y = rng.permutation(np.arange(negatives + positives) < positives).astype(int)
    X = rng.normal(size=(len(y), 4))
    X[:, 0] += SHIFT * y * (rng.choice([-1, 1], len(y)) if both_ways else 1)
    return X, y


def bayes_cost(share: float, ratio: float, both_ways: bool) -> float:
    """The Bayes rule flags the first feature, or its size, beyond some point."""
    point = np.linspace(0 if both_ways else -10, 10, 100_001)
    missed = norm.cdf(point - SHIFT) - both_ways * norm.cdf(-point - SHIFT)
    false_alarms = (1 + both_ways) * norm.sf(point)
    return float(np.min(ratio * share * missed + (1 - share) * false_alarms))


def trial(both_ways: bool, size: tuple[int, int], ratio: int, seed: int) -> dict:
    rng = np.random.default_rng([seed, both_ways, size[0], ratio])
    X, y = sample(*size, both_ways, rng)
    choice = recommend(compare(X, y, cost_ratios=[ratio], **DESIGN), y)
    fresh_X, fresh_y = sample(FRESH, FRESH, both_ways, rng)
    flagged, share = choice.estimator(X, y).fit(X, y).predict(fresh_X), y.mean()
    missed, false_alarms = 1 - flagged[fresh_y == 1].mean(), flagged[fresh_y == 0].mean()
    cost = ratio * share * missed + (1 - share) * false_alarms
    return {
        "both ways": both_ways,
        "cases": len(y),
        "ratio": ratio,
        "choice": f"{choice.model}, {choice.remedy}",
        "over Bayes": cost / bayes_cost(share, ratio, both_ways),
        "over trivial": cost / min(ratio * share, 1 - share),
        "headline over true": choice.cost / cost,
        "covered": choice.interval[0] <= cost <= choice.interval[1],
    }


def geometric_mean(values: pd.Series) -> float:
    return float(np.exp(np.log(values).mean()))


if __name__ == "__main__":
    first = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    grid = product([False, True], SIZES, RATIOS, range(first, first + 4))
    trials = pd.DataFrame(Parallel(2)(delayed(trial)(*setting) for setting in grid))
    by_setting = trials.groupby(["both ways", "cases", "ratio"])["over Bayes"].agg(geometric_mean)
    print(by_setting.unstack().round(2), trials["choice"].value_counts(), sep="\n\n")
    print(
        f"\nTrue cost over the Bayes rule's: {geometric_mean(trials['over Bayes']):.3f}\n"
        f"Over 5% dearer than the better trivial rule: {np.sum(trials['over trivial'] > 1.05)}\n"
        f"Headline cost over the true cost: {trials['headline over true'].mean():.2f} on average\n"
        f"The interval held the true cost: {trials['covered'].sum()} of {len(trials)}"
    )
