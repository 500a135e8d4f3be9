"""The `skewbook` command."""

import argparse
import errno
import io
import math
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from skewbook import __version__, site
from skewbook._errors import UserError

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
    print(f"Copied {site.copy_notebooks(options.folder)} notebooks to {options.folder}")


def _report(options: argparse.Namespace) -> None:
    from skewbook.report.command import write_report  # The other commands need no scikit-learn.

    parameters = {name: value for name, value in vars(options).items() if value is not None}
    del parameters["run"], parameters["out"]
    print(write_report(parameters, options.out))
    print(f"\nThe report is at {(options.out / 'report.html').resolve()}")


def _cost(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"a cost must be a positive number, such as 20; got {text!r}")


def _add_report_options(report: argparse.ArgumentParser) -> None:
    add = report.add_argument
    add("file", metavar="FILE", help="a CSV, TSV, Excel or Parquet file with one row per case")
    add(
        "--target",
        required=True,
        metavar="COLUMN",
        help="the label's column: a name, a position from 1, or -1 for the last",
    )
    add("--positive", metavar="LABEL", help="the label to flag (default: the rarer)")
    add("--cost-fn", required=True, type=_cost, metavar="X", help="the cost of a miss")
    add("--cost-fp", required=True, type=_cost, metavar="Y", help="the cost of a false alarm")
    add("--out", required=True, type=Path, metavar="DIR", help="the folder for the report")

    add = report.add_argument_group(
        "columns (repeat an option, or list several values)"
    ).add_argument
    several: dict[str, Any] = {"action": "extend", "nargs": "+", "metavar": "COLUMN"}
    add("--ignore", **several, help="leave these out")
    add("--keep", **several, help="use these although they look like identifiers")
    add("--categorical", **several, help="read these as categories, not as numbers")

    add = report.add_argument_group("folds").add_argument
    add("--group", metavar="COLUMN", help="keep rows that share this value in one fold")
    add("--time", metavar="COLUMN", help="always test on rows later than those trained on")
    add("--folds", type=int, metavar="K", help="default: 5")
    add("--seed", type=int, metavar="N", help="default: 0")
    add("--n-jobs", type=int, metavar="N", help="parallel workers (default: 2)")

    add = report.add_argument_group("the file's format (detected unless given)").add_argument
    add("--separator", metavar="CHARACTER", help="such as ';' or tab")
    add("--decimal", choices=[".", ","], metavar="MARK", help="'.' or ','")
    add("--encoding", metavar="NAME", help="such as utf-8 or cp1252")
    add("--header-row", type=int, metavar="LINE", help="the header's line, or 0 for none")
    add("--sheet", metavar="NAME", help="the Excel sheet")
    add("--date-order", choices=["dmy", "mdy", "ymd"], help="for dates such as 01/02/2024")
    add(
        "--missing",
        action="extend",
        nargs="+",
        metavar="VALUE",
        help="more values that mean 'missing'",
    )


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
    notebooks.set_defaults(run=_notebooks)

    report = commands.add_parser(
        "report", help="recommend a decision rule for your own file", allow_abbrev=False
    )
    _add_report_options(report)
    report.set_defaults(run=_report)
    return parser
