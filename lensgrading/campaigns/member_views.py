from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from lensgrading.campaigns.invitations import SESSION_KEY, find_invitation
from lensgrading.campaigns.models import Role, new_invitation
from lensgrading.campaigns.permissions import campaign_to_run, signed_in
from lensgrading.errors import InputError


def members(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = campaign_to_run(request, pk)
    seats = campaign.members.annotate(vote_count=Count("votes")).order_by("name")
    site = request.build_absolute_uri("/").rstrip("/")
    context = {"campaign": campaign, "members": seats, "roles": Role.choices, "site": site}
    return render(request, "campaigns/members.html", context)


@require_POST
def change_role(request: HttpRequest, pk: int, member_id: int) -> HttpResponse:
    # Admins cannot demote themselves, so a campaign always keeps one.
    others = campaign_to_run(request, pk).members.exclude(user=signed_in(request))
    member = get_object_or_404(others, pk=member_id)
    if (role := request.POST.get("role")) not in Role.values:
        return HttpResponseBadRequest("No such role")
    others.filter(pk=member.pk).update(role=role)
    messages.success(request, f"{member.name}: {role}.")
    return redirect("members", pk)


@require_POST
def renew_invitation(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = campaign_to_run(request, pk)
    campaign.invitation = new_invitation()
    campaign.save(update_fields=["invitation"])
    messages.success(request, "The old link no longer works.")
    return redirect("members", pk)


@login_not_required
def join(request: HttpRequest, token: str) -> HttpResponse:
    if (invitation := find_invitation(token)) is None:
        raise Http404
    if not request.user.is_authenticated:
        request.session[SESSION_KEY] = token
    elif request.method == "POST":
        try:
            invitation.accept(signed_in(request))
        except InputError as error:
            messages.error(request, str(error))
            return redirect("campaigns")
        return redirect(invitation.campaign)
    return render(request, "campaigns/join.html", {"invitation": invitation})
