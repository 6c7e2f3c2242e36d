"""Text tables as people save them: any separator, with titles and blank rows around the data."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import charset_normalizer

from lensgrading.errors import InputError

MAX_BYTES = 2**29
ROWS_ABOVE_HEADER = 1_000
ANGLE_UNIT = re.compile(r"[\[(]?(deg|degrees?|rad|radians?|hours?|[hd]+:?m+:?s+)[\])]?", re.IGNORECASE)
SEPARATORS = ",;\t| "

Row = tuple[int, list[str]]  # the line number and the cells


def read_delimited(
    path: Path, is_header: Callable[[list[str]], bool]
) -> tuple[list[str], list[Row], str] | None:
    """The first row that passes for the header, the rows below it, and their separator."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(
            f"{path}: past the limit of {MAX_BYTES >> 20} MB for a text table; use FITS or Parquet"
        )
    decoded = charset_normalizer.from_bytes(
        path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1, enable_fallback=False
    ).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise InputError(f"{path}: not a text table; save it as CSV")
    for separator in SEPARATORS:
        rows = _rows(text, separator)
        for _, cells in islice(rows, ROWS_ABOVE_HEADER):
            header = [cells[0].lstrip("# "), *cells[1:]] if cells[0] != "#" or separator != " " else cells[1:]
            if is_header(header):
                data = (row for row in rows if not _is_comment(row[1], len(header)) and row[1] != cells)
                return *_with_units(header, [_fitted(row, len(header), path) for row in data]), separator
    return None


def _with_units(header: list[str], rows: list[Row]) -> tuple[list[str], list[Row]]:
    """A row of units under the header, as VizieR writes, joins the names."""
    if not rows or sum(bool(ANGLE_UNIT.fullmatch(cell)) for cell in rows[0][1]) < 2:
        return header, rows
    return [
        f"{name} [{unit.strip('[]()')}]" if unit else name
        for name, unit in zip(header, rows[0][1], strict=True)
    ], rows[1:]


def _rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    for row in reader:
        if any(cells := [cell.strip() for cell in row]):
            yield reader.line_num, cells


def _is_comment(cells: list[str], width: int) -> bool:
    # A full row that starts with # holds an id such as #12.
    ruled = all(re.fullmatch(r"[-=:+]*|```\w*", cell) for cell in cells)
    return ruled or (cells[0].startswith("#") and (cells[0][1:2] in " #" or len(cells) != width))


def _fitted(row: Row, width: int, path: Path) -> Row:
    line, cells = row
    if any(cells[width:]):
        raise InputError(
            f"{path}, line {line}: more cells than the header's {width}; "
            "quote values that hold the separator, such as decimal commas"
        )
    return line, cells[:width] + [""] * (width - len(cells))
