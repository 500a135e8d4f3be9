"""What a column of text holds: numbers, dates or categories."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from skewbook._errors import UserError
from skewbook.tables import _dates
from skewbook.tables._text import key, tidy

_ABSENT = ("", "na", "n/a", "#n/a", "n.a.", "nan", "null", "?", "<na>", "nat", "\\n")
# These can be real categories, but never real numbers or dates.
_NO_VALUE = (
    "-",
    "--",
    "–",
    "—",
    ".",
    "none",
    "missing",
    "unknown",
    "#div/0!",
    "#value!",
    "#num!",
    "#ref!",
)
_INFINITE = ("inf", "-inf", "+inf", "infinity", "-infinity")
_GAP = "[ '’\u00a0\u202f]"


def _pattern(point: str, thousands: str) -> str:
    group = f"(?:{thousands}|{_GAP})"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}})"
    return rf"[-+]?(?:{whole}(?:{point}\d*)?|{point}\d+)(?:e[-+]?\d+)?"


_PATTERNS = {".": _pattern(r"\.", ","), ",": _pattern(",", r"\.")}


def parse(
    cells: pd.DataFrame,
    as_text: set[str],
    missing: Sequence[str],
    decimal: str,
    separator: str,
    date_order: str,
    time: str,
) -> dict[str, tuple[pd.Series, str, str]]:
    """Each column's values, its role, and the reason."""
    parsed, unclear, seen = {}, {}, set()
    codes = pd.to_numeric(pd.Series(missing, dtype="str").str.replace(",", "."), errors="coerce")

    def as_numbers(name: str, text: pd.Series, mark: str) -> None:
        why = "numbers with a decimal comma" if mark == "," else "numbers"
        if text.str.match(r"0\d+$").any():
            why += ", some with leading zeros (if they are codes, pass --categorical)"
        values = _numbers(text, mark).reindex(cells.index)
        parsed[name] = values.mask(values.isin(codes)), "numeric", why

    for name, column in cells.items():
        if name not in as_text and column.dtype.kind in "iuf":
            values = column.astype(float).mask(np.isinf(column) | column.isin(codes))
            parsed[name] = values, "numeric", "numbers"
        elif name not in as_text and len(text := _present(column, missing)):
            if (days := _dates.parse(name, text, date_order, is_time=name == time)) is not None:
                parsed[name] = (
                    days.reindex(cells.index),
                    "date",
                    f"dates from {days.min():%Y-%m-%d} to {days.max():%Y-%m-%d}",
                )
            elif len(marks := _decimal_marks(name, text := _unitless(text), decimal or ".,")) == 1:
                as_numbers(name, text, marks)
                seen.add(marks)
            elif marks and text.str.contains("[.,]").any():
                unclear[name] = text[text.str.contains("[.,]")].iloc[0], text
            elif marks:
                as_numbers(name, text, ".")
        if name not in parsed and name not in unclear:
            values, merged = categories(column, missing)
            why = f"{'as asked' if name in as_text else 'text'}, with {values.nunique():,} levels"
            parsed[name] = values, "categorical", why + ", ignoring letter case" * merged

    # 1,234 is a thousand and more, or one and a bit. The file's other columns usually tell.
    for name, (example, text) in unclear.items():
        usual = separator == "," or (separator != ";" and "," not in example)
        if len(seen) == 2 or not (seen or usual):
            raise UserError(
                f"In the column {name!r}, {example!r} could have a decimal mark or a thousands "
                "separator. Pass --decimal . or --decimal , to say which mark is decimal."
            )
        as_numbers(name, text, min(seen, default="."))
    return {name: parsed[name] for name in cells}


def _present(column: pd.Series, missing: Sequence[str]) -> pd.Series:
    """The cells that could be a number or a date, trimmed and in lower case."""
    text = column.str.strip(" \t\r\n\u00a0'\"").str.lower()
    return text[~text.isin([*_ABSENT, *_NO_VALUE, *_INFINITE, *map(key, missing)])]


def _unitless(text: pd.Series) -> pd.Series:
    """Measurements without the unit or currency code that all of them share."""
    sample = text.head(1).str.extract(r"^(chf |eur |usd |gbp )?-?\d[\d.,' ]*?( [a-zµ°/²]+)?$")
    before, after = sample.fillna("").iloc[0]
    if (before or after) and (text.str.startswith(before) & text.str.endswith(after)).all():
        return text.str.removeprefix(before).str.removesuffix(after)
    return text


def _bare(text: pd.Series) -> pd.Series:
    """Numbers without their currency or percent signs, and with an ordinary minus."""
    if not text.str.contains(r"[$€£¥%−(]|-$").any():
        return text
    text = text.str.replace("[ \u00a0]*[$€£¥%][ \u00a0]*", "", regex=True).str.replace("−", "-")
    text = text.mask(text == "-", "0")  # An accountant's "$ -" is zero; a lone dash was missing.
    return text.str.replace(r"^\((.*)\)$", r"-\1", regex=True).str.replace(
        r"^(.*\d)-$", r"-\1", regex=True
    )


def _decimal_marks(name: str, text: pd.Series, allowed: str) -> str:
    """Which of the `allowed` marks can read every cell as a number: "", ".", "," or ".,".

    A column that is mostly numbers is an error, since calling it text would be a misread. With few
    distinct numbers it may well be categories (2, 3, 4, more), so then the bar is higher.
    """
    currencies, text = (
        [sign for sign in "$€£¥" if text.str.contains(sign, regex=False).any()],
        _bare(text),
    )
    fits = {mark: text.str.fullmatch(pattern) for mark, pattern in _PATTERNS.items()}
    marks = "".join(mark for mark in allowed if fits[mark].all())
    numeric = fits["."] | fits[","]
    if not marks and numeric.mean() >= (0.5 if text[numeric].head(1000).nunique() > 20 else 0.9):
        odd = text[~fits[max(allowed, key=lambda mark: fits[mark].sum())]]
        raise UserError(
            f"The column {name!r} holds numbers, but line {odd.index[0]:,} has {odd.iloc[0]!r}. "
            f"Mend it, pass --missing {odd.iloc[0]!r} if it means no value, or pass "
            f"--categorical {name!r}."
        )
    if marks and len(currencies) > 1:
        raise UserError(f"The column {name!r} mixes {' and '.join(currencies)}. Convert it to one.")
    return marks


def _numbers(text: pd.Series, mark: str) -> pd.Series:
    digits = _bare(text).str.replace(f"{_GAP}|[{',' if mark == '.' else '.'}]", "", regex=True)
    values = digits.str.replace(",", ".").str.lstrip("+").astype("float64[pyarrow]").astype(float)
    return values.where(~text.str.contains("%"), values / 100).replace([np.inf, -np.inf], np.nan)


def categories(column: pd.Series, missing: Sequence[str]) -> tuple[pd.Series, bool]:
    """The column with each level in its commonest spelling, and whether any were merged."""
    column = column.astype("str").fillna("")
    absent, mapping = {*_ABSENT, *map(key, missing)}, {}
    spelling: dict[str, str] = {}
    for value in column.value_counts().index:
        folded = key(value)
        mapping[value] = None if folded in absent else spelling.setdefault(folded, tidy(value))
    merged = any(level not in (None, tidy(value)) for value, level in mapping.items())
    return column.map(mapping).astype("str"), merged
