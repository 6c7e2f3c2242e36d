import tempfile
from pathlib import Path

from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.text import slugify

from lensgrading.campaigns.permissions import campaign_to_run
from lensgrading.results.columns import RANKED_TABLE
from lensgrading.results.ranking import candidate_rows, ranked_candidates, ranked_rows
from lensgrading.results.writers import FORMATS, write_table

PAGE_SIZE = 50


def ranked(request: HttpRequest, pk: int) -> HttpResponse:
    campaign, accepted = campaign_to_run(request, pk), request.GET.get("rows") == "accepted"
    candidates = ranked_candidates(campaign, accepted=accepted)
    page = Paginator(candidates, PAGE_SIZE).get_page(request.GET.get("page"))
    start = (page.number - 1) * PAGE_SIZE
    rows = list(candidate_rows(campaign, candidates[start : start + PAGE_SIZE], start + 1))
    context = {"campaign": campaign, "page": page, "rows": rows, "accepted": accepted, "formats": FORMATS}
    return render(request, "results/ranked.html", context)


def download(request: HttpRequest, pk: int, suffix: str) -> FileResponse:
    campaign, which = campaign_to_run(request, pk), request.GET.get("rows")
    if suffix not in FORMATS:
        raise Http404
    rows = ranked_rows(campaign, accepted=which == "accepted", all_sources=which == "all")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"{slugify(campaign.name) or 'campaign'}.{suffix}"
        write_table(path, RANKED_TABLE, rows)
        # The open file outlives its folder.
        return FileResponse(path.open("rb"), as_attachment=True)
