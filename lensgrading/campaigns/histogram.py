"""The histogram of finder scores, laid out for an SVG of 100 by 100."""

import math
from dataclasses import dataclass

from django.db.models import Count, F
from django.db.models.functions import Floor, Least

from lensgrading.campaigns.models import Campaign

BINS = 50


@dataclass(frozen=True)
class Bar:
    low: float
    high: float
    count: int
    height: float

    @property
    def x(self) -> float:
        return round(100 * self.low, 2)


def score_histogram(campaign: Campaign) -> list[Bar]:
    """Heights are logarithmic, since nearly every source scores near zero."""
    scored = campaign.sources.filter(from_cutout=False, finder_score__isnull=False)
    binned = scored.values_list(Least(Floor(F("finder_score") * BINS), BINS - 1.0)).annotate(Count("pk"))
    counts = {int(index): count for index, count in binned}
    tallest = math.log1p(max(counts.values(), default=1))
    return [
        Bar(index / BINS, (index + 1) / BINS, count, round(100 * math.log1p(count) / tallest, 1))
        for index, count in sorted(counts.items())
    ]
