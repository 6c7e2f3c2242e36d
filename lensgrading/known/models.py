from django.db import models

from lensgrading.campaigns.models import Campaign, Source


class KnownLens(models.Model):
    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="known_lenses")
    listed_in = models.TextField()
    name = models.TextField()
    ra = models.FloatField()
    dec = models.FloatField()
    reference = models.TextField(blank=True)
    remarks = models.TextField(blank=True)

    # Derived from the imports.
    in_area = models.BooleanField(default=False)
    source = models.ForeignKey(Source, models.SET_NULL, null=True, related_name="known_lenses")
    separation = models.FloatField(null=True)
    removed_by = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.name
