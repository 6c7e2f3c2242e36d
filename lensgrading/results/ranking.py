"""The ranked table: by score, then finder score, then id."""

from collections.abc import Iterator
from typing import Any

from django.db.models import F, QuerySet

from lensgrading.campaigns.models import Campaign, Candidate
from lensgrading.grading.rule import Status
from lensgrading.results.columns import GRADES
from lensgrading.surveys.names import iau_name

Row = dict[str, Any]
SOURCE_FIELDS = {
    "id": "survey_id", "ra": "ra", "dec": "dec",
    "finder_score": "finder_score", "skip_reason": "skip_reason", "finder_weights": "finder",
}  # fmt: skip
CANDIDATE_FIELDS = {name: f"source__{field}" for name, field in SOURCE_FIELDS.items()} | {
    name: name for name in (*(column.name for column in GRADES), "token", "has_stamp")
}


def ranked_candidates(campaign: Campaign, *, accepted: bool = False) -> QuerySet[Candidate]:
    candidates = campaign.candidates.filter(withdrawn=False).order_by(
        "-score", "-priority", "source__survey_id"
    )
    return candidates.filter(status=Status.ACCEPTED) if accepted else candidates


def candidate_rows(campaign: Campaign, candidates: QuerySet[Candidate], first_rank: int = 1) -> Iterator[Row]:
    return _rows(campaign, candidates, CANDIDATE_FIELDS, first_rank)


def ranked_rows(campaign: Campaign, *, accepted: bool = False, all_sources: bool = False) -> Iterator[Row]:
    """Sources that are not candidates follow those that are, by finder score."""
    rank = 0
    for row in candidate_rows(campaign, ranked_candidates(campaign, accepted=accepted)):
        rank = row["rank"]
        yield row
    if all_sources:
        others = campaign.sources.exclude(candidate__withdrawn=False)
        yield from _rows(
            campaign,
            others.order_by(F("finder_score").desc(nulls_last=True), "survey_id"),
            SOURCE_FIELDS,
            rank + 1,
        )


def _rows(
    campaign: Campaign, records: QuerySet[Any], fields: dict[str, str], first_rank: int
) -> Iterator[Row]:
    acronym = campaign.survey.acronym
    for rank, values in enumerate(records.values_list(*fields.values()).iterator(), start=first_rank):
        row = dict(zip(fields, values, strict=True))
        yield row | {"rank": rank, "name": iau_name(acronym, row["ra"], row["dec"])}
