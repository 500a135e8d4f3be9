"""Finding a column by name or position, and turning the target into 0 and 1."""

import difflib
import re
from collections.abc import Sequence

import pandas as pd

from skewbook._errors import UserError
from skewbook.tables._text import key

FEWEST_CASES = 10


def find(wanted: str, names: Sequence[str], option: str) -> str:
    """The column that `wanted` names, or numbers from 1 (from the right, if it is negative)."""
    if wanted in names:
        return wanted
    matches = [n for n in names if key(wanted) in (key(n), re.sub(r" \(column \d+\)$", "", key(n)))]
    if len(matches) > 1:
        raise UserError(f"{option} {wanted!r} could mean any of {matches}. Give its position.")
    if matches:
        return matches[0]
    if re.fullmatch(r"-?\d+", wanted.strip()):
        if not 1 <= abs(position := int(wanted)) <= len(names):
            raise UserError(f"{option} {wanted} is no position: the columns are 1 to {len(names)}.")
        return names[position - (position > 0)]
    if all(re.fullmatch(r"column \d+", name) for name in names):
        raise UserError(
            f"The file seems to have no header, so give {option} as a position from 1 to "
            f"{len(names)}. If it has one, pass --header-row."
        )
    folded = {key(name): name for name in names}
    nearest = folded[difflib.get_close_matches(key(wanted), folded, n=1, cutoff=0)[0]]
    listed = ", ".join(map(repr, names[:12])) + (", ..." if len(names) > 12 else "")
    raise UserError(
        f"{option} {wanted!r} is not a column. Did you mean {nearest!r}? The columns are {listed}."
        + _quoting_advice(wanted)
    )


def _quoting_advice(value: str) -> str:
    words = {"True": ("yes", "on"), "False": ("no", "off")}.get(value)
    if not words:
        return ""
    return (
        f" In papermill's YAML, a bare {words[0]} or {words[1]} becomes {value}: "
        f'quote it, as in "{words[0]}".'
    )


def classes(name: str, labels: pd.Series, positive: str) -> tuple[pd.Series, str]:
    """Whether each case is positive, and the positive label as the file spells it."""
    levels = labels.unique()
    values = pd.to_numeric(pd.Series(levels).str.replace(",", "."), errors="coerce")
    if len(levels) > 2 and values.notna().all() and values.nunique() == 2:  # 1 beside 1.0
        labels = labels.map(
            dict(zip(levels, pd.Series(levels).groupby(values).transform("first"), strict=True))
        )
    counts = labels.value_counts()
    listed = ", ".join(f"{label!r} ({count:,})" for label, count in counts.head(6).items())
    if len(counts) < 2:
        raise UserError(
            f"The target {name!r} has only one class: {listed or 'it is empty'}. It needs two. "
            "Blank and N/A count as no label, so if they mean negative, fill in a word."
        )
    if len(counts) > 2:
        raise UserError(
            f"The target {name!r} has {len(counts):,} classes and needs two: {listed}. The rarest, "
            f"{counts.index[-1]!r}, is on line {labels.eq(counts.index[-1]).idxmax():,}. Check "
            "--target, merge the classes, or pass --missing for a value that means no label."
        )
    if positive:
        same = [label for label in counts.index if key(label) == key(positive)]
        number = pd.to_numeric(positive, errors="coerce")
        same = same or [
            level
            for level, v in zip(levels, values, strict=True)
            if v == number and level in counts
        ]
        if len(same) != 1:
            raise UserError(
                f"--positive {positive!r} is not a label of {name!r}, which has {listed}."
                + _quoting_advice(positive)
            )
        chosen = same[0]
    elif counts.iloc[0] == counts.iloc[1]:
        raise UserError(f"Neither label of {name!r} is rarer: {listed}. Name one with --positive.")
    else:
        chosen = counts.index[-1]
    if counts.min() < FEWEST_CASES:
        which = "positive" if counts[chosen] == counts.min() else "negative"
        raise UserError(
            f"The file has only {counts.min()} {which} case(s) ({counts.idxmin()!r}), and a report "
            f"needs at least {FEWEST_CASES}. Collect more."
        )
    return labels == chosen, chosen
