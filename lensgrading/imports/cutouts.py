"""The job that makes a candidate of every ready-made stamp."""

from collections import Counter
from typing import Any

import msgspec
from django.db import transaction

from inference.finder import Finder, shipped_finder
from lensgrading.campaigns.candidates import priority_of
from lensgrading.campaigns.models import Campaign, Candidate, Source
from lensgrading.errors import InputError
from lensgrading.imports.merging import is_better, same_object
from lensgrading.imports.orders import CutoutsOrder
from lensgrading.jobs.running import Progress
from lensgrading.surveys.mosaic import Mosaic
from lensgrading.surveys.scoring import score_centre
from lensgrading.surveys.stamping import centre_stamp


def import_cutouts(campaign: Campaign, arguments: dict[str, Any], progress: Progress) -> str:
    cutouts = msgspec.convert(arguments, CutoutsOrder).cutouts
    finder = shipped_finder(campaign.survey.finder)
    outcomes: Counter[str] = Counter()
    problems = []
    for done, files in enumerate(cutouts, start=1):
        try:
            outcomes.update(_import_cutout(campaign, Mosaic(files, campaign.survey), finder))
        except InputError as error:
            problems.append(str(error))
        progress("Scoring", done / len(cutouts))
    report = (
        f"{outcomes.pop('new', 0):,} new candidates, {outcomes.pop('known', 0):,} already in the campaign."
    )
    lines = [report, *(f"  {count:,} not scored: {reason}" for reason, count in outcomes.items())]
    if problems:
        raise InputError("\n".join(problems + lines))
    return "\n".join(lines)


def _import_cutout(campaign: Campaign, mosaic: Mosaic, finder: Finder) -> list[str]:
    scored = score_centre(mosaic, finder)
    stamp = centre_stamp(mosaic)
    new = Source(
        campaign=campaign, survey_id=mosaic.files.name, ra=stamp.geometry.ra, dec=stamp.geometry.dec,
        from_cutout=True, finder=finder.identity, **vars(scored),
    )  # fmt: skip
    with transaction.atomic():
        old = campaign.locked().sources.filter(survey_id=new.survey_id).first()
        if old and not same_object(new, old):
            raise InputError(
                f"{mosaic.path}: the campaign has another object with the id {old}; rename the file"
            )
        if old and old.from_cutout and is_better(old, new):
            return ["known"]
        if old:
            new.pk, new.magnitude, new.redshift = old.pk, old.magnitude, old.redshift
        new.save()
        fields = {
            "priority": priority_of(new), "withdrawn": False,
            "has_stamp": True, "stamp_is_current": True, "stamp_bands": list(stamp.bands),
        }  # fmt: skip
        candidate, _ = Candidate.objects.update_or_create(campaign=campaign, source=new, defaults=fields)
        stamp.save(candidate.stamp_path)
    return ["known" if old else "new", *filter(None, [scored.skip_reason])]
