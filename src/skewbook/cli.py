"""The `skewbook` command."""

import argparse
import errno
import io
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from skewbook import __version__, site
from skewbook._errors import UserError
from skewbook.report import Options

_DISK_FULL = "The disk is full. Free some space, and run again; earlier results are untouched."


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    options = _parser().parse_args(arguments)
    _stop_tidily_on_signals()
    if isinstance(sys.stdout, io.TextIOWrapper):  # A terminal may lack a label's letters.
        sys.stdout.reconfigure(errors="replace")
    try:
        options.run(options)
    except (UserError, OSError) as error:
        is_full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        print(f"skewbook: {_DISK_FULL if is_full else error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("skewbook: interrupted; earlier results are untouched.", file=sys.stderr)
        return 130
    return 0


def _stop_tidily_on_signals() -> None:
    """Treat a request to end, or a closed terminal, as Ctrl-C, unless `nohup` ignores it."""
    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)


def _build(options: argparse.Namespace) -> None:
    folder = site.build(options.out, pdf=options.pdf)
    print(f"The site is at {folder / 'index.html'}")
    if options.pdf:
        print(f"The PDF is at {folder / site.PDF_NAME}")


def _preview(options: argparse.Namespace) -> None:
    print(f"The preview is at {site.preview(options.out) / 'index.html'}")


def _notebooks(options: argparse.Namespace) -> None:
    count = site.copy_notebooks(options.folder, solutions=not options.no_solutions)
    print(f"Copied {count} notebooks to {options.folder}")


def _report(options: argparse.Namespace) -> None:
    from skewbook.report.command import write_report  # The other commands start faster.

    print(write_report(_given(options, "out"), options.out))
    print(f"\nThe report is at {(options.out / 'report.html').resolve()}")


def _score(options: argparse.Namespace) -> None:
    from skewbook.report.command import write_scores

    form = _given(options, "folder", "file", "out", "id")
    print(write_scores(options.folder, options.file, options.out, options.id, form))


def _given(options: argparse.Namespace, *apart_from: str) -> dict[str, Any]:
    given = {name: value for name, value in vars(options).items() if value is not None}
    return {name: value for name, value in given.items() if name not in ("run", *apart_from)}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="skewbook", description="Build and re-run The Cost of Imbalance.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=f"skewbook {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    build = commands.add_parser(
        "build", help="run the notebooks and build the site", allow_abbrev=False
    )
    build.add_argument(
        "--out", type=Path, default=Path("_build/html"), metavar="DIR", help="default: _build/html"
    )
    build.add_argument(
        "--pdf", action="store_true", help="also set the book as one PDF (needs TeX)"
    )
    build.set_defaults(run=_build)

    preview = commands.add_parser(
        "preview", help="build a site from the stored outputs, in seconds", allow_abbrev=False
    )
    preview.add_argument(
        "--out", type=Path, default="_build/preview", metavar="DIR", help="default: _build/preview"
    )
    preview.set_defaults(run=_preview)

    notebooks = commands.add_parser("notebooks", help="copy the notebooks to a folder")
    notebooks.add_argument("folder", type=Path, metavar="DIR")
    notebooks.add_argument(
        "--no-solutions", action="store_true", help="leave an empty cell for each exercise's answer"
    )
    notebooks.set_defaults(run=_notebooks)

    report = commands.add_parser(
        "report", help="recommend a decision rule for your own file", allow_abbrev=False
    )
    add = report.add_argument
    add("file", metavar="FILE", help="a CSV, workbook, Parquet or JSON lines file, one case a row")
    add("--out", required=True, type=Path, metavar="DIR", help="the folder for the report")
    Options._add_to(report)
    report.set_defaults(run=_report)

    score = commands.add_parser(
        "score", help="apply a report's rule to new cases", allow_abbrev=False
    )
    add = score.add_argument
    add("folder", type=Path, metavar="REPORT_DIR", help="the folder that a report wrote")
    add("file", type=Path, metavar="FILE", help="the new cases, which need no labels")
    add("--out", required=True, type=Path, metavar="FILE.csv", help="or an .xlsx workbook")
    add("--id", default="", metavar="COLUMN", help="a column to copy beside each decision")
    Options._add_to(score, format_only=True)
    score.set_defaults(run=_score)
    return parser
