"""Writing a figure as PDF, SVG, PNG and CSV, and entering files in their manifest."""

from __future__ import annotations

import hashlib
import io
import re
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from skewbook import __version__
from skewbook._io import files, record
from skewbook.figures._manifest import (
    Entry,
    Provenance,
    Shelf,
    read_manifest,
    versions,
    write_manifest,
)

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

# Dates and program names would make two runs differ.
_UNDATED: dict[str, dict[str, None]] = {
    "pdf": dict.fromkeys(["CreationDate", "Creator", "Producer"]),
    "svg": dict.fromkeys(["Date", "Creator"]),
    "png": dict.fromkeys(["Software"]),
}


def save(
    figure: Figure,
    id: str,
    caption: str,
    alt: str,
    numbers: pd.DataFrame,
    output_dir: Path,
    provenance: Provenance,
) -> Path:
    """Write the figure's four files and its manifest entry. Returns the path of the PNG."""
    if not alt.strip():
        raise ValueError(f"Figure {id} needs alt text.")
    described = entry(id, caption, provenance) | {
        "alt": " ".join(alt.split()),
        "inches": figure.get_size_inches().tolist(),
    }
    if provenance.variant and not provenance.private:
        _stamp(figure, f"Re-run {provenance.variant}: not the book's figure")
    publish(described, _contents(figure, numbers), output_dir, "figures")
    return output_dir / "figures" / f"{id}.png"


def entry(id: str, caption: str, provenance: Provenance) -> Entry:
    """The fields that figures and tables share."""
    if not re.fullmatch(r"[a-z]+(-[a-z]+)*", id):
        raise ValueError(f"An id is lower-case words joined by hyphens; got {id!r}.")
    if not caption.strip():
        raise ValueError(f"{id} needs a caption.")
    return {
        "id": id,
        "caption": " ".join(caption.split()),
        "notebook": provenance.notebook,
        "parameters": provenance.parameters,
        "variant": provenance.variant,
        "private": provenance.private,
        "command": provenance.command,
        "book_version": __version__,
        "versions": versions(),
    }


def _contents(figure: Figure, numbers: pd.DataFrame) -> dict[str, bytes]:
    contents = {
        "csv": numbers.to_csv(index=False, float_format="%.8g", lineterminator="\n").encode()
    }
    for suffix in ("png", "svg", "pdf"):
        buffer = io.BytesIO()
        figure.savefig(buffer, format=suffix, dpi=300, metadata=_UNDATED[suffix])
        figure.set_layout_engine("none")  # The three formats share the first one's layout.
        contents[suffix] = buffer.getvalue()
    return contents


def publish(entry: Entry, contents: dict[str, bytes], output_dir: Path, shelf: Shelf) -> None:
    """Write `contents`, by suffix, to the folder `shelf`, and add `entry` to its manifest."""
    digests = {suffix: hashlib.sha256(data).hexdigest() for suffix, data in contents.items()}
    (folder := output_dir / shelf).mkdir(exist_ok=True)
    # Notebooks that run at once may share a folder.
    with FileLock(folder / ".lock"), files.replacing(output_dir) as draft:
        (draft / shelf).mkdir()
        for suffix, data in contents.items():
            (draft / shelf / f"{entry['id']}.{suffix}").write_bytes(data)
        entries = {old["id"]: old for old in read_manifest(folder, shelf)}
        entries[entry["id"]] = entry | {"sha256": digests}
        write_manifest(draft / shelf, list(entries.values()), shelf)
        record.add(output_dir, draft)


def _stamp(figure: Figure, words: str) -> None:
    """Write `words` on a strip of their own above the panels."""
    figure.suptitle(words, x=0.995, ha="right", size=7, color="#555555")
