from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from lensgrading.campaigns.permissions import campaign_to_run
from lensgrading.exports.products import PRODUCTS
from lensgrading.pages import reporting_errors
from lensgrading.results.filters import filter_for
from lensgrading.results.ranking import page_rows
from lensgrading.tables.writers import FORMATS

PAGE_SIZE = 48


def ranked(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = campaign_to_run(request, pk)
    chooser, candidates = filter_for(campaign, request.GET), campaign.candidates.none()
    with reporting_errors(request):
        candidates = chooser.chosen()
    page = Paginator(candidates, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "campaign": campaign,
        "form": chooser.form,
        "page": page,
        "rows": page_rows(campaign, candidates, (page.number - 1) * PAGE_SIZE, PAGE_SIZE),
        "ranks": chooser.keeps_ranks,
        "gallery": request.GET.get("view") == "gallery",
        "formats": FORMATS,
        "products": PRODUCTS,
    }
    return render(request, "results/ranked.html", context)
