"""Comparing remedies on shared folds, with intervals."""

from skewbook.study._compare import Comparison, compare
from skewbook.study._intervals import interval
from skewbook.study._models import MODELS
from skewbook.study._recommend import Recommendation, recommend
from skewbook.study._remedies import REMEDIES, Remedy
from skewbook.study._rule import Rule

__all__ = [
    "MODELS",
    "REMEDIES",
    "Comparison",
    "Recommendation",
    "Remedy",
    "Rule",
    "compare",
    "interval",
    "recommend",
]
