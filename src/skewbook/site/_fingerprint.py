"""A digest of everything that can change a notebook's results.

That is its code cells, every file of the package that they can reach through imports, and the
version of everything installed. Its Markdown cells cannot.
"""

import ast
import hashlib
import json
import sys
from collections.abc import Iterator
from importlib.metadata import distributions
from pathlib import Path

import nbformat

from skewbook._io import sources

# Code that uses one of these can load a module without an import statement.
_LOADERS = {"import_module", "__import__", "runpy", "exec", "eval", "get_ipython"}


def fingerprint(path: Path) -> str:
    notebook = sources.read(path)
    # The code that runs a notebook also decides which of its outputs are kept.
    used = reachable([source for source, _ in code(notebook)]) | {sources.PACKAGE / "_io/kernel.py"}
    package = {
        file.relative_to(sources.PACKAGE).as_posix(): hashlib.sha256(file.read_bytes()).hexdigest()
        for file in used
    }
    installed = sorted({f"{each.name}=={each.version}" for each in distributions()})
    everything = json.dumps([code(notebook), package, installed, sys.version], sort_keys=True)
    return hashlib.sha256(everything.encode()).hexdigest()


def code(notebook: nbformat.NotebookNode) -> list[tuple[str, list[str]]]:
    """Each code cell's source and tags."""
    return [(cell.source, sources.tags(cell)) for cell in sources.code_cells(notebook)]


def reachable(cells: list[str]) -> set[Path]:
    """The package's files that `cells` can use. Where imports don't settle that, all of them."""
    everything = _package_files()
    found: set[Path] = set()
    waiting: list[str | bytes] = [*cells]
    while waiting:
        try:
            tree = ast.parse(waiting.pop())
        except SyntaxError:  # such as IPython's %run
            return everything
        if any(map(_hides_an_import, ast.walk(tree))):
            return everything
        new = {file for name in _imported(tree) for file in _files_of(name)} & everything - found
        waiting += [file.read_bytes() for file in new]
        found |= new
    return found | {file for file in everything if file.suffix != ".py" and _owner(file) in found}


def _package_files() -> set[Path]:
    return {
        path
        for path in sources.PACKAGE.rglob("*")
        if path.is_file()
        and not {"__pycache__", "_book"} & set(path.relative_to(sources.PACKAGE).parts)
    }


def _hides_an_import(node: ast.AST) -> bool:
    match node:
        case ast.Name(id=name) | ast.alias(name=name):
            return name in _LOADERS
        case ast.Attribute(attr=name):
            return name in ("import_module", "__import__")
        case ast.ImportFrom(level=level, module=module):
            return level > 0 or module in _LOADERS
    return False


def _imported(tree: ast.AST) -> Iterator[str]:
    """The dotted names in every import statement, also those inside functions."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def _files_of(name: str) -> Iterator[Path]:
    """The files that importing `name` would run, if they exist: its own, and its packages'."""
    top, *parts = name.split(".")
    for depth in range(len(parts) + 1 if top == "skewbook" else 0):
        path = sources.PACKAGE.joinpath(*parts[:depth])
        yield from (path / "__init__.py", path.with_suffix(".py"))


def _owner(data: Path) -> Path:
    """The `__init__.py` of the package that holds a template or another file that is not code."""
    return next(init for folder in data.parents if (init := folder / "__init__.py").exists())
