"""At which stage each known lens in the imported area was lost."""

from collections import Counter

from django.db.models import Case, Q, QuerySet, Value, When
from scipy.spatial import KDTree

from lensgrading.campaigns.models import Campaign
from lensgrading.crowd.posterior import CrowdStatus
from lensgrading.grading.rule import Status
from lensgrading.known.models import KnownLens
from lensgrading.surveys.sky import ARCSEC, unit_vectors

MATCH_RADIUS = 3.0  # arcsec; lists often give an image's position, or a rounded one
BY_VOLUNTEERS = Q(
    source__candidate__crowd_status=CrowdStatus.REJECTED, source__candidate__has_reached_panel=False
)
STAGES = {
    "not in the catalogue": Q(source=None, removed_by=""),
    "lost in the selection": Q(source=None),
    "lost by the finder": Q(source__candidate=None) | Q(source__candidate__withdrawn=True),
    "accepted": Q(source__candidate__status=Status.ACCEPTED),
    "lost in grading": Q(source__candidate__status=Status.REJECTED) | BY_VOLUNTEERS,
    "still being graded": Q(source__candidate__status=Status.PENDING),
}


def in_area(campaign: Campaign) -> QuerySet[KnownLens]:
    stage = Case(*(When(condition, then=Value(name)) for name, condition in STAGES.items()))
    return campaign.known_lenses.filter(in_area=True).annotate(stage=stage)


def losses(campaign: Campaign) -> dict[str, int]:
    """Each lens once, however many lists have it."""
    rows = list(in_area(campaign).order_by("pk").values_list("stage", "source", "ra", "dec"))  # type: ignore[misc]
    places = unit_vectors([row[2] for row in rows], [row[3] for row in rows]).reshape(-1, 3)
    repeats = {later for _, later in KDTree(places).query_pairs(MATCH_RADIUS * ARCSEC)}
    stages = {
        row[1] or -place - 1: row[0] for place, row in enumerate(rows) if row[1] or place not in repeats
    }
    counts = Counter(stages.values())
    return {stage: counts[stage] for stage in sorted(STAGES, key="accepted".__eq__)}


def in_words(counts: dict[str, int]) -> list[str]:
    return [
        f"{sum(counts.values()):,} known lenses lie in the imported area.",
        *(f"  {count:,} {stage}" for stage, count in counts.items()),
    ]
