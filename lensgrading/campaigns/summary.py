"""A campaign in numbers."""

from collections import Counter

import msgspec
from django.db.models import Count, Q, Sum

from lensgrading.campaigns.candidates import PANEL_VOTES
from lensgrading.campaigns.models import Campaign
from lensgrading.crowd.posterior import CrowdStatus
from lensgrading.grading.rule import Status
from lensgrading.surveys.selections import Step


def grading_progress(campaign: Campaign) -> dict[str, int]:
    totals = campaign.candidates.filter(withdrawn=False).aggregate(
        candidates=Count("pk"),
        without_stamp=Count("pk", filter=Q(has_stamp=False)),
        votes=PANEL_VOTES,
        volunteer_votes=Sum("n_volunteer_votes", default=0),
        with_volunteers=Count("pk", filter=Q(crowd_status=CrowdStatus.OPEN, has_reached_panel=False)),
        retired=Count("pk", filter=Q(crowd_status=CrowdStatus.REJECTED, has_reached_panel=False)),
        undecided=Count("pk", filter=Q(crowd_status=CrowdStatus.UNDECIDED)),
        **{status.value: Count("pk", filter=Q(status=status)) for status in Status},
    )
    if not campaign.public:
        totals["with_volunteers"] = 0
    screened = totals["candidates"] - totals["with_volunteers"]
    return totals | {
        "screened": screened,
        "votes_needed": (screened - totals["retired"]) * campaign.panel_size,
    }


def selection_funnel(campaign: Campaign) -> list[tuple[str, int, int]]:
    """For each cut, the sources that it removed and the tiles on which it could not be applied."""
    removed: Counter[str] = Counter()
    not_applied: Counter[str] = Counter()
    for funnel in campaign.tiles.order_by("pk").values_list("funnel", flat=True):
        for step in msgspec.convert(funnel, list[Step]):
            removed[step.label] += step.removed or 0
            not_applied[step.label] += step.removed is None
    return [(label, count, not_applied[label]) for label, count in removed.items()]


def skip_counts(campaign: Campaign) -> list[tuple[str, int]]:
    unscored = campaign.sources.filter(finder_score=None)
    return list(unscored.values_list("skip_reason").annotate(count=Count("pk")).order_by("-count"))
