"""Casting votes, and deriving each candidate's score and status from them."""

from collections import defaultdict
from dataclasses import asdict

from django.db import transaction
from django.db.models import QuerySet

from lensgrading.campaigns.models import Campaign, Candidate, Member
from lensgrading.grading.models import Vote
from lensgrading.grading.rule import Tally

IDS_PER_QUERY = 5_000


@transaction.atomic
def cast_vote(candidate: Candidate, grader: Member, grade: str) -> Vote:
    """The grader's vote on this candidate: the new one, or the one that they had cast before."""
    held = Candidate.objects.filter(pk=candidate.pk)
    held.select_for_update(no_key=True).get()
    vote, _ = Vote.objects.get_or_create(candidate=candidate, grader=grader, defaults={"grade": grade})
    recount(Campaign.objects.get(pk=candidate.campaign_id), held)
    return vote


@transaction.atomic
def recount(campaign: Campaign, candidates: QuerySet[Candidate]) -> None:
    """Candidates with votes also come back, if a raised threshold had withdrawn them."""
    locked = candidates.select_for_update(no_key=True).order_by("pk")
    grades: dict[int, list[str]] = {pk: [] for pk in locked.values_list("pk", flat=True)}
    votes = Vote.objects.filter(candidate__in=candidates).order_by("pk")
    for candidate, grade in votes.values_list("candidate", "grade").iterator():
        grades.setdefault(candidate, []).append(grade)

    # Few tallies are possible, so one update serves many candidates.
    rule = campaign.rule
    alike: dict[Tally, list[int]] = defaultdict(list)
    for candidate, cast in grades.items():
        alike[rule.tally(cast)].append(candidate)
    for tally, pks in alike.items():
        fields = asdict(tally) | ({"withdrawn": False} if tally.n_votes else {})
        for start in range(0, len(pks), IDS_PER_QUERY):
            Candidate.objects.filter(pk__in=pks[start : start + IDS_PER_QUERY]).update(**fields)
