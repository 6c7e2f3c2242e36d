"""At which stage each known lens in the imported area was lost."""

from django.db.models import Case, Count, Q, QuerySet, Value, When

from lensgrading.campaigns.models import Campaign
from lensgrading.crowd.posterior import CrowdStatus
from lensgrading.grading.rule import Status
from lensgrading.known.models import KnownLens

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
    counts = dict(in_area(campaign).values_list("stage").annotate(Count("pk")))  # type: ignore[misc]
    return {stage: counts.get(stage, 0) for stage in sorted(STAGES, key="accepted".__eq__)}


def in_words(counts: dict[str, int]) -> list[str]:
    return [
        f"{sum(counts.values()):,} known lenses lie in the imported area.",
        *(f"  {count:,} {stage}" for stage, count in counts.items()),
    ]
