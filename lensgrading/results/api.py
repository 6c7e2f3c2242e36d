from rest_framework.decorators import api_view
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request
from rest_framework.response import Response

from lensgrading.campaigns.permissions import campaign_to_run
from lensgrading.results.columns import RANKED_TABLE
from lensgrading.results.ranking import candidate_rows, ranked_candidates


@api_view(["GET"])
def candidates(request: Request, pk: int) -> Response:
    """The ranked table. Ids are strings, since JSON numbers cannot hold 19 digits."""
    campaign = campaign_to_run(request, pk)
    ranked, pages = ranked_candidates(campaign), PageNumberPagination()
    places: list[int] = pages.paginate_queryset(range(ranked.count()), request) or []
    rows = candidate_rows(campaign, ranked[places[0] : places[-1] + 1], places[0] + 1) if places else []
    return pages.get_paginated_response(
        [{column.name: row[column.name] for column in RANKED_TABLE} for row in rows]
    )
