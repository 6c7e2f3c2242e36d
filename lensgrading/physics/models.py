from django.db import models

from lensgrading.campaigns.models import Source


class Measurements(models.Model):
    """What an admin has attached to a source."""

    source = models.OneToOneField(Source, models.CASCADE, related_name="measurements")
    z_lens = models.FloatField(null=True)
    z_source = models.FloatField(null=True)
    velocity_dispersion = models.FloatField(null=True)
    velocity_dispersion_err = models.FloatField(null=True)
    aperture_radius = models.FloatField(null=True)
    log_stellar_mass = models.FloatField(null=True)

    def __str__(self) -> str:
        return f"of {self.source}"
