"""Giving a reader a copy of the notebooks."""

import shutil
from pathlib import Path

from skewbook._errors import UserError
from skewbook._io import files, sources


def copy_notebooks(folder: Path) -> int:
    """Copy the notebooks into `folder`, unless that would overwrite a reader's changes."""
    originals = sources.notebooks()
    for source in originals:
        if (copy := folder / source.name).exists() and copy.read_bytes() != source.read_bytes():
            raise UserError(
                f"{copy} differs from the book's notebook, so nothing was copied. "
                "Move it, or choose another folder."
            )
    with files.replacing(folder) as draft:
        for source in originals:
            shutil.copyfile(source, draft / source.name)
    return len(originals)
