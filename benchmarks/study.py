"""The study engine beside a plain scikit-learn loop, and `best_threshold` beside its tuner.

python benchmarks/study.py
"""

import timeit
from itertools import product

import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, make_scorer, roc_auc_score
from sklearn.model_selection import StratifiedKFold, TunedThresholdClassifierCV
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from skewbook.datasets import gaussians, load
from skewbook.decisions import Costs, best_threshold
from skewbook.study import compare

RATIOS = [1, 5, 20, 50, 100]


def logistic(weight: float = 1) -> LogisticRegression:
    return LogisticRegression(solver="newton-cholesky", class_weight={1: weight})


def remedies(ratio: float, y: np.ndarray) -> dict[str, tuple[list, float]]:
    """Each remedy's pipeline steps and threshold."""
    inner = StratifiedKFold(3, shuffle=True, random_state=0)
    calibrated = CalibratedClassifierCV(logistic(), cv=inner, ensemble=False)
    return {
        "none": ([logistic()], 0.5),
        "cost threshold": ([logistic()], 1 / (1 + ratio)),
        "calibrated threshold": ([calibrated], 1 / (1 + ratio)),
        "cost weights": ([logistic(ratio)], 0.5),
        "balancing weights": ([logistic(np.sum(y == 0) / y.sum())], 0.5),
        "undersampling to balance": ([RandomUnderSampler(random_state=0), logistic()], 0.5),
        "SMOTE to balance": ([SMOTE(random_state=0), logistic()], 0.5),
    }


def plain_loop(X: pd.DataFrame, y: np.ndarray) -> pd.DataFrame:
    rows, splits = [], StratifiedKFold(4, shuffle=True, random_state=0).split(X, y)
    for (fold, (train, test)), ratio in product(enumerate(splits), RATIOS):
        for remedy, (steps, threshold) in remedies(ratio, y[train]).items():
            fill = SimpleImputer(strategy="median", add_indicator=True)
            prepare = make_column_transformer(
                (
                    make_pipeline(fill, StandardScaler()),
                    make_column_selector(dtype_include="number"),
                ),
                remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
            )
            model = make_pipeline(prepare, *steps).fit(X.iloc[train], y[train])
            q, truth = model.predict_proba(X.iloc[test])[:, 1], y[test]
            cost = np.where(q >= threshold, 1 - truth, ratio * truth).mean()
            rows.append(
                [
                    fold,
                    remedy,
                    ratio,
                    cost,
                    roc_auc_score(truth, q),
                    average_precision_score(truth, q),
                ]
            )
    return pd.DataFrame(
        rows, columns=["fold", "remedy", "cost_ratio", "cost", "auc", "average_precision"]
    )


def seconds(call) -> float:
    return min(timeit.repeat(call, number=1, repeat=3))


def time_study(name: str) -> None:
    data = load(name)
    first = ~data.X.duplicated()  # The plain loop cannot keep copies in one fold.
    X, y = data.X[first], data.y[first]
    names = list(remedies(1, y))

    def engine() -> pd.DataFrame:
        options = {"models": ["logistic regression"], "remedies": names, "progress": None}
        return compare(X, y, cost_ratios=RATIOS, **options).table

    both = plain_loop(X, y).merge(engine(), on=["fold", "remedy", "cost_ratio"])
    same = np.isclose(both.cost_x, both.cost_y, rtol=1e-12)
    ours, theirs = seconds(engine), seconds(lambda: plain_loop(X, y))
    print(
        f"{name}: engine {ours:.2f} s, loop {theirs:.2f} s, {theirs / ours:.1f}x; "
        f"{same.sum()} of {len(both)} costs identical, "
        f"AUC within {(both.auc_x - both.auc_y).abs().max():.0e}"
    )


def time_threshold(n: int, ratio: float) -> None:
    X, y = gaussians(n - n // 50, n // 50, 2.5, n_features=10)
    model = logistic().fit(X, y)

    def cost(y: np.ndarray, flagged: np.ndarray) -> float:
        return np.where(flagged, 1 - y, ratio * y).mean()

    def exact() -> float:
        return best_threshold(y, model.predict_proba(X)[:, 1], Costs(ratio, 1))

    def grid() -> float:
        scorer = make_scorer(cost, greater_is_better=False)
        tuner = TunedThresholdClassifierCV(model, scoring=scorer, cv="prefit", refit=False)
        return tuner.fit(X, y).best_threshold_

    q = model.predict_proba(X)[:, 1]
    print(
        f"threshold, n={n}, ratio {ratio}: {seconds(grid) / seconds(exact):.0f}x; "
        f"cost {cost(y, q >= exact()):.4f} against {cost(y, q >= grid()):.4f}"
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        for name in ("hypothyroid", "credit", "satellite"):
            time_study(name)
        for n, ratio in product((10_000, 1_000_000), (20, 1000)):
            time_threshold(n, ratio)
