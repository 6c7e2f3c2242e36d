from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from lensgrading.campaigns.candidates import choose_candidates, cost_of
from lensgrading.campaigns.forms import CampaignForm, CandidateChoiceForm
from lensgrading.campaigns.histogram import score_histogram
from lensgrading.campaigns.models import Campaign
from lensgrading.campaigns.permissions import (
    campaign_to_grade,
    campaign_to_run,
    campaigns_of,
    is_admin,
    signed_in,
)
from lensgrading.campaigns.summary import grading_progress, selection_funnel, skip_counts
from lensgrading.grading.queue import waiting_for
from lensgrading.jobs.dispatch import enqueue_stamps, wake_workers


def index(request: HttpRequest) -> HttpResponse:
    campaigns = campaigns_of(signed_in(request)).order_by("created")
    cards = [(campaign, grading_progress(campaign)) for campaign in campaigns]
    return render(request, "campaigns/index.html", {"cards": cards})


def create(request: HttpRequest) -> HttpResponse:
    if not signed_in(request).is_superuser:
        raise PermissionDenied
    form = CampaignForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        return redirect("import", form.save().pk)
    return render(request, "campaigns/new.html", {"form": form})


def overview(request: HttpRequest, pk: int) -> HttpResponse:
    campaign, user = campaign_to_grade(request, pk), signed_in(request)
    context = {
        "campaign": campaign,
        "progress": grading_progress(campaign),
        "waiting": waiting_for(user, campaign).count(),
    }
    if is_admin(user, campaign):
        context |= {
            "tiles": campaign.tiles.count(),
            "sources": campaign.sources.count(),
            "funnel": selection_funnel(campaign),
            "skips": skip_counts(campaign),
        }
    return render(request, "campaigns/overview.html", context)


def choose(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = campaign_to_run(request, pk)
    form = CandidateChoiceForm(request.POST if request.method == "POST" else None, instance=campaign)
    if form.is_valid():
        with transaction.atomic():
            campaign.save(update_fields=list(form.fields))
            choose_candidates(campaign)
            wake_workers(enqueue_stamps(campaign))
        messages.success(request, "Saved. Stamps for new candidates are cut in the background.")
        return redirect(campaign)
    return _with_cost(request, "campaigns/choose.html", campaign, form)


def cost(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = campaign_to_run(request, pk)
    form = CandidateChoiceForm(request.GET, instance=campaign)
    form.full_clean()  # puts the trial values on the campaign, without saving them
    return _with_cost(request, "campaigns/cost.html", campaign, form)


def _with_cost(
    request: HttpRequest, template: str, campaign: Campaign, form: CandidateChoiceForm
) -> HttpResponse:
    context = {"campaign": campaign, "form": form, "bars": score_histogram(campaign)}
    return render(request, template, context | {"cost": None if form.errors else cost_of(campaign)})
