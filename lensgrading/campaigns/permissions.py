"""Who may touch a campaign. Every page and API route asks here."""

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from lensgrading.accounts.models import User
from lensgrading.campaigns.models import Campaign, Role


def signed_in(request: HttpRequest) -> User:
    if not isinstance(request.user, User):
        raise PermissionDenied
    return request.user


def campaigns_of(user: User) -> QuerySet[Campaign]:
    if user.is_superuser:
        return Campaign.objects.all()
    return Campaign.objects.filter(members__user=user, members__role__in=[Role.ADMIN, Role.GRADER])


def is_admin(user: User, campaign: Campaign) -> bool:
    return user.is_superuser or campaign.members.filter(user=user, role=Role.ADMIN).exists()


def campaign_to_grade(request: HttpRequest, pk: int) -> Campaign:
    """To outsiders a campaign does not exist."""
    return get_object_or_404(campaigns_of(signed_in(request)), pk=pk)


def campaign_to_run(request: HttpRequest, pk: int) -> Campaign:
    campaign = campaign_to_grade(request, pk)
    if not is_admin(signed_in(request), campaign):
        raise PermissionDenied
    return campaign
