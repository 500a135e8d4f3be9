"""The folder that a report goes to: replacing our own files together, and no one else's."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from skewbook._errors import UserError
from skewbook._io import files, record

RESULTS = ("predictions.csv", "rule.py", "summary.json", record.NAME)


@contextmanager
def replacing(folder: Path, names: Sequence[str], source: Path) -> Iterator[Path]:
    """A draft in which to write `names`, a report on the file `source`."""
    require_ours(folder, names, source)
    with files.replacing(folder) as draft:
        yield draft
        for name in files.listing(draft) - set(names):
            (draft / name).unlink()
        record.add(folder, draft)
        require_ours(folder, names, source)  # A run is long enough for the folder to change.


def require_ours(folder: Path, names: Sequence[str], source: Path) -> None:
    """Refuse to go on if writing `names` would replace the input or a file that no report wrote."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Give a folder for the report.")
    ours = record.ours(folder, "results")
    for name in names:
        if (path := folder / name).exists() and source.exists() and path.samefile(source):
            raise UserError(f"The report would overwrite its input, {source}. Use another folder.")
        if os.path.lexists(path) and name not in ours:
            raise UserError(
                f"{path} is not part of an earlier report. Move it, or use another folder."
            )
