"""Models: a name and a scikit-learn classifier. What one can do is read from the classifier."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from skewbook._arrays import FloatArray
from skewbook.study._boosting import Boosting


def _linear_svm() -> Any:
    from skewbook.svm import ConvexSVC  # CVXPY takes each worker a second to import.

    return ConvexSVC(kernel="linear")


_BUILT_IN: dict[str, Callable[[], Any]] = {
    "logistic regression": lambda: LogisticRegression(solver="newton-cholesky"),
    "linear SVM": _linear_svm,
    "gradient boosting": Boosting,
}
MODELS = tuple(_BUILT_IN)
NO_MODEL = "no model"


def by_name(models: Sequence[str] | Mapping[str, Any]) -> dict[str, Any]:
    """The `models` argument of a study, checked, as a dictionary."""
    if not isinstance(models, Mapping):
        listed = not isinstance(models, str | BaseEstimator)
        if not listed or not all(isinstance(name, str) for name in models):
            raise ValueError(
                f"Pass a list of names from {list(MODELS)}, or a dictionary such as "
                f"{{'forest': RandomForestClassifier()}}, as models; got {models!r}."
            )
        models = {name: name for name in models}
    for name, model in models.items():
        if not isinstance(name, str) or name == NO_MODEL:
            raise ValueError(f"A model's name must be text other than {NO_MODEL!r}; got {name!r}.")
        classifier(model)
    return dict(models)


def classifier(model: Any) -> Any:
    """The built-in classifier of that name, or `model` itself."""
    if isinstance(model, str) and model in _BUILT_IN:
        return _BUILT_IN[model]()
    if not (isinstance(model, BaseEstimator) and is_classifier(model)):
        raise ValueError(
            f"A model must be one of {list(MODELS)} or a scikit-learn classifier, such as "
            f"RandomForestClassifier(); got {model!r}."
        )
    return model


def seeded(estimator: Any, seed: int) -> Any:
    """An unfitted copy, in which every `random_state` that was left open is `seed`."""
    unset = [
        name
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return clone(estimator).set_params(**dict.fromkeys(unset, seed))


def weight_argument(estimator: Any) -> str | None:
    """The argument of `fit` that takes a weight for each case, if there is one."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        inner = weight_argument(last)
        return inner and f"{name}__{inner}"
    if has_fit_parameter(estimator, "sample_weight"):
        return "sample_weight"
    # A wrapper, such as a grid search, hands its arguments on.
    wraps = hasattr(estimator, "estimator") and any(
        has_fit_parameter(estimator, name) for name in ("params", "fit_params")
    )
    return weight_argument(estimator.estimator) if wraps else None


def gives_probabilities(estimator: Any) -> bool:
    return hasattr(estimator, "predict_proba")


def decision_values(model: Any, X: FloatArray) -> FloatArray:
    """Rounded, like all scores, so that equal cases tie exactly and not by a machine's luck."""
    if hasattr(model, "decision_function"):
        return model.decision_function(X).round(9)
    if gives_probabilities(model):
        return model.predict_proba(X)[:, 1].round(12)
    return model.predict(X) - 0.5
