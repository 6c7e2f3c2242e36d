"""Sources with their ids, positions and the quantities that selections cut on."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lensgrading.errors import InputError
from lensgrading.surveys.names import j_name
from lensgrading.surveys.positions import DEC_NAMES, RA_NAMES, read_angles
from lensgrading.surveys.sky import Floats, separation, unit_vectors
from lensgrading.surveys.table import CONTROL_CHARACTER, Table, read_table
from simulation.survey import MICROJANSKY_ZERO_POINT, Survey

MAX_ID_LENGTH = 200
SAME_OBJECT = 3.0  # arcsec within which one id can mean one object
COMMON_COLUMNS = {
    "id": ("OBJECT_ID", "ID", "source_id", "objid", "name", "object", "target", "SeqNr", "NUMBER"),
    "ra": RA_NAMES,
    "dec": DEC_NAMES,
    "redshift": ("redshift", "z_phot"),
}
POSITION_ID = re.compile(r"J\d{6}\.\d{3}[-+]\d{6}\.\d{2}")
PHOTOMETRY = re.compile(r"(^|_)(mag|colou?r)|mag($|_)|^(gaap_.|g_r|r_i)$", re.IGNORECASE)


@dataclass
class Catalogue:
    ids: list[str]
    ra: Floats
    dec: Floats
    quantities: dict[str, Floats]  # NaN where missing; absent if the data cannot give it
    offsets: dict[str, Floats] = field(default_factory=dict)  # of each band's zero point, by row
    table: Table | None = None

    def zero_point_offsets(self, rows: NDArray[np.bool_] | slice = slice(None)) -> dict[str, float]:
        known = {band: values[rows][np.isfinite(values[rows])] for band, values in self.offsets.items()}
        return {band: float(np.median(values)) for band, values in known.items() if len(values)}

    @cached_property
    def photometry(self) -> dict[str, Floats]:
        """Magnitudes in the other bands, and colours, under the names that people know."""
        return {
            name.removeprefix("magnitude_").replace("_", " − "): values
            for name, values in self.quantities.items()
            if name.startswith("magnitude_") or name in ("g_r", "r_i")
        }

    def values(self, name: str) -> Floats:
        """A column of the file or, failing that, a derived quantity."""
        if self.table is not None and (column := self.table.find([name])) is not None:
            return _measurements(self.table, column, name)
        if name.casefold() in self.quantities:
            return self.quantities[name.casefold()]
        where = "Detected sources have no" if self.table is None else f"{self.table.path}: no"
        raise InputError(
            f"{where} column {name} to cut on; derived ones are {', '.join(self.quantities) or 'none'}"
        )


def read_catalogue(path: Path, survey: Survey) -> Catalogue:
    aliases = {name: _aliases(survey, name) for name in ("ra", "dec")}
    table = read_table(path, aliases)
    ra_column, dec_column = (table.find(names) or 0 for names in aliases.values())
    ra, dec = read_angles(table, ra_column, is_ra=True), read_angles(table, dec_column, is_ra=False)
    offsets = _offsets(table, survey)
    return Catalogue(_ids(table, survey, ra, dec), ra, dec, derive_quantities(table, survey), offsets, table)


def position_id(ra: float, dec: float) -> str:
    return j_name(ra, dec, decimals=2)


def _offsets(table: Table, survey: Survey) -> dict[str, Floats]:
    """What to add to each band's magnitudes: KiDS gives it in the header (DMAG) or in a column."""
    offsets = {}
    for band in survey.bands:
        key = survey.header.zero_point_offset.format(band=band.upper())
        if isinstance(stated := table.header.get(key) if key else None, int | float):
            offsets[band] = np.full(len(table), float(stated))
        elif (column := table.find(survey.columns.get(f"offset_{band}", ()))) is not None:
            offsets[band] = table.numbers(column)
    return {band: np.where(abs(values) < 10, values, np.nan) for band, values in offsets.items()}


def derive_quantities(table: Table, survey: Survey) -> dict[str, Floats]:
    """Magnitudes and colours come out calibrated and dereddened, and sizes in arcseconds."""
    found: dict[str, Floats] = {}
    for name in sorted({*survey.columns, "redshift"} - {"id", "ra", "dec"}):
        if (column := table.find(_aliases(survey, name))) is not None:
            scales = {key.casefold(): scale for key, scale in survey.column_scales.items()}
            found[name] = _measurements(table, column, name) * scales.get(table.names[column].casefold(), 1)
    for flux in [name for name in found if name.startswith("flux")]:
        with np.errstate(divide="ignore", invalid="ignore"):
            magnitude = MICROJANSKY_ZERO_POINT - 2.5 * np.log10(found[flux])
        found.setdefault(
            flux.replace("flux", "magnitude"), np.where(np.isfinite(magnitude), magnitude, np.nan)
        )

    offsets = _offsets(table, survey)
    total = {band: f"magnitude_{band}" for band in survey.bands} | {survey.detection_band: "magnitude"}
    for band, name in total.items():
        if name in found:
            found[name] = (
                found[name] + np.nan_to_num(offsets.get(band, 0)) - found.get(f"extinction_{band}", 0)
            )
    for blue, red in ("gr", "ri"):
        for first, second in ((total.get(blue), total.get(red)), (f"gaap_{blue}", f"gaap_{red}")):
            if first in found and second in found:
                found.setdefault(f"{blue}_{red}", found[first] - found[second])
    return found


def _aliases(survey: Survey, name: str) -> tuple[str, ...]:
    return survey.columns.get(name, ()) + COMMON_COLUMNS.get(name, ())


def _measurements(table: Table, column: int, name: str) -> Floats:
    values = table.numbers(column)
    if PHOTOMETRY.search(name):
        # 99 is undetected and -99 unobserved; a colour made from either is as far out.
        values[abs(values) > 50] = np.nan
    return values


def _ids(table: Table, survey: Survey, ra: Floats, dec: Floats) -> list[str]:
    ids = table.texts_if_any(_aliases(survey, "id"))
    first_rows: dict[str, int] = {}
    for row, text in enumerate(ids):
        if not text:
            if np.isnan(ra[row] + dec[row]):
                raise table.error(row, "neither an id nor a position")
            ids[row] = text = position_id(ra[row], dec[row])
        if len(text) > MAX_ID_LENGTH or CONTROL_CHARACTER.search(text):
            raise table.error(row, f"an id must be one line of at most {MAX_ID_LENGTH} characters")
        if re.fullmatch(r"-?\d[.,]\d+[eE]\+\d+", text):
            raise table.error(row, f"a spreadsheet has rounded the id to {text}; keep that column as text")
        first = first_rows.setdefault(text, row)
        if first != row and separation(*unit_vectors(ra[[first, row]], dec[[first, row]])) > SAME_OBJECT:
            raise table.error(row, f"the id {text} is also on {table.place(first)}, at another position")
    return ids
