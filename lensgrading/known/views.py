from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from lensgrading.api import PAGE, listing, page_of
from lensgrading.campaigns.permissions import campaign_to_run
from lensgrading.known.models import KnownLens
from lensgrading.known.report import in_area, losses


class Known(serializers.ModelSerializer[KnownLens]):
    stage = serializers.CharField()
    id = serializers.CharField(source="source.survey_id", default=None, allow_null=True)

    class Meta:
        model = KnownLens
        fields = ("name", "ra", "dec", "reference", "remarks", "stage", "removed_by", "id", "separation")


def known_lenses(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = campaign_to_run(request, pk)
    lenses = in_area(campaign).select_related("source__candidate").order_by("name", "pk")
    context: dict[str, Any] = {
        "campaign": campaign,
        "listed": campaign.known_lenses.count(),
        "losses": losses(campaign),
        "page": Paginator(lenses, 100).get_page(request.GET.get("page")),
    }
    return render(request, "known/report.html", context)


@extend_schema(
    summary="Known lenses in the imported area, and their `losses` (admins)",
    parameters=[PAGE],
    responses=page_of(Known),
)
@api_view(["GET"])
def known_lenses_api(request: Request, pk: int) -> Response:
    campaign = campaign_to_run(request, pk)
    response = listing(request, in_area(campaign).select_related("source").order_by("pk"), Known)
    response.data["losses"] = losses(campaign)
    return response
