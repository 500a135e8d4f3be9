"""From a file to features, labels, and an account of every choice made on the way."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
from numpy.typing import NDArray

from skewbook._arrays import FloatArray, IntArray
from skewbook._errors import UserError
from skewbook.tables import _grid, _screening, _target, _values
from skewbook.tables._features import Column, Features
from skewbook.tables._form import Form
from skewbook.tables._schema import Schema

_FEW_POSITIVES = 50


@dataclass(frozen=True)
class Table:
    """A file, ready for `skewbook.study.compare`.

    Attributes
    ----------
    X
        The features, indexed by the line of the file on which each case starts (by row number,
        for Parquet). A date becomes its day number, month, weekday and hour.
    y
        1 where the case has the label `positive_label`, and otherwise 0.
    positive_label
        The positive label, as the file spells it.
    groups, times
        The values of the group and time columns, or None.
    columns
        A `Column` for each column of the file.
    left_out
        The lines that are not cases, by reason. Blank lines are not listed.
    duplicates
        How many cases repeat an earlier one in every feature and the label. They are kept.
    warnings
        What the reader should check.
    layout
        The file's format, in words.
    sha256
        The hash of the file.
    numbers
        The values of the columns given as `cost_fn_column`, `cost_fp_column` and `baseline`, under
        those names.
    """

    X: pd.DataFrame
    y: IntArray
    positive_label: str
    groups: NDArray[Any] | None
    times: NDArray[Any] | None
    columns: dict[str, Column]
    left_out: dict[str, list[int]]
    duplicates: int
    warnings: list[str]
    layout: str
    sha256: str
    numbers: dict[str, FloatArray] = field(default_factory=dict)
    _named: dict[str, str] = field(default_factory=dict, repr=False)  # the columns of `numbers`
    _doubts: list[str] = field(default_factory=list, repr=False)  # warnings about the headline
    _schema: Schema | None = field(default=None, repr=False)


def read(
    file: str | Path,
    target: str,
    *,
    positive: str = "",
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    categorical: Sequence[str] = (),
    missing: Sequence[str] = (),
    group: str = "",
    time: str = "",
    separator: str = "",
    decimal: str = "",
    encoding: str = "",
    sheet: str = "",
    date_order: str = "",
    header_row: int = -1,
    cost_fn_column: str = "",
    cost_fp_column: str = "",
    baseline: str = "",
) -> Table:
    """Read a table of labelled cases from a text, workbook, Parquet or JSON lines file.

    An empty string leaves a choice to be detected. A file that is unusable or ambiguous raises a
    `ValueError` that says what to do.

    Parameters
    ----------
    file
        The path of the file.
    target
        The label's column: a name, a position from 1, or -1 for the last.
    positive
        The label to flag. By default it is the rarer.
    ignore, keep, categorical
        Columns to leave out, to use although they look like identifiers, and to read as categories.
    group, time
        A column whose rows must stay in one fold, and one by which folds go forward in time.
    cost_fn_column, cost_fp_column, baseline
        Columns with each case's cost of a miss, its cost of a false alarm, and an existing score.
    separator, decimal, encoding
        Of a text file, such as ";" or "tab", "." or ",", and "utf-8" or "cp1252".
    sheet
        The name of a workbook's sheet.
    date_order
        "dmy", "mdy" or "ymd", for dates such as 01/02/2024.
    header_row
        The header's line, 0 for none, or -1 to detect it.
    missing
        More values that mean "missing". Write "column=value" for one column alone.
    """
    path = Path(file).expanduser()
    form = Form(separator, decimal, encoding, sheet, date_order, header_row, missing)
    grid = _grid.load(path, form, _grid.Expected(target))
    names = list(grid.cells.columns)
    target = _target.find(target, names, "--target")
    group = group and _target.find(group, names, "--group")
    time = time and _target.find(time, names, "--time")
    ignore = _find_all(ignore, names, "--ignore")
    keep = _find_all(keep, names, "--keep")
    categorical = _find_all(categorical, names, "--categorical")
    given = {"cost_fn_column": cost_fn_column, "cost_fp_column": cost_fp_column}
    costs = {k: _target.find(v, names, f"--{k.replace('_', '-')}") for k, v in given.items() if v}
    named = costs | ({"baseline": _target.find(baseline, names, "--baseline")} if baseline else {})
    if target in (group, time, *ignore, *named.values()):
        raise UserError(f"{target!r} is the target, so it cannot be given to another option too.")

    cells, labels, left_out = _cases(grid, target, form.missing_in(target, names))
    is_positive, positive_label, others = _target.classes(target, labels, positive)
    y, unlabelled = is_positive.to_numpy(np.intp), len(left_out.get("no label", []))

    row_labels = [name for name in grid.row_labels if name not in (*keep, *categorical)]
    roles = _values.Roles(
        categorical, {*categorical, *ignore, *row_labels, group}, list(named.values()), time
    )
    parsed = _values.learn(cells, form, roles, grid.separator, names)
    lines = cells.index
    # The text of a large file would otherwise keep its memory through the whole study.
    cells = grid.cells = pd.DataFrame()
    pyarrow.default_memory_pool().release_unused()
    groups = _groups(group, parsed[group].values) if group else None
    set_aside = _set_aside(row_labels, ignore, group, time, named.get("baseline", ""))
    features = Features(y, groups, set_aside, {*keep, *categorical}, list(costs.values()))
    for name, column in parsed.items():
        features.add(name, column)
    needed = {name: parsed[name] for name in costs.values()} | features.used
    schema = _schema(needed, list(features.used), names, target, grid)
    X = schema.X({name: column.values for name, column in needed.items()}, lines)
    columns = features.columns | {target: Column("target", "as asked", unlabelled)}
    doubts = list(_label_warnings(target, y, unlabelled))
    guesses = [parsed[time].guess] if time and parsed[time].guess else []

    return Table(
        X,
        y,
        positive_label,
        groups=groups,
        times=_times(time, parsed[time].values) if time else None,
        columns={name: columns[name] for name in names},
        left_out=left_out,
        duplicates=_duplicates(X, y),
        warnings=[*features.warnings, *guesses, *_merged(target, positive_label, others), *doubts],
        layout=grid.about,
        sha256=_sha256(path),
        numbers={
            option: require_numbers(name, parsed[name].values, is_cost=option in costs)
            for option, name in named.items()
        },
        _named=named,
        _doubts=[*features.doubts, *doubts],
        _schema=schema,
    )


def require_numbers(name: str, values: pd.Series, *, is_cost: bool) -> FloatArray:
    """A column of costs or of existing scores, which needs a number for every case."""
    what = "a cost" if is_cost else "a score"
    if values.dtype.kind != "f":
        raise UserError(f"The column {name!r} should give each case {what}, but holds no numbers.")
    for fault, lines in {
        "has no value": values.index[values.isna()],
        "is negative": values.index[(values < 0) & is_cost],
    }.items():
        if len(lines):
            raise UserError(
                f"The column {name!r} should give each case {what}, but {fault} on {len(lines):,} "
                f"line(s), first on line {lines[0]:,}. Mend those, or remove the rows."
            )
    return values.to_numpy()


def _find_all(wanted: Sequence[str], names: list[str], option: str) -> list[str]:
    wanted = [wanted] if isinstance(wanted, str) else wanted
    return [_target.find(name, names, option) for name in wanted]


def _cases(
    grid: _grid.Grid, target: str, missing: Sequence[str]
) -> tuple[pd.DataFrame, pd.Series, dict[str, list[int]]]:
    """The other cells and the labels of the rows that are cases, and the lines that are not."""
    cells, left_out = grid.cells, dict(grid.left_out)
    if totals := _screening.summary_rows(cells):
        left_out["a total or an average"], cells = totals, cells.drop(totals)
    labels = _values.as_categories(cells.pop(target), missing, "", literal=False).values
    if unlabelled := labels.index[labels.isna()].tolist():
        left_out["no label"], cells = unlabelled, cells.drop(unlabelled)
    return cells, labels.dropna(), left_out


def _set_aside(
    row_labels: list[str], ignore: list[str], group: str, time: str, baseline: str
) -> dict[str, str]:
    return {
        **dict.fromkeys(row_labels, "the rows' own labels (pass --keep to use them)"),
        **dict.fromkeys(ignore, "as asked"),
        group: "not a feature; it defines the groups",
        time: "not a feature; it orders the folds",
        baseline: "not a feature; it is the existing score",
    }


def _schema(
    needed: dict[str, _values.Parsed],
    features: list[str],
    names: list[str],
    target: str,
    grid: _grid.Grid,
) -> Schema:
    fields = {name: column.field for name, column in needed.items()}
    marks = {each.decimal for each in fields.values()} - {""}
    decimal = marks.pop() if len(marks) == 1 else ""
    return Schema(
        fields, features, names, target, grid.has_header, grid.separator, decimal, grid.encoding
    )


def _merged(target: str, positive: str, others: list[str]) -> Iterator[str]:
    if len(others) > 1:
        listed = ", ".join(map(repr, others[:6])) + (", ..." if len(others) > 6 else "")
        yield (
            f"The column {target!r} has {len(others) + 1:,} labels. {positive!r} was set against "
            f"the rest, so these all count as negative: {listed}."
        )


def _label_warnings(target: str, y: IntArray, unlabelled: int) -> Iterator[str]:
    if unlabelled > 0.05 * len(y):
        yield (
            f"The column {target!r} has no label on {unlabelled:,} lines, which were left "
            "out. If a blank means negative, fill it in."
        )
    if (rarer := min(y.sum(), len(y) - y.sum())) < _FEW_POSITIVES:
        which = "positives" if rarer == y.sum() else "negatives"
        yield (
            f"The column {target!r} has only {rarer} {which}, too few to trust the interval or "
            "the choice among remedies."
        )


def _duplicates(X: pd.DataFrame, y: IntArray) -> int:
    hashes = pd.util.hash_pandas_object(X, index=False) if X.shape[1] else pd.Series(0, X.index)
    return int(pd.DataFrame({"x": hashes, "y": y}).duplicated().sum())


def _sha256(path: Path) -> str:
    with path.open("rb") as handle:
        return hashlib.file_digest(handle, "sha256").hexdigest()


def _groups(name: str, values: pd.Series) -> IntArray:
    return pd.factorize(_complete(name, values), sort=True)[0]


def _complete(name: str, values: pd.Series) -> pd.Series:
    if values.isna().any():
        raise UserError(
            f"The column {name!r} decides the folds, but is empty on line "
            f"{values.isna().idxmax():,}. Fill it in, or remove such rows."
        )
    return values


def _times(name: str, values: pd.Series) -> NDArray[Any]:
    if values.dtype.kind not in "fM":
        raise UserError(f"--time needs dates or numbers, but the column {name!r} holds text.")
    return _complete(name, values).to_numpy()
