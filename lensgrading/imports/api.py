from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from lensgrading.api import validated
from lensgrading.campaigns.permissions import campaign_to_run
from lensgrading.errors import InputError, describe
from lensgrading.imports.forms import KINDS, ImportForm
from lensgrading.imports.planning import plan_import, start_import
from lensgrading.imports.tables import TABLE_IMPORTS
from lensgrading.jobs.api import JobState
from lensgrading.surveys.selections import SELECTIONS


class Import(serializers.Serializer[Any]):
    kind = serializers.ChoiceField(KINDS)
    uploads = serializers.ListField(child=serializers.FileField(allow_empty_file=True), required=False)
    folder = serializers.CharField(required=False, help_text="Or a path under the server's import folders")
    catalogue = serializers.FileField(required=False, allow_empty_file=True)
    selection = serializers.ChoiceField(list(SELECTIONS), required=False)
    cuts = serializers.CharField(required=False, help_text="One on each line")
    dry_run = serializers.BooleanField(
        default=False, help_text="Only say which tiles or cutouts are recognised"
    )


class Imported(serializers.Serializer[Any]):
    report = serializers.CharField(required=False, help_text="Of a table")
    recognised = serializers.DictField(required=False)
    ignored = serializers.DictField(required=False)
    problems = serializers.ListField(child=serializers.CharField(), required=False)
    jobs = JobState(many=True, required=False)


@extend_schema(summary="Import tiles, cutouts or a table (admins)", request=Import, responses=Imported)
@api_view(["POST"])
def imports(request: Request, pk: int) -> Response:
    campaign, given = campaign_to_run(request, pk), validated(Import, request.data)
    if not (form := ImportForm(given, request.FILES)).is_valid():
        raise ValidationError(dict(form.errors))
    if given["dry_run"] and given["kind"] in TABLE_IMPORTS:
        raise InputError("A table has no dry run.")
    try:
        wanted = form.to_request()
        if wanted.kind in TABLE_IMPORTS:
            return Response({"report": TABLE_IMPORTS[wanted.kind](wanted.paths[0], campaign)})
        plan = plan_import(wanted, campaign.survey)
        jobs = [] if given["dry_run"] else start_import(wanted, campaign)
    except OSError as error:
        raise InputError(describe(error)) from error
    ignored = {str(path): why for path, why in plan.discovery.ignored}
    found = {"recognised": dict(plan.recognised), "ignored": ignored, "problems": plan.discovery.problems}
    return Response(found | {"jobs": JobState(jobs, many=True).data})


imports.takes_uploads = True  # type: ignore[attr-defined]
