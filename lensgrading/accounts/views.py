from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_GET

from lensgrading.accounts.links import LoginTokens
from lensgrading.accounts.models import User


@login_not_required
@require_GET
def sign_in_by_link(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    user = User.objects.filter(pk=user_id, is_active=True).first()
    if user and LoginTokens().check_token(user, token):
        login(request, user)
    elif not request.user.is_authenticated:
        messages.error(request, "That link is used or too old. “lensgrading login_link” prints a new one.")
    return redirect("campaigns")
