"""Which known lenses lie in the imported area, and which source each one is."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from safetensors.numpy import load_file

from lensgrading.bulk import update_rows
from lensgrading.campaigns.lookup import nearest_of, sources_near
from lensgrading.campaigns.models import Campaign, Source, Tile
from lensgrading.errors import InputError
from lensgrading.imports.stamps import reopen
from lensgrading.jobs.running import Progress
from lensgrading.known.models import KnownLens
from lensgrading.known.report import MATCH_RADIUS, in_words, losses
from lensgrading.surveys.footprint import Footprint


def match_all(campaign: Campaign, arguments: dict[str, Any], progress: Progress) -> str:
    tiles, gone = list(campaign.tiles.all()), []

    def footprints() -> Iterator[tuple[Tile, Footprint]]:
        for done, tile in enumerate(tiles):
            progress("Matching", done / len(tiles))
            try:
                yield tile, reopen(tile, campaign).main.footprint
            except InputError as error:
                gone.append(f"Only the selected sources of tile {tile.name} were matched. {error}")

    match_known_lenses(campaign, campaign.sources.all(), footprints())
    return "\n".join([*in_words(losses(campaign)), *gone])


def match_known_lenses(
    campaign: Campaign, sources: QuerySet[Source], tiles: Iterable[tuple[Tile, Footprint]]
) -> None:
    """Adds what these sources and tiles show to what is known from others."""
    pks, ra, dec = (
        np.array(campaign.known_lenses.order_by("pk").values_list("pk", "ra", "dec")).reshape(-1, 3).T
    )
    if not len(pks):
        return
    matches, separations = sources_near(sources, ra, dec, MATCH_RADIUS)
    in_area, cuts = matches > 0, {}
    for tile, footprint in tiles:
        inside = np.flatnonzero(footprint.contains(ra, dec))
        in_area[inside] = True
        if len(inside) and tile.removed_sources_path.exists():
            removed = load_file(tile.removed_sources_path)
            nearest, apart = nearest_of(removed["ra"], removed["dec"], ra[inside], dec[inside], MATCH_RADIUS)
            for row, place, distance in zip(inside.tolist(), nearest, apart, strict=True):
                if np.isfinite(distance):
                    cuts[row] = tile.funnel[removed["cut"][place]]["label"]

    found = np.flatnonzero(in_area).tolist()
    with transaction.atomic():
        campaign.locked()
        lenses = KnownLens.objects.in_bulk([int(pks[row]) for row in found])
        for row in found:
            if lens := lenses.get(int(pks[row])):
                if matches[row] and (lens.source_id is None or separations[row] < (lens.separation or 0)):
                    lens.source_id, lens.separation = int(matches[row]), round(float(separations[row]), 2)
                lens.removed_by = cuts.get(row, lens.removed_by)
        changes = [
            (True, lens.source_id, lens.separation, lens.removed_by, pk) for pk, lens in lenses.items()
        ]
        update_rows(KnownLens, ("in_area", "source", "separation", "removed_by"), changes)
