"""Sorting, filtering and searching the ranked table, for pages, the API and downloads alike."""

import math
import re
from typing import Any

import django_filters as filters
from django import forms
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Cos, Power, Radians, Sin

from lensgrading.campaigns.models import Campaign, Candidate, Source
from lensgrading.crowd.posterior import CrowdStatus
from lensgrading.errors import InputError
from lensgrading.grading.rule import Status
from lensgrading.known.models import KnownLens
from lensgrading.results.ranking import RANKING, ranked_candidates

NUMBER = r"(\d+(?:\.\d*)?)"
SEXAGESIMAL = re.compile(
    r"(?:\w+\s+)??J?\s*(\d\d)[:h ]?(\d\d)[:m ]?(\d\d(?:\.\d*)?)?s?"
    r"[\s,]*([-+])(\d\d)[:d° ]?(\d\d)[:m' ]?(\d\d(?:\.\d*)?)?[s\"]?",
    re.IGNORECASE,
)
DEGREES = re.compile(rf"{NUMBER}[\s,;]+([-+]?\d+(?:\.\d*)?)")
SEARCH_RADIUS = 5.0  # arcsec
FEW = 1_000
SORTS = {
    "score": "score",
    "finder_score": "priority",
    "n_votes": "n_votes",
    "id": "source__survey_id",
    "ra": "source__ra",
    "dec": "source__dec",
    "einstein_radius": "lens_model__einstein_radius",
    "model_gain": "lens_model__model_gain",
    "crowd_probability": "crowd_log_odds",
}


class Real(filters.NumberFilter):  # type: ignore[misc]
    field_class = forms.FloatField


class CandidateFilter(filters.FilterSet):  # type: ignore[misc]
    search = filters.CharFilter(method="by_name", max_length=200, label="Name, id or position")
    ra = Real(method="unused", min_value=0, max_value=360, label="RA of a cone's centre, in degrees")
    dec = Real(method="by_cone", min_value=-90, max_value=90, label="Its declination")
    radius = Real(method="unused", min_value=0, max_value=648_000, label="Radius (″)")
    status = filters.ChoiceFilter(choices=Status.choices, empty_label="Any")
    model = filters.ChoiceFilter(
        method="by_model",
        choices=[("ok", "ok"), ("doubtful", "Doubtful"), ("none", "None")],
        empty_label="Any",
        label="Model",
    )
    crowd_status = filters.ChoiceFilter(choices=CrowdStatus.choices, empty_label="Any", label="Volunteers")
    known = filters.ChoiceFilter(
        method="by_known", choices=[("yes", "Known"), ("no", "New")], empty_label="Any", label="Known"
    )
    min_score = Real("score", "gte", min_value=0, max_value=10**7, label="Least score")
    min_finder_score = Real("priority", "gte", min_value=0, max_value=1, label="Least finder score")
    sort = filters.ChoiceFilter(
        method="sorted_by", choices=[(sign + name,) * 2 for name in SORTS for sign in ("-", "")], label="Sort"
    )

    def __init__(self, parameters: Any, campaign: Campaign) -> None:
        super().__init__(parameters, ranked_candidates(campaign))
        self.campaign = campaign

    def unused(self, candidates: QuerySet[Candidate], name: str, value: Any) -> QuerySet[Candidate]:
        """Read by another filter."""
        return candidates

    def by_name(self, candidates: QuerySet[Candidate], name: str, text: str) -> QuerySet[Candidate]:
        found = _found_once(candidates, Q(source__survey_id__icontains=text))
        if place := position_in(text.replace("−", "-")):
            found |= self._near(*place)
        return candidates.filter(found)

    def by_cone(self, candidates: QuerySet[Candidate], name: str, dec: float) -> QuerySet[Candidate]:
        return candidates.filter(self._near(self.form.cleaned_data["ra"], dec, SEARCH_RADIUS))

    def _near(self, ra: float, dec: float, usual_radius: float) -> Q:
        sources = within(
            self.campaign.sources.all(), ra, dec, self.form.cleaned_data["radius"] or usual_radius
        )
        return _found_once(Candidate.objects.all(), Q(source__in=sources.values("pk")))

    def by_model(self, candidates: QuerySet[Candidate], name: str, kind: str) -> QuerySet[Candidate]:
        ok, made = Q(lens_model__model_status="ok"), Q(lens_model__model_status__gt="")
        return candidates.filter({"ok": ok, "doubtful": made & ~ok, "none": ~made}[kind])

    def by_known(self, candidates: QuerySet[Candidate], name: str, kind: str) -> QuerySet[Candidate]:
        known = Exists(KnownLens.objects.filter(source=OuterRef("source")))
        return candidates.filter(known if kind == "yes" else ~known)

    def sorted_by(self, candidates: QuerySet[Candidate], name: str, sort: str) -> QuerySet[Candidate]:
        field = F(SORTS[sort.removeprefix("-")])
        return candidates.order_by(
            (field.desc if sort.startswith("-") else field.asc)(nulls_last=True), *RANKING
        )

    @property
    def keeps_ranks(self) -> bool:
        """Whether a row's place is its rank: unsorted, with all rows or all the accepted."""
        given = {
            name: value
            for name, value in getattr(self.form, "cleaned_data", {}).items()
            if value not in (None, "")
        }
        return given in ({}, {"status": Status.ACCEPTED})

    def chosen(self) -> QuerySet[Candidate]:
        if not self.is_valid():
            raise InputError("; ".join(f"{name}: {' '.join(errors)}" for name, errors in self.errors.items()))
        if (self.form.cleaned_data["ra"] is None) != (self.form.cleaned_data["dec"] is None):
            raise InputError("A cone needs both ra and dec.")
        return self.qs


