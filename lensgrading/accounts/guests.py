"""Volunteering without an account, and making one of it later."""

import secrets
from datetime import timedelta

from allauth.core import ratelimit
from django.contrib.auth import login, logout
from django.contrib.auth.forms import UserCreationForm
from django.db import transaction
from django.http import HttpRequest

from lensgrading.accounts.models import User
from lensgrading.accounts.personal_data import delete_account
from lensgrading.campaigns.invitations import free_name
from lensgrading.errors import TooFastError
from lensgrading.grading.seat_merging import merge_seats

LEFT_BEHIND = "guest"
REMEMBERED = timedelta(days=365)  # a guest has no other way back to their votes


def start_as_guest(request: HttpRequest) -> User:
    if not (guest := _left_behind(request)):
        if not ratelimit.consume(request, action="guest"):
            raise TooFastError(60)
        guest = User.objects.create_user(f"guest-{secrets.token_hex(5)}", is_guest=True)
    login(request, guest)
    request.session.set_expiry(int(REMEMBERED.total_seconds()))
    return guest


class GuestSignupForm(UserCreationForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ("username",)

    @transaction.atomic
    def save(self, commit: bool = True) -> User:
        self.instance.is_guest = False
        user: User = super().save()
        for seat in user.memberships.select_related("campaign"):
            seat.name = free_name(user.username, seat.campaign)
            seat.save(update_fields=["name"])
        return user


def leave_to_sign_in(request: HttpRequest, guest: User) -> None:
    logout(request)
    request.session[LEFT_BEHIND] = guest.pk


@transaction.atomic
def adopt_guest(request: HttpRequest, user: User) -> None:
    if not (guest := _left_behind(request)):
        return
    for seat in guest.memberships.select_related("campaign"):
        if not (own := user.memberships.filter(campaign=seat.campaign).first()):
            seat.user, seat.name = user, free_name(user.username, seat.campaign)
            seat.save(update_fields=["user", "name"])
        elif not seat.excluded:  # or votes that an admin has excluded would count again
            merge_seats(seat, own)
    delete_account(guest)


def _left_behind(request: HttpRequest) -> User | None:
    return User.objects.filter(pk=request.session.pop(LEFT_BEHIND, None), is_guest=True).first()
