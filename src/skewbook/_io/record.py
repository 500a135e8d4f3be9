"""The record of which files in a folder are ours, and so may be replaced by a later run."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from skewbook._io import files

NAME = ".skewbook-files"
Kind = Literal["site", "preview", "results"]
_FORMAT = 1
# Version 0.1.0 kept the same list in other files.
_EARLIER = {"site": ".skewbook-site", "results": "summary.json"}


def ours(folder: Path, kind: Kind) -> set[str]:
    """The files in `folder` that we wrote as output of this `kind`, the record among them."""
    name = NAME if (folder / NAME).exists() else _EARLIER.get(kind, NAME)
    try:
        record = json.loads((folder / name).read_text(encoding="utf-8"))
        if record["format"] == _FORMAT and record.get("kind", kind) == kind:
            return {name, *record["files"]}
    except (OSError, ValueError, KeyError, TypeError):
        pass
    return set()


def write(folder: Path, kind: Kind, names: Iterable[str]) -> None:
    """Record `names`, and nothing else in `folder`, as ours."""
    record = {"format": _FORMAT, "kind": kind, "files": sorted(set(names) - {NAME})}
    (folder / NAME).write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")


def add(folder: Path, draft: Path) -> None:
    """Put in `draft` the record that `folder` needs once the draft's results have joined it."""
    earlier = ours(folder, "results")
    if earlier or not (folder / NAME).exists():  # A site keeps its own record.
        write(draft, "results", earlier | files.listing(draft))
