"""The executed notebook as one self-contained web page."""

import base64
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
from markdown_it import MarkdownIt
from markupsafe import Markup

from skewbook import figures
from skewbook._io import sources, templates

_MARKDOWN = (
    MarkdownIt("commonmark", {"html": False}).enable("table").disable(["image", "link", "autolink"])
)


def render(notebook: nbformat.NotebookNode, figure_folder: Path, file_name: str) -> str:
    parts = _parts(notebook, figure_folder)
    return templates.render("skewbook.report", "page.html", name=file_name, parts=parts) + "\n"


def plain_text(markdown: str) -> str:
    return "".join(word.content for word in _MARKDOWN.parseInline(markdown)[0].children or [])


def _parts(notebook: nbformat.NotebookNode, folder: Path) -> Iterator[Markup | dict[str, Any]]:
    """The page's prose as HTML, and its figures as manifest entries that carry their picture."""
    entries = {entry["id"]: entry for entry in figures.read_manifest(folder)}
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            yield Markup(_MARKDOWN.render(cell.source))
        for output in cell.get("outputs", []):
            notes = sources.notes(output)
            if id := notes.get("figure"):
                svg = base64.b64encode((folder / f"{id}.svg").read_bytes()).decode()
                yield entries[id] | {"svg": svg}
            elif "caption" not in notes:
                yield Markup(_MARKDOWN.render(output.get("data", {}).get("text/markdown", "")))
