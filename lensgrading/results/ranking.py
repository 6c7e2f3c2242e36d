"""The ranked table: by score, then finder score, then id."""

from collections.abc import Iterator
from typing import Any

from django.db.models import F, QuerySet

from lensgrading.bulk import batches
from lensgrading.campaigns.models import Campaign, Candidate
from lensgrading.crowd.posterior import probability
from lensgrading.known.models import KnownLens
from lensgrading.physics.checks import MEASURED, physical_columns
from lensgrading.physics.dynamics import Cosmology
from lensgrading.physics.models import Measurements
from lensgrading.results.columns import GRADES
from lensgrading.surveys.names import iau_name

Row = dict[str, Any]
RANKING = ("-score", "-priority", "source__survey_id")
BATCH = 2_000
SOURCE_FIELDS = {
    "source": "pk", "id": "survey_id", "ra": "ra", "dec": "dec",
    "catalogue_magnitude": "magnitude", "redshift": "redshift",
    "finder_score": "finder_score", "skip_reason": "skip_reason", "finder_weights": "finder",
}  # fmt: skip
OWN_FIELDS = ("token", "has_stamp", "override", "n_volunteer_votes", "crowd_log_odds", "crowd_status")
CANDIDATE_FIELDS = (
    {name: f"source__{field}" for name, field in SOURCE_FIELDS.items()}
    | {name: name for name in (*(column.name for column in GRADES), *OWN_FIELDS)}
    | {"model": "lens_model__columns"}
)


def ranked_candidates(campaign: Campaign) -> QuerySet[Candidate]:
    return campaign.candidates.filter(withdrawn=False).order_by(*RANKING)


def candidate_rows(campaign: Campaign, candidates: QuerySet[Candidate], first_rank: int = 1) -> Iterator[Row]:
    return _rows(campaign, candidates, CANDIDATE_FIELDS, first_rank)


def page_rows(campaign: Campaign, candidates: QuerySet[Candidate], start: int, count: int) -> list[Row]:
    """The ids come first, so that the rows before the page are not joined to their models."""
    pks = list(candidates.values_list("pk", flat=True)[start : start + count])
    return list(candidate_rows(campaign, candidates.filter(pk__in=pks), start + 1))


def with_other_sources(campaign: Campaign, rows: Iterator[Row]) -> Iterator[Row]:
    """Sources that are not candidates follow those that are, by finder score."""
    rank = 0
    for row in rows:
        rank = row["rank"]
        yield row
    others = campaign.sources.exclude(candidate__withdrawn=False)
    ordered = others.order_by(F("finder_score").desc(nulls_last=True), "survey_id")
    yield from _rows(campaign, ordered, SOURCE_FIELDS, rank + 1)


def cosmology_of(campaign: Campaign) -> Cosmology:
    return Cosmology(campaign.hubble_constant, campaign.omega_matter)


def _rows(
    campaign: Campaign, records: QuerySet[Any], fields: dict[str, str], first_rank: int
) -> Iterator[Row]:
    acronym, cosmology = campaign.survey.acronym, cosmology_of(campaign)
    measurements = Measurements.objects.filter(source__campaign=campaign).values("source", *MEASURED)
    matched = KnownLens.objects.filter(campaign=campaign, source__isnull=False).order_by("-separation", "-pk")
    known = matched.values(
        "source", known_lens=F("name"), known_reference=F("reference"), known_separation=F("separation")
    )
    attached = [each for each in (measurements, known) if each.exists()]

    values = enumerate(records.values_list(*fields.values()).iterator(BATCH), start=first_rank)
    for batch in batches(values, BATCH):
        rows: list[Row] = [dict(zip(fields, cells, strict=True), rank=rank) for rank, cells in batch]
        by_source = {row["source"]: row for row in rows}
        for more in (more for each in attached for more in each.filter(source__in=by_source)):
            by_source[more["source"]].update(more)
        for row in rows:
            row["name"] = iau_name(acronym, row["ra"], row["dec"])
            row.update(row.pop("model", None) or {})
            if row.get("crowd_log_odds") is None:
                row.pop("crowd_status", None)
            else:
                row["crowd_probability"] = float(f"{probability(row['crowd_log_odds']):.4g}")
            if "einstein_radius" in row or "z_lens" in row:
                row.update(physical_columns(row, cosmology))
        yield from rows
