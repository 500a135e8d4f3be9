"""The Sphinx extension that puts freshly executed notebooks into the book.

Pages under book/ can quote the notebooks:

- ``[[name:.3f]]`` is a result that a notebook passed to `say`, in a Python format;
- ``[[picture id]]`` repeats a figure without its caption;
- ``[[gallery]]`` is every figure, and ``[[tables]]`` a list of the tables;
- ``[[claims]]`` and ``[[replications]]`` are the tables made from the .yml files of those names;
- ``[[version]]`` is the book's version, and ``[[pdf]]`` a link to the PDF if the site has one;
- ``[[wheel]]`` links to the package's wheel, and ``[[bibtex]]`` is the book's BibTeX entry;
- ``[[values study.MODELS]]`` lists a constant of the package, in reStructuredText.

A block under ``{only} not preview`` is left out of the preview.
"""

import copy
import os
import pkgutil
import re
import shutil
from itertools import chain
from pathlib import Path
from typing import Any

import nbformat
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.errors import ExtensionError

from skewbook import __version__, figures
from skewbook._io import record, sources, templates
from skewbook._io.files import listing
from skewbook._io.markdown import code_block
from skewbook.site import (
    _build,
    _claims,
    _notebooks,
    _pages,
    _plain,
    _print,
    _replications,
    _runs,
    _wheel,
)


class _Book:
    """The executed notebooks of one build, and the event handlers that use them."""

    def load(self, app: Sphinx) -> None:
        self.root, self.edition = Path(app.srcdir), _edition(app)
        self.foreign = _build.foreign(Path(app.outdir), "site")
        paths = sources.notebooks(self.root)
        # `skewbook build` has run the notebooks, and says where. Plain jupyter-book has not.
        self.cache = Path(os.environ.get("SKEWBOOK_RUNS") or _runs.cache_for(self.root))
        if "SKEWBOOK_RUNS" not in os.environ:
            _runs.run_stale(paths, self.cache)
        self.notebooks = {path.stem: _runs.with_outputs(path, self.cache) for path in paths}
        self.results = _runs.results(list(self.notebooks.values()))
        self.config = sources.config(self.root)
        self.shelves = {shelf: self._manifest(shelf) for shelf in figures.SHELVES}
        self.entries: dict[str, figures.Entry] = {}
        for entry in chain(*self.shelves.values()):
            if self.entries.setdefault(entry["id"], entry) is not entry:
                raise ExtensionError(f"Two figures or tables have the id {entry['id']}.")

    def _manifest(self, shelf: figures.Shelf) -> list[figures.Entry]:
        folders = (_runs.shelf(self.cache, name, shelf) for name in self.notebooks)
        return [entry for folder in folders for entry in figures.read_manifest(folder, shelf)]

    def rewrite(self, app: Sphinx, docname: str, source: list[str]) -> None:
        page = self.root / docname
        if page.parent.name == "notebooks":
            images = _pages.relative(_runs.shelf(self.cache, page.name), page)
            chapter = _pages.Chapter(self.entries, images, self.edition, self.config)
            source[0] = nbformat.writes(chapter.page(copy.deepcopy(self.notebooks[page.name])))
        else:
            source[0] = re.sub(
                r"\[\[([a-z][^\]]*)\]\]", lambda m: self._quote(m[1], page), source[0]
            )
        if docname == app.config.root_doc and self.edition == "print":
            source[0] = _print.front_matter(source[0])

    def finish(self, app: Sphinx, error: Exception | None) -> None:
        site = Path(app.outdir)
        if self.edition == "print":
            return
        if error is None:
            self._add_downloads(site)
        # Jupyter Book would add this redirect later, too late for the record of our files.
        redirect = templates.render("skewbook.site", "redirect.html", page=app.config.root_doc)
        (site / "index.html").write_text(redirect, encoding="utf-8")
        record.write(site, "site", listing(site) - self.foreign)

    def _add_downloads(self, site: Path) -> None:
        for shelf, entries in self.shelves.items():
            (site / shelf).mkdir(exist_ok=True)
            for entry in entries:
                folder = _runs.shelf(self.cache, entry["notebook"], shelf)
                for path in folder.glob(f"{entry['id']}.*"):
                    shutil.copy(path, site / shelf)
            if self.edition == "site":
                figures.write_manifest(site / shelf, entries, shelf, self.root)
        labels = _plain.Labels.of(self.root)
        for name, notebook in self.notebooks.items():
            content = _notebooks.for_reader(notebook, labels, self.config["html"]["baseurl"])
            (site / "_sources" / "notebooks" / f"{name}.ipynb").write_bytes(content)
        if self.edition == "site":
            _wheel.write(site)

    def _quote(self, request: str, page: Path) -> str:
        if request == "version":
            return __version__
        if request == "bibtex":
            return code_block(figures.book_bibtex(self.config), "bibtex")
        if request == "wheel":
            link = templates.render("skewbook.site", "wheel-link.html", name=_wheel.NAME)
            return link if self.edition == "site" else "its wheel from the book's website"
        if request.startswith("values "):
            values = pkgutil.resolve_name(f"skewbook.{request.split()[1]}")
            return ", ".join(f'``"{value}"``' for value in values)
        if request == "tables":
            return _pages.listing(self.shelves["tables"])
        if request == "pdf":
            name = os.environ.get("SKEWBOOK_PDF") if self.edition == "site" else None
            return templates.render("skewbook.site", "pdf-link.html", name=name) if name else ""
        if request == "gallery":
            titles = {name: sources.title(notebook) for name, notebook in self.notebooks.items()}
            return _pages.gallery(self.shelves["figures"], titles, self.edition)
        web = self.edition != "print"
        if request == "claims":
            return _claims.table(_claims.read(self.root), self.results, web=web)
        if request == "replications":
            return _replications.table(_replications.read(self.root), self.results, web=web)
        try:
            if request.startswith("picture "):
                entry = self.entries[request.split()[1]]
                images = _pages.relative(_runs.shelf(self.cache, entry["notebook"]), page)
                return _pages.picture(entry, images, self.edition, numbered=False)
            name, _, spec = request.partition(":")
            return format(self.results[name], spec).replace("-", "−")
        except KeyError as missing:
            raise ExtensionError(
                f"{page.name} quotes {missing}, which no notebook gives."
            ) from None


