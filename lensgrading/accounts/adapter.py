from allauth.account.adapter import DefaultAccountAdapter
from django.http import HttpRequest

from lensgrading.campaigns.invitations import SESSION_KEY, find_invitation


class InvitedOnly(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return find_invitation(request.session.get(SESSION_KEY, "")) is not None
