"""Finding the table in a file: its header, its rows, and what surrounds them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.parquet

from skewbook._errors import UserError
from skewbook.tables import _header, _records
from skewbook.tables._records import Record
from skewbook.tables._text import tidy

MOST_ROWS, MOST_COLUMNS, MOST_CELLS, MOST_BYTES = 5_000_000, 1_000, 100_000_000, 2 * 10**9


@dataclass
class Grid:
    cells: pd.DataFrame  # indexed by line; text, except for Parquet's own numbers
    about: str
    separator: str = ""
    left_out: dict[str, list[int]] = field(default_factory=dict)  # lines, by reason


def load(
    path: Path, target: str, separator: str, encoding: str, sheet: str, header_row: int
) -> Grid:
    if not path.is_file():
        raise UserError(f"There is no file {path}. Check the path.")
    if (size := path.stat().st_size) > MOST_BYTES:
        raise UserError(f"{path} has {size / 1e9:.1f} GB, and the limit is 2. Use a sample of it.")
    with path.open("rb") as file:
        start = file.read(4)
        if start == b"PAR1":
            return _parquet(path)
        if start == b"\xd0\xcf\x11\xe0":
            raise UserError(f"{path} is an old or encrypted workbook. Save it as .xlsx or CSV.")
        if start == b"PK\x03\x04":
            (records, about), separator, lines = _records.from_excel(path, sheet), "", 0
        else:
            lines = sum(block.count(b"\n") for block in iter(lambda: file.read(2**24), b"")) - 1
            records, separator, about = _records.from_text(path, separator, encoding)

    filled = (record for record in records if any(map(str.strip, record[1])))
    sample = list(islice(filled, 200))
    if len(sample) < 2:
        raise UserError(f"{path} is empty, or has only a header. It needs one row for each case.")
    first, header = _header.find(sample, target, header_row)
    width = _width(sample[first:], header, ragged=not separator)
    _check_size(lines, max(width, len(header)))
    if width < 2:
        raise UserError(f"{path} seems to have one column. If it has more, pass --separator.")

    left_out: dict[str, list[int]] = defaultdict(list)
    if above := [line for line, _ in sample[: first - bool(header)]]:
        left_out["above the table"] = above
    body = _body(chain(sample[first:], filled), header, width, left_out, ragged=not separator)
    cells = _frame(body, width)
    cells.columns = _names((header + [""] * width)[:width])
    about += f", with the header on line {sample[first - 1][0]}" if header else ", with no header"
    return Grid(cells, about, separator, dict(left_out))


def _width(sample: list[Record], header: list[str], *, ragged: bool) -> int:
    """How many cells a case has. A sheet is `ragged`: it omits the empty cells that end a row."""
    widths = Counter(len(cells) for _, cells in sample)
    if ragged:
        return len(header) or max(widths, default=0)
    usual = widths.most_common(1)[0][0] if widths else 0
    return len(header) if 0 < len(header) <= usual + 1 else usual


def _body(
    records: Iterator[Record],
    header: list[str],
    width: int,
    left_out: dict[str, list[int]],
    *,
    ragged: bool,
) -> Iterator[Record]:
    """The cases, each with `width` cells. A short record may only be a comment or a footer."""
    short: list[Record] = []
    for line, cells in records:
        if cells == header:
            left_out["a repeat of the header"].append(line)
        elif len(cells) != width and cells[0].startswith("#") and not ragged:
            left_out["a comment"].append(line)
        elif len(cells) < width and not ragged and (not header or any(header[len(cells) :])):
            short.append((line, cells))
        elif short or any(map(str.strip, cells[width:])):
            line, cells = short[0] if short else (line, cells)
            break
        else:
            yield line, cells if len(cells) == width else (cells + [""] * width)[:width]
    else:
        if len(short) <= 10:
            if short:
                left_out["incomplete, at the end of the file"] = [line for line, _ in short]
            return
        line, cells = short[0]
    raise UserError(
        f"Line {line:,} has {len(cells)} cell(s) where the table has {width}. Mend that line "
        "(quote any text that holds the separator), or pass --separator or --header-row."
    )


def _frame(records: Iterator[Record], width: int) -> pd.DataFrame:
    """Gather records a block at a time, so that they are never all held as Python strings."""
    blocks, rows = [], 0
    while block := list(islice(records, max(100, 400_000 // width))):
        _check_size(rows := rows + len(block), width)
        lines, cells = zip(*block, strict=True)
        columns = {i: pd.array(c, dtype="str") for i, c in enumerate(zip(*cells, strict=True))}
        blocks.append(pd.DataFrame(columns, index=list(lines)))
    if not blocks:
        raise UserError("The file has a header but no cases. It needs one row for each case.")
    return pd.concat(blocks)


def _parquet(path: Path) -> Grid:
    try:
        file = pyarrow.parquet.ParquetFile(path)
        _check_size(file.metadata.num_rows, file.metadata.num_columns)
        cells = file.read().to_pandas(ignore_metadata=True)
    except (pyarrow.ArrowException, OSError) as error:
        raise UserError(f"{path} is a damaged Parquet file ({error}). Write it again.") from None
    cells.columns, cells.index = _names(list(cells.columns)), np.arange(1, len(cells) + 1)
    for name in cells:
        if cells[name].dtype.kind not in "iuf":
            cells[name] = cells[name].astype("str").fillna("")
    return Grid(cells, "Parquet")


def _names(header: list[str]) -> list[str]:
    names = [tidy(name) or f"column {i}" for i, name in enumerate(header, 1)]
    twice = {name for name, count in Counter(names).items() if count > 1}
    return [f"{name} (column {i})" if name in twice else name for i, name in enumerate(names, 1)]


def _check_size(rows: int, columns: int) -> None:
    for count, most, what in [
        (rows, MOST_ROWS, "rows"),
        (columns, MOST_COLUMNS, "columns"),
        (rows * columns, MOST_CELLS, "cells"),
    ]:
        if count > most:
            raise UserError(f"The file has more than {most:,} {what}, the limit. Use a part of it.")
