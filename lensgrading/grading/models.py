from django.db import models

from lensgrading.campaigns.models import Candidate, Member
from lensgrading.grading.rule import Grade


class Vote(models.Model):
    """The record from which every score and status is derived. Ids give the order of casting."""

    candidate = models.ForeignKey(Candidate, models.PROTECT, related_name="votes", db_index=False)
    grader = models.ForeignKey(Member, models.PROTECT, related_name="votes")
    grade = models.CharField(max_length=5, choices=Grade)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["candidate", "grader"], name="one_vote_each"),
            models.CheckConstraint(condition=models.Q(grade__in=Grade.values), name="known_grade"),
        )

    def __str__(self) -> str:
        return self.grade
