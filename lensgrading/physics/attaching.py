"""Redshifts, dispersions and stellar masses from a table. A file is taken whole or not at all."""

import re
from pathlib import Path

import numpy as np
from django.db import transaction

from lensgrading.campaigns.lookup import sources_named, sources_near
from lensgrading.campaigns.models import Campaign, Source
from lensgrading.errors import InputError
from lensgrading.physics.models import Measurements
from lensgrading.surveys.positions import DEC_NAMES, RA_NAMES, read_angles
from lensgrading.surveys.recognition import stem_of
from lensgrading.surveys.sky import Floats, separation, unit_vectors
from lensgrading.surveys.table import Table, read_table
from lensgrading.tables.delimited import unguarded

MATCH_RADIUS, SAME_ID = 1.5, 10.0  # arcsec
IDS = ("id", "object_id", "source_id", "file", "name")
# Each quantity's names, and the range that it can have.
QUANTITIES = {
    "z_lens": (("z_lens", "zl", "z_d", "z_fg", "z_spec", "redshift", "z", "z_phot"), (0, 5)),
    "z_source": (("z_source", "z_src", "z_bg", "zs"), (0, 15)),
    "velocity_dispersion": (("velocity_dispersion", "vel_disp", "vdisp", "sigma_v", "sigma"), (10, 2_000)),
    "velocity_dispersion_err": (
        (
            "velocity_dispersion_err",
            "vel_disp_err",
            "vdisp_err",
            "sigma_err",
            "sigma_error",
            "sigma_v_err",
            "e_sigma",
        ),
        (0, 2_000),
    ),
    "aperture_radius": (("aperture_radius", "fibre_radius", "fiber_radius"), (0, 60)),
    "log_stellar_mass": (("log_stellar_mass", "log_mass", "log_m", "stellar_mass", "mstar"), (6, 14)),
}


def attach_measurements(path: Path, campaign: Campaign) -> str:
    any_quantity = [name for names, _ in QUANTITIES.values() for name in names]
    table = read_table(
        path, {"id or ra and dec": IDS + RA_NAMES, "and z_lens, sigma or log_stellar_mass": any_quantity}
    )
    values: dict[str, Floats] = {}
    used = {table.find(names) for names in (IDS, RA_NAMES, DEC_NAMES)}
    for name, (aliases, _) in QUANTITIES.items():
        if table.find(["i"]) is not None:  # then z is a band too
            aliases = tuple(alias for alias in aliases if alias != "z")
        # Where z_spec is blank, z_phot serves.
        for column in (found for alias in aliases if (found := table.find([alias])) is not None):
            numbers, better = _values(table, column, name), values.get(name, np.nan)
            values[name] = np.where(np.isnan(better), numbers, better)
            used.add(column)
    sources = _sources(table, campaign)
    if not sources.any():
        raise InputError(f"{path}: no row has the id or the position of a source in “{campaign.name}”")
    first_rows: dict[int, int] = {}
    with transaction.atomic():
        known = {
            each.source_id: each for each in Measurements.objects.filter(source__campaign=campaign.locked())
        }
        for row in np.flatnonzero(sources).tolist():
            source = int(sources[row])
            first, record = (
                first_rows.setdefault(source, row),
                known.setdefault(source, Measurements(source_id=source)),
            )
            for name, numbers in values.items():
                if np.isfinite(numbers[row] + numbers[first]) and numbers[row] != numbers[first]:
                    raise table.error(
                        row, f"{name} differs from that of the same source on {table.place(first)}"
                    )
                if np.isfinite(numbers[row]):  # an empty cell leaves what was there
                    setattr(record, name, float(numbers[row]))
        changed = [known[source] for source in first_rows]
        Measurements.objects.bulk_create(
            changed, 500, update_conflicts=True, unique_fields=["source"], update_fields=list(values)
        )
    counts = ", ".join(f"{name} to {np.isfinite(each[sources > 0]).sum():,}" for name, each in values.items())
    unused = ", ".join(name for column, name in enumerate(table.names) if column not in used and name)
    report = f"Attached {counts} of {len(changed):,} sources; {(sources == 0).sum():,} rows match none."
    return report + (f" Not used: {unused[:300]}." if unused else "")


def _values(table: Table, column: int, name: str) -> Floats:
    values, (low, high) = table.numbers(column), QUANTITIES[name][1]
    values[values <= 0] = np.nan  # catalogues write 0, -1 or -99 for what they lack
    if name == "log_stellar_mass":
        if power := re.search(r"(?:1e\+?|10\^|10\*\*|10\+)\{?(\d\d?)", table.unit(column)):
            values *= 10.0 ** int(power[1])
        values = np.where(values > 1e6, np.log10(values), values)
    for row in np.flatnonzero((values < low) | (values > high))[:1].tolist():
        raise table.error(row, f"{table.names[column]} is {values[row]:g}, outside {low} to {high}")
    return values


def _sources(table: Table, campaign: Campaign) -> np.ndarray:
    """For each row; 0 where there is none."""
    sources = np.zeros(len(table), np.int64)
    if (column := table.find(IDS)) is not None:
        ids = [unguarded(text) for text in table.texts(column)]
        named = sources_named(campaign, [*ids, *map(stem_of, ids)])
        sources[:] = [named.get(text) or named.get(stem_of(text), 0) for text in ids]
    ra, dec = table.find(RA_NAMES), table.find(DEC_NAMES)
    if ra is None or dec is None:
        return sources
    positions = read_angles(table, ra, is_ra=True), read_angles(table, dec, is_ra=False)
    placed = Source.objects.filter(dec__isnull=False).only("ra", "dec").in_bulk(set(sources.tolist()))
    for row, place in enumerate(unit_vectors(*positions)):
        if (source := placed.get(sources[row])) and separation(
            place, unit_vectors(source.ra or 0, source.dec or 0)
        ) > SAME_ID:
            raise table.error(row, "the source of that id lies elsewhere; remove the ids or the positions")
    return np.where(sources, sources, sources_near(campaign.sources.all(), *positions, MATCH_RADIUS)[0])