def _edition(app: Sphinx) -> _pages.Edition:
    if app.builder.format != "html":
        return "print"
    return "preview" if app.tags.has("preview") else "site"


def _configure(app: Sphinx, config: Config) -> None:
    config.release = __version__
    if (theme := config.html_theme_options).get("repository_url"):
        theme["use_repository_button"] = True
        theme["launch_buttons"] |= {
            "binderhub_url": "https://mybinder.org",
            "colab_url": "https://colab.research.google.com",
        }
    if os.environ.get("SKEWBOOK_PREVIEW"):
        app.tags.add("preview")
        config.html_theme_options["announcement"] = templates.render(
            "skewbook.site", "preview.html"
        )


def _drop_thebe(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """Jupyter Book always loads the script for live kernels, which names a CDN. We have none."""
    scripts = context.get("script_files", [])
    scripts[:] = [s for s in scripts if "thebe" not in f"{s.filename}{s.attributes}".lower()]


def setup(app: Sphinx) -> dict[str, Any]:
    book = _Book()
    app.connect("config-inited", _configure)
    app.connect("builder-inited", book.load)
    app.connect("env-get-outdated", lambda app, env, *_: list(env.found_docs))
    app.connect("source-read", book.rewrite)
    app.connect("doctree-resolved", _print.lay_out)
    app.connect("html-page-context", _drop_thebe, priority=900)
    app.connect("build-finished", book.finish, priority=900)
    return {"version": __version__, "parallel_read_safe": True}
