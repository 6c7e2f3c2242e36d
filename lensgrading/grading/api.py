"""Grading. Before a vote, it tells a grader nothing but where the pictures are."""

from typing import Any

from django.http import Http404
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from lensgrading.api import PAGE, listing, page_of, validated
from lensgrading.campaigns.models import Candidate, Member
from lensgrading.campaigns.permissions import campaign_to_run, seat_in
from lensgrading.grading import queue as queueing
from lensgrading.grading import voting
from lensgrading.grading.history import own_votes
from lensgrading.grading.models import Skip
from lensgrading.grading.serializers import (
    BadImage,
    Ballot,
    OwnVote,
    Pass,
    Queue,
    QueueRequest,
    Receipt,
    Revision,
)  # fmt: skip
from lensgrading.surveys.view import COLOUR_VIEWS

PRELOADED = 4


@extend_schema(
    methods=["GET"], summary="Lease the next candidates", parameters=[QueueRequest], responses=Queue
)
@extend_schema(methods=["DELETE"], summary="Give back your leases", responses={204: None})
@api_view(["GET", "DELETE"])
def queue(request: Request, pk: int) -> Response:
    grader = _grader(request, pk)
    if request.method == "DELETE":
        queueing.release(grader)
        return Response(status=204)
    return Response(_queue(grader, validated(QueueRequest, request.query_params).get("count", PRELOADED)))


@extend_schema(
    methods=["GET"], summary="Your votes, the latest first", parameters=[PAGE], responses=page_of(OwnVote)
)
@extend_schema(methods=["POST"], summary="Vote; a repeat leaves the first", request=Ballot, responses=Receipt)
@api_view(["GET", "POST"])
def votes(request: Request, pk: int) -> Response:
    grader = _grader(request, pk)
    if request.method != "POST":
        return listing(request, own_votes(grader), OwnVote)
    ballot = validated(Ballot, request.data)
    count = ballot.pop("count", PRELOADED)
    vote = voting.cast_vote(ballot.pop("candidate"), grader, **ballot)
    receipt: dict[str, Any] = {"grade": vote.grade}
    if vote.candidate.truth is not None:
        receipt["feedback"] = _feedback(vote.candidate)
    if count:
        grader.n_votes = vote.grader.n_votes
        receipt |= _queue(grader, count)
    return Response(receipt)


@extend_schema(methods=["PUT"], summary="Revise your vote", request=Revision, responses={204: None})
@extend_schema(methods=["DELETE"], summary="Take back your vote or skip", responses={204: None})
@api_view(["PUT", "DELETE"])
def vote(request: Request, pk: int, token: str) -> Response:
    grader = _grader(request, pk)
    voting.revise_vote(
        token, grader, validated(Revision, request.data)["grade"] if request.method == "PUT" else None
    )
    return Response(status=204)


@extend_schema(
    methods=["POST"], summary="Skip a candidate, or report a bad image", request=Pass, responses={204: None}
)
@extend_schema(methods=["DELETE"], summary="Be offered those that you skipped again", responses={204: None})
@api_view(["POST", "DELETE"])
def skips(request: Request, pk: int) -> Response:
    grader = _grader(request, pk)
    if request.method == "DELETE":
        queueing.offer_skipped_again(grader)
    else:
        report = validated(Pass, request.data)
        voting.skip(report.pop("candidate"), grader, **report)
    return Response(status=204)


@extend_schema(summary="Images reported as bad (admins)", parameters=[PAGE], responses=page_of(BadImage))
@api_view(["GET"])
def bad_images(request: Request, pk: int) -> Response:
    reports = Skip.objects.filter(grader__campaign=campaign_to_run(request, pk), bad_image=True)
    return listing(request, reports.select_related("candidate", "grader").order_by("-pk"), BadImage)


def _grader(request: Request, pk: int) -> Member:
    # Votes that waited in a browser must not go to whoever has signed in there since.
    if request.headers.get("X-User", str(request.user.pk)) != str(request.user.pk):
        raise PermissionDenied("Someone else is signed in.")
    try:
        return seat_in(request, pk)
    except Http404:
        # Told apart from a candidate that does not exist, so that the page keeps their votes.
        if Member.objects.filter(campaign=pk, user=request.user.pk).exists():
            raise PermissionDenied("You are no longer in this campaign.") from None
        raise


def _queue(grader: Member, count: int) -> dict[str, Any]:
    offered, stamps = queueing.next_for(grader, count), f"{grader.campaign.get_absolute_url()}stamps"
    entries = [
        {
            "candidate": each.token,
            "pixels": f"{stamps}/{each.token}/pixels",
            "pictures": {
                view: f"{stamps}/{each.token}/{view}.png" for view in (*COLOUR_VIEWS, *each.stamp_bands)
            },
        }
        for each in offered
    ]
    waiting = max(queueing.count_waiting(grader), len(offered))
    return {"waiting": waiting, "skipped": queueing.standing_skips(grader).count(), "next": entries}


def _feedback(image: Candidate) -> dict[str, Any]:
    lesson, where = image.lesson or {}, [image.campaign_id, image.token]
    answer = (
        reverse("answer", args=where)
        if "einstein_radius" in lesson
        else reverse("picture", args=[*where, "subtracted"])
    )
    return {
        "is_lens": image.truth,
        "text": lesson["text"],
        "picture": reverse("picture", args=[*where, "colour"]),
        "answer": answer,
    }
