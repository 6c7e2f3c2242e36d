"""Finding a campaign's sources by the ids or the positions in a user's table."""

from collections.abc import Iterable

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray
from scipy.spatial import KDTree

from lensgrading.bulk import batches
from lensgrading.campaigns.models import Campaign, Source
from lensgrading.surveys.sky import ARCSEC, Floats, unit_vectors

IDS_PER_QUERY = 5_000


def sources_named(campaign: Campaign, ids: Iterable[str]) -> dict[str, int]:
    found: dict[str, int] = {}
    for some in batches(set(ids), IDS_PER_QUERY):
        found |= campaign.aliases.filter(survey_id__in=some).values_list("survey_id", "source")
        found |= campaign.sources.filter(survey_id__in=some).values_list("survey_id", "pk")
    return found


def sources_near(
    sources: QuerySet[Source], ra: Floats, dec: Floats, radius: float
) -> tuple[NDArray[np.int64], Floats]:
    """For each position, the nearest source's id and its distance; 0 and infinity beyond `radius`."""
    ids, distances = np.zeros(len(ra), np.int64), np.full(len(ra), np.inf)
    placed = sources.filter(dec__isnull=False).values_list("pk", "ra", "dec")
    for some in batches(placed.iterator(20_000), 100_000) if len(ra) else ():
        pks, source_ra, source_dec = np.array(some).T
        nearest, apart = nearest_of(source_ra, source_dec, ra, dec, radius)
        closer = apart < distances
        ids[closer], distances[closer] = pks[nearest[closer]], apart[closer]
    return ids, distances


def nearest_of(
    known_ra: Floats, known_dec: Floats, ra: Floats, dec: Floats, radius: float
) -> tuple[NDArray[np.intp], Floats]:
    # Positions that are not known lie off the sphere, far from all and from each other.
    known, wanted = (
        np.nan_to_num(unit_vectors(known_ra, known_dec), nan=2),
        np.nan_to_num(unit_vectors(ra, dec)),
    )
    apart, nearest = KDTree(known, balanced_tree=False).query(wanted, distance_upper_bound=radius * ARCSEC)
    return nearest, apart / ARCSEC
