from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import cache_control

from lensgrading.campaigns.permissions import campaign_to_grade, campaign_to_run
from lensgrading.grading.forms import RuleForm
from lensgrading.grading.voting import recount
from lensgrading.surveys.pictures import band_picture, colour_picture
from lensgrading.surveys.stamp import Stamp


def grade(request: HttpRequest, pk: int) -> HttpResponse:
    return render(request, "grading/grade.html", {"campaign": campaign_to_grade(request, pk)})


@cache_control(private=True, max_age=600)
def picture(request: HttpRequest, pk: int, token: str, view: str) -> HttpResponse:
    campaign = campaign_to_grade(request, pk)
    candidate = get_object_or_404(campaign.candidates, token=token, has_stamp=True)
    stamp = Stamp.load(candidate.stamp_path)
    if view == "colour":
        png = colour_picture(stamp, campaign.survey)
    elif view in stamp.bands:
        png = band_picture(stamp, view, campaign.survey)
    else:
        raise Http404
    return HttpResponse(png, content_type="image/png")


def rule(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = campaign_to_run(request, pk)
    form = RuleForm(request.POST if request.method == "POST" else None, instance=campaign)
    if form.is_valid():
        with transaction.atomic():
            campaign.save(update_fields=list(form.fields))
            recount(campaign, campaign.candidates.all())
        messages.success(request, "Saved. Scores and statuses have been recomputed from the votes.")
        return redirect(campaign)
    return render(request, "grading/rule.html", {"campaign": campaign, "form": form})
