"""The recommended rule as Python source, printed from the estimator itself."""

import inspect
from itertools import takewhile
from typing import Any

from sklearn.base import BaseEstimator

from skewbook.study import Recommendation, Remedy
from skewbook.tables import Table

_WIDTH = 88


def script(data: Table, choice: Recommendation, reading: dict[str, Any], seed: int) -> str:
    imports = {"skewbook.study": {"Rule"}, "skewbook.tables": {"read"}}
    rule = choice.estimator(data.X, data.y, seed=seed)
    settings = [_source(rule.model, imports), _source(rule.remedy, imports)]
    settings += [f"cost_ratio={rule.cost_ratio!r}", "threshold=threshold", f"seed={seed}"]
    lines = [
        _assign("data", "read(", [f"{name}={value!r}" for name, value in reading.items()]),
        f"threshold = {choice.threshold!r}".replace("inf", 'float("inf")'),
        _assign("model", "Rule(", settings),
        "model.fit(data.X, data.y, groups=data.groups, times=data.times)",
        "flagged = model.predict(data.X) == 1  # or on new rows",
    ]
    head = [f"from {m} import {', '.join(sorted(names))}" for m, names in sorted(imports.items())]
    return "\n".join([*head, "", *lines, ""])


def _source(value: Any, imports: dict[str, set[str]]) -> str:
    """An expression for `value`. The classes that it names are added to `imports`."""
    if isinstance(value, list | tuple):
        items = "".join(f"{_source(item, imports)}, " for item in value).strip()
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    if not isinstance(value, BaseEstimator | Remedy):
        return repr(value)
    kind = type(value)
    public = takewhile(lambda part: not part.startswith("_"), kind.__module__.split("."))
    imports.setdefault(".".join(public) or kind.__module__, set()).add(kind.__name__)
    changed = [
        f"{name}={_source(getattr(value, name), imports)}"
        for name, parameter in inspect.signature(kind).parameters.items()
        if repr(getattr(value, name)) != repr(parameter.default)
    ]
    return f"{kind.__name__}({', '.join(changed)})"


def _assign(name: str, opening: str, items: list[str]) -> str:
    """An assignment of `items` in a call, with as many to a line as fit."""
    if len(whole := f"{name} = {opening}{', '.join(items)})") <= _WIDTH:
        return whole
    lines = [f"    {items[0]},"]
    for item in items[1:]:
        if len(lines[-1]) + len(item) < _WIDTH - 1:
            lines[-1] += f" {item},"
        else:
            lines.append(f"    {item},")
    return "\n".join([f"{name} = {opening}", *lines, ")"])
