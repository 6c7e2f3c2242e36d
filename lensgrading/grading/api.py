"""What the grading page asks for. It tells a grader nothing but where the pictures are."""

from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import reverse
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from lensgrading.accounts.models import User
from lensgrading.campaigns.invitations import seat_of
from lensgrading.campaigns.models import Campaign, Candidate
from lensgrading.campaigns.permissions import campaign_to_grade, signed_in
from lensgrading.grading.queue import waiting_for
from lensgrading.grading.rule import Grade
from lensgrading.grading.voting import cast_vote

PRELOADED = 4
MOST_COUNTED = 1_000  # counting them all would slow every vote


class Ballot(serializers.Serializer[None]):
    candidate = serializers.UUIDField()
    grade = serializers.ChoiceField(Grade.choices)


@api_view(["GET"])
def queue(request: Request, pk: int) -> Response:
    return Response(_queue(signed_in(request), campaign_to_grade(request, pk)))


@api_view(["POST"])
def vote(request: Request, pk: int) -> Response:
    campaign, user = campaign_to_grade(request, pk), signed_in(request)
    ballot = Ballot(data=request.data)
    ballot.is_valid(raise_exception=True)
    candidate = get_object_or_404(campaign.candidates, token=ballot.validated_data["candidate"])
    standing = cast_vote(candidate, seat_of(user, campaign), ballot.validated_data["grade"])
    return Response({"grade": standing.grade} | _queue(user, campaign))


def _queue(user: User, campaign: Campaign) -> dict[str, Any]:
    waiting = waiting_for(user, campaign)
    return {
        "waiting": waiting[:MOST_COUNTED].count(),
        "next": [_pictures(candidate) for candidate in waiting[:PRELOADED]],
    }


def _pictures(candidate: Candidate) -> dict[str, Any]:
    views = ["colour", *candidate.stamp_bands]
    urls = {view: reverse("picture", args=[candidate.campaign_id, candidate.token, view]) for view in views}
    return {"candidate": candidate.token, "pictures": urls}
