from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from lensgrading.campaigns.permissions import campaign_to_run
from lensgrading.jobs.dispatch import wake_workers
from lensgrading.jobs.models import Job, State

SHOWN = 20  # of each state


def recent(request: HttpRequest, pk: int) -> HttpResponse:
    """The fragment that the overview polls. When the last job ends, the whole page reloads."""
    campaign = campaign_to_run(request, pk)
    jobs = Job.objects.filter(campaign=campaign).defer("arguments").order_by("-pk")
    unfinished = jobs.unfinished().count()
    if "polling" in request.GET and not unfinished:
        return HttpResponse(headers={"HX-Refresh": "true"})
    states = State.RUNNING, State.FAILED, State.QUEUED, State.DONE
    shown = [job for state in states for job in jobs.filter(state=state)[:SHOWN]]
    return render(
        request, "jobs/recent.html", {"campaign": campaign, "jobs": shown, "unfinished": unfinished}
    )


@require_POST
def retry(request: HttpRequest, pk: int, job_id: int) -> HttpResponse:
    campaign = campaign_to_run(request, pk)
    job = get_object_or_404(campaign.jobs, pk=job_id)
    Job.objects.filter(pk=job.pk, state=State.FAILED).requeue()
    wake_workers([job])
    return redirect(campaign)
