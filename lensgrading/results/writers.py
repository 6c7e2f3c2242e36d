"""Writing a table in the format that its file's suffix names."""

import csv
import re
import secrets
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from lensgrading.errors import InputError
from lensgrading.results.columns import Cell, Column

if TYPE_CHECKING:
    from astropy.table import Table

FORMATS = {"csv": "CSV", "ecsv": "ECSV", "fits": "FITS", "vot": "VOTable", "parquet": "Parquet"}
FORMULA = re.compile(r"'*(?!-\d+(\.\d+)?\Z)[-=+@\t\r]")

Rows = Iterable[Mapping[str, Cell]]


def guarded(text: str) -> str:
    """Text that a spreadsheet would run gains a leading apostrophe. Negative ids stay bare."""
    return f"'{text}" if FORMULA.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


def check_output(path: Path) -> None:
    if _format_of(path) not in FORMATS:
        raise InputError(f"{path}: the name must end in one of .{', .'.join(FORMATS)}")
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(
            f"{path}: {'a folder, not a file' if path.is_dir() else 'its folder does not exist'}"
        )


def write_table(path: Path, columns: Sequence[Column], rows: Rows) -> None:
    """An earlier file of that name stays whole if the writing fails."""
    check_output(path)
    unfinished = path.with_name(f".{secrets.token_hex(4)}{path.suffix}")
    try:
        _write(unfinished, _format_of(path), columns, rows)
        unfinished.replace(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    finally:
        unfinished.unlink(missing_ok=True)


def _format_of(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")


def _write(path: Path, suffix: str, columns: Sequence[Column], rows: Rows) -> None:
    if suffix == "csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(names := [column.name for column in columns])
            writer.writerows(
                [guarded(cell) if isinstance(cell := row.get(name), str) else cell for name in names]
                for row in rows
            )
    elif suffix == "parquet":
        _write_parquet(path, _astropy_table(columns, rows, ascii_only=False))
    else:
        astropy_format = {"ecsv": "ascii.ecsv", "vot": "votable"}.get(suffix, suffix)
        _astropy_table(columns, rows, ascii_only=suffix == "fits").write(path, format=astropy_format)


def _write_parquet(path: Path, table: "Table") -> None:
    """With astropy's metadata, for units, but true nulls: other readers would take its masks for zeros."""
    import pyarrow
    from pyarrow import parquet

    table.filled()[:0].write(path, format="parquet")
    columns = {column.name: pyarrow.array(column.data.data, mask=column.mask) for column in table.itercols()}
    parquet.write_table(pyarrow.table(columns, metadata=parquet.read_schema(path).metadata), path)


def _astropy_table(columns: Sequence[Column], rows: Rows, *, ascii_only: bool) -> "Table":
    import numpy as np
    from astropy import table

    records = [[row.get(column.name) for column in columns] for row in rows]
    result = table.Table()
    for index, column in enumerate(columns):
        cells = [record[index] for record in records]
        values = [column.kind() if cell is None else cell for cell in cells]
        if ascii_only and column.kind is str:
            values = [str(value).encode("ascii", "backslashreplace").decode() for value in values]
        result[column.name] = table.MaskedColumn(
            np.array(values, column.kind),
            mask=[cell is None for cell in cells],
            unit=column.unit,
            description=column.description,
            meta={"ucd": column.ucd},
        )
    return result