def filter_for(campaign: Campaign, parameters: Any) -> CandidateFilter:
    parameters = parameters.copy()
    if parameters.get("rows") == "accepted":
        parameters["status"] = Status.ACCEPTED
    return CandidateFilter(parameters, campaign)


def position_in(text: str) -> tuple[float, float, float] | None:
    """Degrees, and the arcseconds by which a name as short as J0946+1006 may be off."""
    if match := DEGREES.fullmatch(text):
        return float(match[1]), float(match[2]), SEARCH_RADIUS
    if match := SEXAGESIMAL.fullmatch(text):
        hours, minutes, seconds, sign, degrees, arcminutes, arcseconds = match.groups()
        # Names are truncated, so the object lies about half a last digit beyond.
        step = 10.0 ** -len(seconds.partition(".")[2]) if seconds else 60
        ra = 15 * (int(hours) + int(minutes) / 60 + (float(seconds or 0) + step / 2) / 3600)
        dec = int(degrees) + int(arcminutes) / 60 + float(arcseconds or 30) / 3600
        return ra, -dec if sign == "-" else dec, max(SEARCH_RADIUS, 9 * step, 0 if arcseconds else 45)
    return None


def within(sources: QuerySet[Source], ra: float, dec: float, radius: float) -> QuerySet[Source]:
    """By the haversine, within a strip of declination that an index finds."""
    degrees = radius / 3600
    haversine = Power(Sin(Radians(F("dec") - dec) / 2), 2) + (
        math.cos(math.radians(dec)) * Cos(Radians("dec")) * Power(Sin(Radians(F("ra") - ra) / 2), 2)
    )
    strip = sources.filter(dec__range=(dec - degrees, dec + degrees))
    return strip.alias(haversine=haversine).filter(
        haversine__lte=math.sin(math.radians(min(degrees, 180)) / 2) ** 2
    )


def _found_once(candidates: QuerySet[Candidate], condition: Q) -> Q:
    """A search is slow, so a short list of its matches serves both the count and the page."""
    pks = list(candidates.filter(condition).order_by().values_list("pk", flat=True)[:FEW])
    return Q(pk__in=pks) if len(pks) < FEW else condition
