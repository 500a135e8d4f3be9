"""An executed notebook as a page: computed prose becomes prose, and figures get numbers."""

import json
import os
from pathlib import Path
from typing import Any, Literal

import nbformat
from nbformat.v4 import new_markdown_cell

from skewbook import figures
from skewbook._errors import UserError
from skewbook._io import sources, templates
from skewbook.figures import Entry

Edition = Literal["site", "preview", "print"]
_PICTURES = {"site": "svg", "preview": "png", "print": "pdf"}


def chapter(
    notebook: nbformat.NotebookNode, entries: dict[str, Entry], images: Path, edition: Edition
) -> nbformat.NotebookNode:
    """`images` is the folder of the notebook's figure files, relative to the page."""
    cells = []
    for cell in notebook.cells:
        tags = cell.metadata.get("tags", [])
        if cell.cell_type != "code":
            cells.append(cell)
            continue
        outputs = [o for o in cell.outputs if "caption" not in sources.notes(o)]
        prose = [_prose(output, entries, images, edition) for output in outputs]
        if "solution" in tags:
            cells.append(new_markdown_cell(_solution(cell.source, prose)))
            continue
        cell.outputs = [output for output, text in zip(outputs, prose, strict=True) if text is None]
        hidden = "remove-input" in tags or ("hide-input" in tags and edition == "print")
        if cell.outputs or not hidden:
            cell.metadata.tags = ["remove-input"] if hidden else tags
            cells.append(cell)
        cells += [new_markdown_cell(text) for text in prose if text]
    notebook.cells = cells
    return notebook


def gallery(entries: list[Entry], titles: dict[str, str], edition: Edition) -> str:
    """Every figure as a thumbnail that leads to its place in the book; in print, as a list."""
    if edition == "print":
        return "\n".join(
            f"- {{numref}}`{entry['id']}`, `{entry['id']}`: {figures.headline(entry)}"
            for entry in entries
        )
    sections = []
    for notebook, title in titles.items():
        shown = [entry for entry in entries if entry["notebook"] == notebook]
        cards = _html("gallery", entries=shown, suffix=_PICTURES[edition])
        sections.append(f"## {title}\n\n{cards}")
    return "\n\n".join(sections)


def picture(entry: Entry, images: Path, edition: Edition, *, numbered: bool = True) -> str:
    path = (images / f"{entry['id']}.{_PICTURES[edition]}").as_posix()
    width = "100%" if entry["inches"][0] > 4 else "55%" if edition == "print" else "26em"
    options = f":alt: {json.dumps(entry['alt'])}\n:width: {width}\n:class: plot\n"
    if not numbered:
        return f"```{{image}} {path}\n{options}```"
    return f"```{{figure}} {path}\n:name: {entry['id']}\n{options}\n{entry['caption']}\n```"


def relative(folder: Path, page: Path) -> Path:
    return Path(os.path.relpath(folder, page.parent))


def _prose(
    output: nbformat.NotebookNode, entries: dict[str, Entry], images: Path, edition: Edition
) -> str | None:
    notes = sources.notes(output)
    if "figure" in notes:
        entry = entries[notes["figure"]]
        tools = _html("figure-tools", entry=entry) if edition == "site" else ""
        return f"{picture(entry, images, edition)}\n\n{tools}"
    if "explorer" in notes:
        return _html("explorer", **notes)
    return output.get("data", {}).get("text/markdown")


def _solution(source: str, prose: list[str | None]) -> str:
    """The answer, and then the code that found it, without the call that prints the answer."""
    if None in prose:
        raise UserError("A solution cell may show its results only with say() and table().")
    answer, code = "\n\n".join(filter(None, prose)), source.split("\nsay(")[0].strip()
    body = f"{answer}\n\n```python\n{code}\n```"
    return f"::::{{admonition}} Solution\n:class: dropdown tip\n\n{body}\n::::"


def _html(template: str, **values: Any) -> str:
    markup = templates.render("skewbook.site", f"{template}.html", figures=figures, **values)
    return f"```{{raw}} html\n{markup}\n```"
