from django.db.models import Exists, OuterRef, QuerySet

from lensgrading.accounts.models import User
from lensgrading.campaigns.models import IN_QUEUE, Campaign, Candidate
from lensgrading.grading.models import Vote


def waiting_for(user: User, campaign: Campaign) -> QuerySet[Candidate]:
    """Best ranked first. A decided candidate stays until its panel is full, so that scores compare."""
    seat = campaign.members.filter(user=user).values("pk")[:1]
    graded = Vote.objects.filter(candidate=OuterRef("pk"), grader=seat)
    return campaign.candidates.filter(IN_QUEUE, ~Exists(graded)).order_by("-priority", "pk")
