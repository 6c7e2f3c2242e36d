"""Right ascension and declination from a table, in degrees or sexagesimal."""

import re
import warnings

import numpy as np
from astropy import units
from astropy.coordinates import Angle
from astropy.utils.exceptions import AstropyWarning

from lensgrading.errors import InputError
from lensgrading.surveys.sky import Floats
from lensgrading.surveys.table import MISSING, Table

RA_NAMES = ("RAJ2000", "RIGHT_ASCENSION", "RA", "ALPHA_J2000", "RA_ICRS", "RA_deg", "RA_hms", "alpha")
DEC_NAMES = (
    "DECJ2000",
    "DEJ2000",
    "DECLINATION",
    "DEC",
    "DELTA_J2000",
    "DE_ICRS",
    "DEC_deg",
    "DE_deg",
    "DEC_dms",
    "DE",
    "delta",
)
DEGREES_PER = {
    r"rad(ian)?s?": 180 / np.pi,
    r"(h|hr|hour|hourangle)s?": 15,
    r"arcmin\w*": 1 / 60,
    r"arcsec\w*": 1 / 3600,
}
SEXAGESIMAL = re.compile(r"\d\s*[:hd°]|\d\s+\d")


def read_angles(table: Table, column: int, *, is_ra: bool, faults: list[InputError] | None = None) -> Floats:
    """NaN where a cell is empty. Sexagesimal right ascensions are hours unless they say d or °.

    Given a list of `faults`, a bad cell adds to it and reads as NaN.
    """

    def fault(error: InputError) -> float:
        if faults is None:
            raise error from None
        faults.append(error)
        return np.nan

    def parsed(row: int, cell: str) -> float:
        try:
            return _parse(table, row, cell, factor, is_ra)
        except InputError as error:
            return fault(error)

    factor = next(
        (size for unit, size in DEGREES_PER.items() if re.fullmatch(unit, table.unit(column).strip())), 1
    )
    cells = table.texts(column) if table.is_text(column) else []
    if cells and (faults is not None or any(SEXAGESIMAL.search(cell) for cell in cells)):
        degrees = np.array([parsed(row, cell) for row, cell in enumerate(cells)])
    else:
        degrees = table.numbers(column) * factor
    low, high = (-180, 360) if is_ra else (-90, 90)
    for row in np.flatnonzero((degrees < low) | (degrees > high)).tolist():
        degrees[row] = fault(
            table.error(row, f"{table.names[column]} is {degrees[row]:g}°, outside {low}° to {high}°")
        )
    return degrees % 360 if is_ra else degrees


def _parse(table: Table, row: int, cell: str, factor: float, is_ra: bool) -> float:
    if cell.casefold() in MISSING:
        return np.nan
    text = cell.replace(",", ".").replace("−", "-")
    try:
        if not SEXAGESIMAL.search(text):
            return float(text) * factor
        with warnings.catch_warnings():
            # Rounded positions can read 60 seconds.
            warnings.simplefilter("ignore", AstropyWarning)
            return float(Angle(text, unit=units.hourangle if is_ra else units.deg).deg)
    except ValueError:
        example = "09:20:35.8 (hours)" if is_ra else "+00:11:10.9"
        raise table.error(row, f"“{cell}” is not a position; write degrees or {example}") from None
