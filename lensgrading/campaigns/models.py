import secrets
import uuid
from functools import cached_property
from pathlib import Path

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.db.models.functions import Lower
from django.urls import reverse

from lensgrading.grading.rule import Rule, Status
from lensgrading.surveys.names import iau_name
from simulation.survey import Survey, built_in_survey, parse_survey


def new_invitation() -> str:
    return secrets.token_urlsafe(24)


class Campaign(models.Model):
    name = models.CharField(
        max_length=100, validators=[RegexValidator(r"^[^\x00-\x1f]+\Z", "A name is one line.")]
    )
    survey_name = models.CharField(max_length=100)
    survey_description = models.TextField(blank=True)  # empty for a built-in survey
    simulated = models.BooleanField(default=False)
    invitation = models.CharField(max_length=40, unique=True, default=new_invitation)
    created = models.DateTimeField(auto_now_add=True)

    finder = models.CharField(max_length=40, blank=True)  # empty for the shipped one
    finder_threshold = models.FloatField(default=0.5, validators=[MinValueValidator(0), MaxValueValidator(1)])
    top_n = models.PositiveIntegerField(null=True, blank=True, validators=[MaxValueValidator(10**9)])

    sure_points = models.PositiveSmallIntegerField(default=10, validators=[MaxValueValidator(1000)])
    maybe_points = models.PositiveSmallIntegerField(default=4)
    no_points = models.PositiveSmallIntegerField(default=0)
    panel_size = models.PositiveSmallIntegerField(
        default=7, validators=[MinValueValidator(1), MaxValueValidator(1000)]
    )
    accept_threshold = models.PositiveIntegerField(null=True, blank=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(
                Lower("name"),
                name="campaign_name",
                violation_error_message="A campaign has this name already.",
            ),
        )

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("campaign", args=[self.pk])

    @cached_property
    def survey(self) -> Survey:
        return (
            parse_survey(self.survey_description)
            if self.survey_description
            else built_in_survey(self.survey_name)
        )

    @property
    def rule(self) -> Rule:
        return Rule(
            self.sure_points, self.maybe_points, self.no_points, self.panel_size, self.accept_threshold
        )

    def locked(self) -> "Campaign":
        """The current row, held until the transaction ends, so that writers take turns."""
        return Campaign.objects.select_for_update(no_key=True).get(pk=self.pk)


class Role(models.TextChoices):
    ADMIN = "admin"
    GRADER = "grader"
    REMOVED = "removed"  # has no access, but their votes stay


class Member(models.Model):
    """A seat on a campaign's panel. Graders known only from imported votes have no user."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="members")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="memberships")
    name = models.CharField(max_length=200)
    role = models.CharField(max_length=10, choices=Role, default=Role.GRADER)
    invitation = models.CharField(max_length=40, unique=True, default=new_invitation)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["campaign", "user"], name="one_seat_per_user"),
            models.UniqueConstraint("campaign", Lower("name"), name="member_name"),
        )

    def __str__(self) -> str:
        return self.name


class Tile(models.Model):
    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="tiles")
    name = models.TextField()
    fingerprint = models.CharField(max_length=64, db_index=True)
    files = models.JSONField()
    zero_point_offsets = models.JSONField(default=dict)
    funnel = models.JSONField(default=list)
    recipe = models.CharField(max_length=64, blank=True)  # of its last finished import

    def __str__(self) -> str:
        return self.name

    @property
    def removed_sources_path(self) -> Path:
        return settings.HOME / "tiles" / f"{self.pk}.safetensors"


class Source(models.Model):
    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="sources", db_index=False)
    survey_id = models.TextField()
    ra = models.FloatField(null=True)
    dec = models.FloatField(null=True)
    magnitude = models.FloatField(null=True)
    redshift = models.FloatField(null=True)
    tile = models.ForeignKey(Tile, models.RESTRICT, null=True, related_name="sources")
    from_cutout = models.BooleanField(default=False)  # and so always a candidate
    cutout_digest = models.CharField(max_length=64, blank=True)

    finder_score = models.FloatField(null=True)
    finder = models.CharField(max_length=40, blank=True)
    skip_reason = models.CharField(max_length=100, blank=True)
    coverage = models.FloatField(default=0)
    noise = models.FloatField(null=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["campaign", "survey_id"], name="source_once"),)
        indexes = (
            models.Index(
                fields=["campaign", "finder_score"],
                condition=models.Q(from_cutout=False),
                name="finders_choice",
            ),
            models.Index(
                fields=["campaign", "skip_reason"], condition=models.Q(finder_score=None), name="unscored"
            ),
            models.Index(fields=["campaign", "dec"]),
            models.Index(
                fields=["cutout_digest"], condition=models.Q(from_cutout=True), name="cutout_digest"
            ),
        )

    def __str__(self) -> str:
        return self.survey_id

    @property
    def name(self) -> str:
        return iau_name(self.campaign.survey.acronym, self.ra, self.dec)


class Alias(models.Model):
    """Another id of a source, from another release, tile or file. Imported votes may use it."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="aliases", db_index=False)
    source = models.ForeignKey(Source, models.CASCADE, related_name="aliases")
    survey_id = models.TextField()

    class Meta:
        constraints = (models.UniqueConstraint(fields=["campaign", "survey_id"], name="alias_once"),)

    def __str__(self) -> str:
        return self.survey_id


IN_QUEUE = models.Q(withdrawn=False, has_stamp=True, panel_is_full=False)


class Candidate(models.Model):
    """A source put before the graders, who know it only by its token."""

    UNSCORED = -1.0

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="candidates")
    source = models.OneToOneField(Source, models.CASCADE, related_name="candidate")
    token = models.UUIDField(unique=True, default=uuid.uuid4)
    priority = models.FloatField(default=UNSCORED)  # the finder's score, where the queue can index it
    # The row outlives a raised threshold, so that a vote already on its way still lands.
    withdrawn = models.BooleanField(default=False)
    has_stamp = models.BooleanField(default=False)
    stamp_bands = models.JSONField(default=list)
    stamp_is_current = models.BooleanField(default=False)

    # Derived from the votes. The three counts are the panel's; n_votes counts all.
    n_sure = models.PositiveIntegerField(default=0)
    n_maybe = models.PositiveIntegerField(default=0)
    n_no = models.PositiveIntegerField(default=0)
    n_votes = models.PositiveIntegerField(default=0)
    panel_is_full = models.BooleanField(default=False)
    score = models.PositiveIntegerField(default=0)
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)

    class Meta:
        indexes = (
            models.Index(fields=["campaign", "-priority", "id"], condition=IN_QUEUE, name="queue"),
            models.Index(fields=["campaign", "-score", "-priority"]),
        )

    def __str__(self) -> str:
        return str(self.token)

    @property
    def stamp_path(self) -> Path:
        return settings.HOME / "stamps" / self.token.hex[:2] / f"{self.token.hex}.safetensors"
