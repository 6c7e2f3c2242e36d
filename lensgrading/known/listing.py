"""Reading a list of known lenses. Such lists are compiled from many hands, so a bad row costs only itself."""

from pathlib import Path

import numpy as np
from django.db import transaction

from lensgrading.bulk import insert_rows
from lensgrading.campaigns.models import Campaign
from lensgrading.errors import InputError
from lensgrading.jobs.dispatch import enqueue, wake_workers
from lensgrading.jobs.models import Kind
from lensgrading.known.models import KnownLens
from lensgrading.surveys.names import j_name
from lensgrading.surveys.positions import DEC_NAMES, RA_NAMES, read_angles
from lensgrading.surveys.table import CONTROL_CHARACTER, MISSING, read_table

NAMES, REFERENCES = (
    ("name", "lens", "system", "id", "object"),
    ("ref", "reference", "references", "bibcode", "paper"),
)
REMARKS = ("type", "grading", "grade", "zlens", "zsource")
MAX_ROWS, MAX_TEXT = 1_000_000, 1_000


def import_known_lenses(path: Path, campaign: Campaign) -> str:
    """It takes the place of an earlier list of the same file name."""
    table, faults = read_table(path, {"ra": RA_NAMES, "dec": DEC_NAMES}), list[InputError]()
    if len(table) > MAX_ROWS:
        raise InputError(f"{path}: {len(table):,} rows are past the limit of {MAX_ROWS:,}")
    ra, dec = (
        read_angles(table, table.find(names) or 0, is_ra=names is RA_NAMES, faults=faults)
        for names in (RA_NAMES, DEC_NAMES)
    )
    if not (placed := np.flatnonzero(np.isfinite(ra + dec)).tolist()):
        raise faults[0] if faults else InputError(f"{path}: no row has a position")

    def texts(aliases: tuple[str, ...]) -> list[str]:
        return list(map(_tidied, table.texts_if_any(aliases)))

    names, references, remarks = texts(NAMES), texts(REFERENCES), {name: texts((name,)) for name in REMARKS}

    def record(row: int) -> tuple[object, ...]:
        position = float(ra[row]), float(dec[row])
        said = ", ".join(f"{name}: {cells[row]}" for name, cells in remarks.items() if cells[row])
        return (
            campaign.pk,
            path.name,
            names[row] or j_name(*position),
            *position,
            references[row],
            said,
            False,
            "",
        )

    fields = "campaign", "listed_in", "name", "ra", "dec", "reference", "remarks", "in_area", "removed_by"
    with transaction.atomic():
        campaign.locked().known_lenses.filter(listed_in=path.name).delete()
        insert_rows(KnownLens, fields, map(record, placed))
        wake_workers([enqueue(campaign, Kind.KNOWN_LENSES, "Matching known lenses", {})])
    left_out = (
        f" {len(table) - len(placed):,} rows have no usable position." if len(placed) < len(table) else ""
    )
    return f"{len(placed):,} known lenses read.{left_out}" + (f" The first: {faults[0]}" if faults else "")


def _tidied(cell: str) -> str:
    """Merged lists join their sources' cells by bars, with repeats and blanks."""
    parts = (part.strip() for part in CONTROL_CHARACTER.sub(" ", cell[:MAX_TEXT]).split("|"))
    return " | ".join(dict.fromkeys(part for part in parts if part.casefold() not in MISSING))
