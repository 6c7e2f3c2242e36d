import os
import socket
from datetime import timedelta

from django.db import models
from django.db.models import Q
from django.db.models.functions import Now

from lensgrading.campaigns.models import Campaign

LEASE = timedelta(seconds=30)


def worker_name(pid: int | None = None) -> str:
    return f"{socket.gethostname()}:{pid or os.getpid()}"


class Kind(models.TextChoices):
    TILE = "tile"
    OUTSIDERS = "outsiders"
    CUTOUTS = "cutouts"
    STAMPS = "stamps"
    FINE_TUNING = "fine-tuning"
    RERANKING = "reranking"


class State(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


class Jobs(models.QuerySet["Job"]):
    def unfinished(self) -> "Jobs":
        return self.filter(state__in=[State.QUEUED, State.RUNNING])

    def claimable(self) -> "Jobs":
        """Those that wait, and those whose worker has stopped renewing its lease."""
        return self.filter(Q(state=State.QUEUED) | Q(state=State.RUNNING, lease_until__lt=Now()))

    def held_by(self, worker: str) -> "Jobs":
        return self.filter(state=State.RUNNING, worker=worker)

    def requeue(self) -> int:
        return self.update(state=State.QUEUED, attempts=0, progress=0, stage="", report="", traceback="")

    def fail(self, report: str, traceback: str = "") -> int:
        return self.update(state=State.FAILED, report=report, traceback=traceback, stage="")


class Job(models.Model):
    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="jobs")
    kind = models.CharField(max_length=20, choices=Kind)
    title = models.TextField()
    arguments = models.JSONField(default=dict)
    created = models.DateTimeField(auto_now_add=True)

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    worker = models.CharField(max_length=300, blank=True)
    lease_until = models.DateTimeField(null=True)
    attempts = models.PositiveSmallIntegerField(default=0)

    stage = models.CharField(max_length=100, blank=True)
    progress = models.FloatField(default=0)
    report = models.TextField(blank=True)
    traceback = models.TextField(blank=True)

    objects = Jobs.as_manager()

    def __str__(self) -> str:
        return self.title

    @property
    def is_finished(self) -> bool:
        return self.state in (State.DONE, State.FAILED)
