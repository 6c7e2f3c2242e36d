import logging
from collections.abc import Callable

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from lensgrading.accounts.models import User
from lensgrading.accounts.tokens import token_of
from lensgrading.campaigns.models import Role

POLICY = (
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


class ContentSecurityPolicy(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        response.setdefault("Content-Security-Policy", POLICY)
        return response


class BodyLimit(MiddlewareMixin):
    """Refuses a large request from its header, before the CSRF check would read it to disk."""

    def process_view(
        self, request: HttpRequest, view: Callable[..., HttpResponse], args: object, kwargs: object
    ) -> HttpResponse | None:
        takes_uploads = getattr(view, "takes_uploads", False) and _may_run_a_campaign(request)
        limit = settings.MAX_UPLOAD_BYTES if takes_uploads else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        length = request.headers.get("Content-Length", "")
        if length.isdecimal() and int(length) > limit:
            advice = " Put the files in an import folder instead." if takes_uploads else ""
            message = f"The request is past the limit of {limit / 2**20:,.0f} MB.{advice}"
            return HttpResponse(message, status=413, content_type="text/plain")
        return None


class IdLimit(MiddlewareMixin):
    """No row has an id past 64 bits, and SQLite raises when it is asked for one."""

    def process_view(
        self, request: HttpRequest, view: object, args: object, kwargs: dict[str, object]
    ) -> None:
        if any(isinstance(value, int) and value.bit_length() > 63 for value in kwargs.values()):
            raise Http404


class DatabaseOutage(MiddlewareMixin):
    """A restart or a full disk is the server's passing trouble, and the grading page tries again."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, InterfaceError | OperationalError):
            return None
        logging.getLogger("django.request").error("The database failed on %s: %s", request.path, error)
        message = "The database cannot be used just now. Try again."
        return HttpResponse(message, status=503, content_type="text/plain", headers={"Retry-After": "2"})


def _may_run_a_campaign(request: HttpRequest) -> bool:
    user = User.with_token(token) if (token := token_of(request)) else request.user
    return isinstance(user, User) and (user.is_superuser or user.memberships.filter(role=Role.ADMIN).exists())
