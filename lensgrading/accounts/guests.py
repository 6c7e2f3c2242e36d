"""Volunteering without an account, and making one of it later."""

import secrets
from datetime import timedelta

from allauth.core import ratelimit
from django.contrib.auth import login
from django.contrib.auth.forms import UserCreationForm
from django.db import transaction
from django.http import HttpRequest

from lensgrading.accounts.models import User
from lensgrading.campaigns.invitations import free_name
from lensgrading.errors import TooFastError

REMEMBERED = timedelta(days=365)  # a guest has no other way back to their votes


def start_as_guest(request: HttpRequest) -> User:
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
