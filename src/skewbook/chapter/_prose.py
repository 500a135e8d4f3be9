"""Computed sentences and tables, shown as Markdown."""

import re
from collections.abc import Mapping
from typing import Any

import pandas as pd
from IPython.display import display
from tabulate import tabulate


def say(sentences: str, /, **results: float) -> None:
    """Show computed prose as Markdown. The book's other pages can quote `results` by name."""
    values = {name: float(f"{value:.10g}") for name, value in results.items()}
    lines = "\n".join(line.rstrip() for line in sentences.strip().splitlines())
    show({"text/markdown": lines}, {"skewbook": {"results": values}} if values else {})


def table(frame: pd.DataFrame, formats: str | Mapping[str, str] = ".3f") -> None:
    """Show every row of `frame`, with one format for all its floats or one for each column.

    Columns that `formats` does not name get three decimals. A named index is shown as a column.
    """
    frame = frame.reset_index() if any(frame.index.names) else frame

    def cell(value: Any, column: str) -> str:
        if pd.isna(value):
            return "–"
        if isinstance(value, float):
            spec = formats if isinstance(formats, str) else formats.get(column, ".3f")
            shown = format(value, spec)
            return shown.lstrip("-") if not shown.strip("-0.%") else shown.replace("-", "−")
        return f"{value:,}" if type(value) is int else str(value)

    columns = {column: [cell(value, column) for value in frame[column]] for column in frame}
    align = [
        "right" if all(re.fullmatch(r"[-−–+\d.,%]*", text) for text in cells) else "left"
        for cells in columns.values()
    ]
    say(tabulate(columns, "keys", "pipe", disable_numparse=True, colalign=align))


def show(data: dict[str, str], metadata: dict[str, Any]) -> None:
    display(data, metadata=metadata, raw=True)
