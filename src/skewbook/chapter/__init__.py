"""What a notebook calls to check its parameters, state a result and publish a figure or table."""

from skewbook._io.markdown import escape
from skewbook.chapter._parameters import label, list_of, name_or_file, number, one_of, text, whole
from skewbook.chapter._prose import say, table, with_interval
from skewbook.chapter._run import Run, start

__all__ = [
    "Run",
    "escape",
    "label",
    "list_of",
    "name_or_file",
    "number",
    "one_of",
    "say",
    "start",
    "table",
    "text",
    "whole",
    "with_interval",
]
