"""Giving each column its role, and turning those that are used into features."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from skewbook._arrays import IntArray
from skewbook.tables import _screening


@dataclass(frozen=True)
class Column:
    """How one column was read.

    Attributes
    ----------
    role
        "numeric", "categorical", "date", "target" or "ignored".
    why
        The reason for the role.
    missing
        How many cases have no value.
    """

    role: str
    why: str
    missing: int


@dataclass
class Features:
    """The features for the labels `y`, and an account of each column, gathered one at a time."""

    y: IntArray
    names: list[str]  # of all the file's columns
    set_aside: dict[str, str]  # those that the reader left out, and why
    trusted: Collection[str]  # those to use even if they look like identifiers
    values: dict[str, pd.Series] = field(default_factory=dict)
    columns: dict[str, Column] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def add(self, name: str, values: pd.Series, role: str, why: str) -> None:
        if reason := self.set_aside.get(name) or _useless(values) or self._identifier(name, values):
            role, why = "ignored", reason
        else:
            self.values |= (
                _date_parts(name, values, self.names) if role == "date" else {name: values}
            )
            self._check_for_a_leak(name, _days(values) if role == "date" else values)
        self.columns[name] = Column(role, why, int(values.isna().sum()))

    def _identifier(self, name: str, values: pd.Series) -> str:
        """What kind of identifier the column is, if it is one. That earns a warning."""
        if name in self.trusted or not (kind := _screening.identifies(name, values)):
            return ""
        advice = (
            "--group if rows that share it belong together"
            if values.duplicated().any()
            else "--keep if it is a real measurement"
        )
        self.warnings.append(f"The column {name!r} was left out as {kind}. Pass it to {advice}.")
        return kind

    def _check_for_a_leak(self, name: str, values: pd.Series) -> None:
        if how := _screening.gives_away(values, self.y):
            self.warnings.append(
                f"The column {name!r} may give the answer away: {how}. It was used. If it is "
                "not known at the time of the decision, pass it to --ignore and run again."
            )


def _useless(values: pd.Series) -> str:
    if values.isna().all():
        return "empty (a formula is empty until a spreadsheet has saved it)"
    return "the same in every row" if values.nunique(dropna=False) < 2 else ""


def _days(dates: pd.Series) -> pd.Series:
    # In microseconds, since 9999-12-31 is a common stand-in for "never".
    return (dates.dt.as_unit("us") - np.datetime64(0, "us")).dt.total_seconds() / 86_400


def _date_parts(name: str, dates: pd.Series, taken: list[str]) -> dict[str, pd.Series]:
    parts = {"month": dates.dt.month, "weekday": dates.dt.day_of_week, "hour": dates.dt.hour}
    result = {name: _days(dates)}
    for part, values in parts.items():
        label = f"{name} ({part})"
        while label in taken:
            label += "+"
        if values.nunique() > 1:
            result[label] = values.astype(float)
    return result
