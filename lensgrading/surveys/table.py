"""A table in any format, with columns found by name in any spelling and errors that name rows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from astropy import table as astropy_table
from numpy.typing import NDArray

from lensgrading.errors import InputError
from lensgrading.surveys.delimited import read_delimited
from lensgrading.surveys.fitsfile import read_units, reading
from lensgrading.surveys.recognition import FITS_SUFFIX
from lensgrading.surveys.sky import Floats

MAX_ROWS = 20_000_000
ASTROPY_FORMATS = {".ecsv": "ascii.ecsv", ".vot": "votable", ".votable": "votable", ".xml": "votable"}
MISSING = {"", "-", "--", "?", "na", "n/a", "#n/a", "nan", "null", "none"}
CONTROL_CHARACTER = re.compile(r"[\x00-\x1f]")
IN_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
SPACED_THOUSANDS = re.compile(r"(?<=\d)\s(?=\d{3}\b)")
UNIT_IN_NAME = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]\s*$")

Required = Mapping[str, Sequence[str]]  # what is needed: the names it may have


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]+", "", UNIT_IN_NAME.sub("", name)).casefold()


@dataclass
class Table:
    path: Path
    names: list[str]
    columns: Sequence[Any]  # arrays, perhaps masked or with a unit
    header: Mapping[str, Any] = field(default_factory=dict)
    lines: Sequence[int] = ()
    separator: str = ""

    def __len__(self) -> int:
        return len(self.columns[0])

    def find(self, aliases: Sequence[str]) -> int | None:
        """The column with the first of these names that the table has."""
        for alias in aliases:
            matches = [i for i, name in enumerate(self.names) if plain_name(name) == plain_name(alias)]
            # VizieR adds _RAJ2000 beside RAJ2000.
            matches = [i for i in matches if not self.names[i].startswith("_")] or matches
            if len(matches) > 1:
                clash = " and ".join(f"“{self.names[i]}”" for i in matches)
                raise InputError(f"{self.path}: the columns {clash} have the same name; remove one")
            if matches:
                return matches[0]
        return None

    def unit(self, column: int) -> str:
        in_name = UNIT_IN_NAME.search(self.names[column])
        return str(getattr(self.columns[column], "unit", None) or (in_name[1] if in_name else "")).casefold()

    def is_text(self, column: int) -> bool:
        return self.columns[column].dtype.kind in "OSUT"

    def error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.path}, {self.place(row)}: {message}")

    def place(self, row: int) -> str:
        return f"line {self.lines[row]}" if self.lines else f"row {row + 1}"

    def texts(self, column: int) -> list[str]:
        values = self._values(column)
        if values.dtype.kind == "f" and np.ma.any(abs(values) > 2 ** np.finfo(values.dtype).nmant):
            raise InputError(
                f"{self.path}: {self.names[column]} has lost digits as floats; store it as text or integers"
            )
        return [_text(value) for value in values.tolist()]

    def texts_if_any(self, aliases: Sequence[str]) -> list[str]:
        return [""] * len(self) if (column := self.find(aliases)) is None else self.texts(column)

    def numbers(self, column: int) -> Floats:
        """NaN where a value is missing."""
        if self.is_text(column):
            numbers = self._parsed(column)
            return np.where(numbers == float(2**63), np.nan, numbers)
        values = self._values(column)
        if values.dtype.kind == "i" and values.dtype.itemsize > 1:
            # Euclid's null is the largest integer, whether or not the header says so.
            values = np.ma.masked_equal(values, np.iinfo(values.dtype).max)
        return np.ma.filled(values.astype(np.float64), np.nan)

    def _values(self, column: int) -> np.ma.MaskedArray[Any, Any]:
        values = self.columns[column]
        if values.ndim != 1:
            raise InputError(f"{self.path}: {self.names[column]} holds several values in each row")
        return np.ma.array(np.asarray(values), mask=np.ma.getmask(values))

    def _parsed(self, column: int) -> Floats:
        cells = [SPACED_THOUSANDS.sub("", cell.replace("−", "-")) for cell in self.texts(column)]
        self._refuse_ambiguous_marks(column, cells)
        numbers = np.full(len(cells), np.nan)
        for row, cell in enumerate(cells):
            try:
                numbers[row] = float(cell.replace(",", "."))
            except ValueError:
                truth = {"true": 1, "false": 0}.get(cell.casefold())
                if truth is None and cell.casefold() not in MISSING:
                    raise self.error(row, f"{self.names[column]} is “{cell}”, not a number") from None
                numbers[row] = np.nan if truth is None else truth
        return numbers

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """Those that the first rows prove, by a number that cannot be in thousands."""
        cells = (str(cell) for column in self.columns if column.dtype == object for cell in column[:500])
        numbers = (
            re.fullmatch(r"[-+]?\d*([.,])\d+", cell) for cell in cells if not IN_THOUSANDS.fullmatch(cell)
        )
        return {number[1] for number in numbers if number} or {"," if self.separator == ";" else "."}

    def _refuse_ambiguous_marks(self, column: int, cells: list[str]) -> None:
        """1,250 is refused where the other numbers have decimal points, and 1.250 the other way."""
        for mark in {".", ","} - self._decimal_marks:
            marked = [row for row, cell in enumerate(cells) if mark in cell]
            # Angles and magnitudes never reach a thousand.
            small = re.search(r"(?i)^(ra|de|alpha|right|mag)", self.names[column])
            if marked and not small and all(IN_THOUSANDS.fullmatch(cells[row]) for row in marked):
                doubt = f"“{mark}” may mark decimals or thousands; save it without thousands separators"
                raise self.error(marked[0], f"in {self.names[column]} “{cells[marked[0]]}” the {doubt}")


def _text(value: object) -> str:
    if isinstance(value, float):
        return "" if np.isnan(value) else str(int(value) if value.is_integer() else value)
    text = value.decode(errors="replace") if isinstance(value, bytes) else "" if value is None else str(value)
    return text.replace("\xa0", " ").strip()


def read_table(path: Path, required: Required) -> Table:
    def has_required(names: Sequence[str]) -> bool:
        plain = {plain_name(name) for name in names}
        return all(plain & {plain_name(alias) for alias in aliases} for aliases in required.values())

    suffix = path.suffix.lower()
    with reading(path, "a table"):
        if not path.stat().st_size:
            raise InputError(f"{path}: the file is empty")
        with path.open("rb") as file:
            is_fits = file.read(9) == b"SIMPLE  =" or FITS_SUFFIX.search(path.name)
        if is_fits:
            table = _read_fits(path)
        elif suffix == ".parquet":
            table = _read_parquet(path)
        elif suffix in ASTROPY_FORMATS:
            options = {"use_names_over_ids": True} if ASTROPY_FORMATS[suffix] == "votable" else {}
            read = astropy_table.Table.read(path, format=ASTROPY_FORMATS[suffix], **options)
            table = Table(path, read.colnames, list(read.itercols()), read.meta)
        else:
            header, rows, separator = read_delimited(path, has_required) or ([], [], "")
            cells: NDArray[np.object_] = np.array([row for _, row in rows], object).reshape(
                len(rows), len(header)
            )
            table = Table(path, header, list(cells.T), lines=[line for line, _ in rows], separator=separator)
    if not has_required(table.names):
        wanted = ", ".join(required)
        found = f"; it has {', '.join(table.names[:12])}" if table.names else ""
        raise InputError(f"{path}: no header row with the columns {wanted}{found}")
    return table


def _read_fits(path: Path) -> Table:
    units = read_units(path)
    tables = [unit for unit in units if unit.is_table]
    if not tables:
        raise InputError(f"{path}: the file holds no table")
    # An LDAC file keeps its sources among tables of other things.
    unit = next((u for u in tables if str(u.header.get("EXTNAME")).endswith("OBJECTS")), tables[0])
    _check_rows(path, unit.shape[0])
    read = astropy_table.Table.read(
        path, format="fits", hdu=unit.index, memmap=True, unit_parse_strict="silent"
    )
    return Table(path, read.colnames, list(read.itercols()), units[0].header + unit.header)


def _read_parquet(path: Path) -> Table:
    from pyarrow import parquet

    _check_rows(path, parquet.read_metadata(path).num_rows)
    read = parquet.read_table(path)
    # Integers with nulls would turn into floats, and ids lose digits.
    columns = [(column.cast("string") if column.null_count else column).to_numpy() for column in read.columns]
    return Table(path, read.column_names, columns)


def _check_rows(path: Path, rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{path}: {rows:,} rows are past the limit of {MAX_ROWS:,}; split it by tile")
