"""Joining a campaign: by its shared link, or by the personal link of an imported grader."""

from dataclasses import dataclass
from itertools import count

from django.db import transaction

from lensgrading.accounts.models import User
from lensgrading.campaigns.models import Campaign, Member, Role
from lensgrading.errors import InputError

SESSION_KEY = "invitation"


@dataclass(frozen=True)
class Invitation:
    campaign: Campaign
    seat: Member | None = None

    @transaction.atomic
    def accept(self, user: User) -> None:
        own = self.campaign.locked().members.filter(user=user).first()
        if own and own.role == Role.REMOVED:
            raise InputError("An admin has removed you from this campaign.")
        if self.seat is None:
            seat_of(user, self.campaign)
        elif own and own.votes.exists():
            raise InputError(f"You already grade here as {own.name}.")
        else:
            role = own.role if own else self.seat.role
            self.campaign.members.filter(user=user).delete()
            if not Member.objects.filter(pk=self.seat.pk, user=None).update(user=user, role=role):
                raise InputError("Someone has used this link already.")


def find_invitation(token: str) -> Invitation | None:
    if campaign := Campaign.objects.filter(invitation=token).first():
        return Invitation(campaign)
    seat = Member.objects.filter(invitation=token, user=None).exclude(role=Role.REMOVED).first()
    return Invitation(seat.campaign, seat) if seat else None


def seat_of(user: User, campaign: Campaign) -> Member:
    """The user's seat, made if new. Sharing an imported grader's name does not give their seat."""
    if seat := campaign.members.filter(user=user).first():
        return seat
    with transaction.atomic():
        taken = {name.casefold() for name in campaign.locked().members.values_list("name", flat=True)}
        names = (f"{user.username} ({number})" if number > 1 else user.username for number in count(1))
        name = next(name for name in names if name.casefold() not in taken)
        role = Role.ADMIN if user.is_superuser else Role.GRADER
        return campaign.members.get_or_create(user=user, defaults={"name": name, "role": role})[0]
