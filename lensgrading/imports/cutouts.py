"""The job that makes a candidate of every ready-made stamp."""

import hashlib
from collections import Counter
from typing import Any

import msgspec
from django.db import transaction

from lensgrading.campaigns.candidates import priority_of
from lensgrading.campaigns.models import Alias, Campaign, Candidate, Source
from lensgrading.errors import InputError
from lensgrading.finders.weights import finder_of
from lensgrading.imports.merging import is_better, same_object
from lensgrading.imports.orders import CutoutsOrder
from lensgrading.imports.stamps import cut_stamps_needed
from lensgrading.jobs.running import Progress
from lensgrading.known.matching import match_known_lenses
from lensgrading.modelling.orders import model_again
from lensgrading.surveys.mosaic import Mosaic
from lensgrading.surveys.recognition import stem_of
from lensgrading.surveys.scoring import score_cutouts
from lensgrading.surveys.stamp import Stamp
from lensgrading.surveys.stamping import centre_stamp


def import_cutouts(campaign: Campaign, arguments: dict[str, Any], progress: Progress) -> str:
    cutouts = msgspec.convert(arguments, CutoutsOrder).cutouts
    finder = finder_of(campaign)
    added, known = 0, 0
    skips: Counter[str] = Counter()
    problems: list[str] = []
    for mosaic, scored in score_cutouts(cutouts, campaign.survey, finder, problems):
        try:
            stamp = centre_stamp(mosaic)
            source = Source(
                campaign=campaign,
                survey_id=mosaic.files.name,
                ra=stamp.geometry.ra,
                dec=stamp.geometry.dec,
                from_cutout=True,
                cutout_digest=_digest(mosaic, stamp),
                finder=finder.identity,
                **vars(scored),
            )
            is_new = _store(source, stamp, mosaic)
        except InputError as error:
            problems.append(str(error))
            continue
        added, known = added + is_new, known + (not is_new)
        skips.update(filter(None, [scored.skip_reason]))
        progress("Scoring", (added + known) / len(cutouts))
    match_known_lenses(campaign, campaign.sources.filter(from_cutout=True), [])
    lines = [
        f"{added:,} new, {known:,} already in the campaign.",
        *(f"  {count:,} not scored: {reason}" for reason, count in skips.items()),
        *cut_stamps_needed(campaign, progress, {}),
    ]
    if problems:
        raise InputError("\n".join(problems + lines))
    return "\n".join(lines)


def _digest(mosaic: Mosaic, stamp: Stamp) -> str:
    """Knows a file again, though its id may change with the files imported beside it."""
    pixels = mosaic.main.planes["image"].stored
    return hashlib.sha256(
        f"{stem_of(mosaic.path.name)} {stamp.geometry.ra}".encode() + pixels.tobytes()
    ).hexdigest()


@transaction.atomic
def _store(new: Source, stamp: Stamp, mosaic: Mosaic) -> bool:
    sources = new.campaign.locked().sources
    old = sources.filter(from_cutout=True, cutout_digest=new.cutout_digest).first()
    if old is None and (old := sources.filter(survey_id=new.survey_id).first()):
        # Without positions, other pixels must be taken for another object.
        unplaced = old.from_cutout and None in (old.ra, new.ra)
        if unplaced or not same_object(new, old):
            raise InputError(
                f"{mosaic.path}: the campaign has another object with the id {old}; rename the file"
            )
    if old and old.survey_id != new.survey_id:
        Alias.objects.get_or_create(campaign=new.campaign, survey_id=new.survey_id, defaults={"source": old})

    if old and is_better(old, new):
        sources.filter(pk=old.pk).update(from_cutout=True)
        _candidate_for(old)
        return False
    if old:
        for field in ("pk", "survey_id", "magnitude", "redshift", "photometry"):
            setattr(new, field, getattr(old, field))
    new.save()
    candidate = _candidate_for(new, has_stamp=True, stamp_is_current=True, stamp_bands=list(stamp.bands))
    stamp.save(candidate.stamp_path)
    if old and old.cutout_digest != new.cutout_digest:
        model_again(new.campaign, [candidate.pk])
    return old is None


def _candidate_for(source: Source, **fields: object) -> Candidate:
    fields |= {"withdrawn": False, "priority": priority_of(source)}
    return Candidate.objects.update_or_create(campaign=source.campaign, source=source, defaults=fields)[0]
