from pathlib import Path

import msgspec
from django.conf import settings
from django.contrib import messages
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from lensgrading.campaigns.models import Campaign
from lensgrading.campaigns.permissions import campaign_to_run
from lensgrading.errors import InputError, describe
from lensgrading.imports.forms import ImportForm
from lensgrading.imports.locations import UNCONFIRMED_LIFETIME, offered_folders
from lensgrading.imports.planning import ImportRequest, plan_import, start_import
from lensgrading.imports.tables import TABLE_IMPORTS

ROWS_PREVIEWED = 200


def choose_files(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = campaign_to_run(request, pk)
    form = ImportForm(request.POST, request.FILES) if request.method == "POST" else ImportForm()
    if form.is_valid():
        try:
            return _preview(request, campaign, form.to_request())
        except (InputError, OSError) as error:
            form.add_error(None, describe(error))
    context = {
        "campaign": campaign,
        "form": form,
        "folders": offered_folders(),
        "roots": settings.IMPORT_ROOTS,
        "max_bytes": settings.MAX_UPLOAD_BYTES,
        "max_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
    }
    return render(request, "imports/choose.html", context)


choose_files.takes_uploads = True  # type: ignore[attr-defined]


def _preview(request: HttpRequest, campaign: Campaign, wanted: ImportRequest) -> HttpResponse:
    if wanted.kind in TABLE_IMPORTS:
        messages.success(request, TABLE_IMPORTS[wanted.kind](wanted.paths[0], campaign))
        return redirect(campaign)
    ticket = signing.dumps(msgspec.to_builtins(wanted, enc_hook=str), salt=f"import {campaign.pk}")
    context = {"campaign": campaign, "plan": plan_import(wanted, campaign.survey), "ticket": ticket}
    return render(request, "imports/preview.html", context | {"rows": f":{ROWS_PREVIEWED}"})


@require_POST
def start(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = campaign_to_run(request, pk)
    try:
        fields = signing.loads(
            request.POST.get("ticket", ""), salt=f"import {pk}", max_age=UNCONFIRMED_LIFETIME
        )
        wanted = msgspec.convert(fields, ImportRequest, dec_hook=lambda kind, text: Path(text))
        start_import(wanted, campaign)
    except signing.BadSignature:
        messages.error(request, "That preview has expired. Choose the files again.")
        return redirect("import", pk)
    except (InputError, OSError) as error:
        messages.error(request, describe(error))
        return redirect("import", pk)
    return redirect(campaign)
