"""`skewbook report`, which turns a run of the notebook `your_data` into a page, and `score`."""

import json
import sys
from pathlib import Path
from typing import Any

import nbformat
from papermill.iorw import load_notebook_node
from papermill.parameterize import parameterize_notebook

from skewbook import figures
from skewbook._errors import UserError
from skewbook._io import kernel, markdown, sources
from skewbook.report import Options, _folder, _page

_PAGES = ("report.html", "report.ipynb")
_FIGURES = ("report-remedies", "report-threshold", "report-calibration")
_FIGURE_FILES = [f"{id}.{suffix}" for id in _FIGURES for suffix in ("pdf", "svg", "png", "csv")]
_TABLES = ("report-columns", "report-rules", "report-alternatives")
_TABLE_FILES = [f"{id}.{suffix}" for id in _TABLES for suffix in ("csv", "tex")]
_NAMES = [
    *_PAGES,
    *(f"figures/{n}" for n in [*_FIGURE_FILES, "manifest.json", "figures.bib"]),
    *(f"tables/{n}" for n in [*_TABLE_FILES, "manifest.json", "tables.bib"]),
    *_folder.RESULTS,
]


def write_report(parameters: dict[str, Any], out: Path) -> str:
    """Write the report into `out`, all at once or not at all, and return what to print."""
    source = Path(parameters["file"]).expanduser()
    if not source.is_file():
        raise UserError(f"There is no file {source}. Check the path.")
    with _folder.replacing(out, _NAMES, source) as draft:
        print(f"Reading {source} and comparing the remedies", file=sys.stderr, flush=True)
        notebook = _run(parameters, draft, out)
        nbformat.write(notebook, draft / "report.ipynb")
        page = _page.render(notebook, draft / "figures", source.name)
        (draft / "report.html").write_bytes(page.encode())
        for shelf in figures.SHELVES:
            _keep_other_entries(out, draft, shelf)
        summary = json.loads((draft / "summary.json").read_bytes()) | {"files": _NAMES}
        (draft / "summary.json").write_bytes(f"{json.dumps(summary, indent=1)}\n".encode())
    paragraphs = map(markdown.plain, summary["decision"].split("\n\n"))
    others = [f"Warning: {each}" for each in summary["warnings"] if each not in summary["doubts"]]
    return "\n\n".join([*paragraphs, *others])


def _run(parameters: dict[str, Any], draft: Path, out: Path) -> nbformat.NotebookNode:
    """The notebook, executed into `draft`, but with `out` as its folder for whoever re-runs it."""
    notebook = load_notebook_node(str(sources.ROOT / "notebooks" / "your_data.ipynb"))
    notebook.cells = [cell for cell in notebook.cells if "book-only" not in cell.metadata.tags]
    notebook = parameterize_notebook(notebook, parameters | {"output_dir": str(draft.resolve())})
    head_start = _head_start(Options(**parameters))
    notebook.cells = head_start + notebook.cells
    kernel.wait(kernel.run(notebook, "The report", Path.cwd(), live=True))
    notebook.cells = notebook.cells[len(head_start) :]
    for cell in sources.code_cells(notebook):
        cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    return parameterize_notebook(notebook, parameters | {"output_dir": str(out)})


def _head_start(options: Options) -> list[nbformat.NotebookNode]:
    """A cell that lets the workers do their imports while the kernel does its own.

    That saves a small report about a second. A large file is studied by threads instead.
    """
    if not 1 < options.n_jobs <= 16 or Path(options.file).expanduser().stat().st_size > 10**7:
        return []
    source = f"""from joblib import Parallel, delayed
_tasks = [delayed(exec)("import skewbook.study", {{}})] * {options.n_jobs}
_importing = Parallel({options.n_jobs}, return_as="generator")(_tasks)"""
    return [nbformat.v4.new_code_cell(source)]


def _keep_other_entries(old: Path, new: Path, shelf: figures.Shelf) -> None:
    """What a chapter's run added to the folder keeps its entry in the manifest."""
    manifests = (figures.read_manifest(folder / shelf, shelf) for folder in (old, new))
    entries = {entry["id"]: entry for manifest in manifests for entry in manifest}
    figures.write_manifest(new / shelf, list(entries.values()), shelf)


def write_scores(folder: Path, file: Path, out: Path, id: str, form: dict[str, Any]) -> str:
    from skewbook.report import _scores_file  # A report needs scikit-learn only in its kernel.

    return _scores_file.write_scores(folder, file, out, id, form)
