"""Judging a finder on cutouts of known kind, beside what their brightness alone would score."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from inference.finder import Finder
from inference.metrics import Scores, auroc, recall_at
from lensgrading.errors import InputError
from lensgrading.surveys.cutout_discovery import discover_cutouts
from lensgrading.surveys.mosaic import Mosaic
from lensgrading.surveys.scoring import score_cutouts
from lensgrading.surveys.stamping import centre_stamp
from simulation.survey import Survey

FALSE_POSITIVE_RATE = 0.02
THRESHOLD = 0.5
APERTURE = 2.0  # arcsec in radius


@dataclass(frozen=True)
class Sample:
    scores: Scores
    brightness: Scores  # signal to noise in the aperture, which needs no zero point

    @classmethod
    def of(cls, paths: Sequence[Path], survey: Survey, finder: Finder) -> "Sample":
        discovery = discover_cutouts(paths, survey)
        scored = score_cutouts(discovery.found, survey, finder, discovery.problems)
        rows = [(result.finder_score, _brightness(mosaic)) for mosaic, result in scored]
        if discovery.problems:
            raise InputError("\n".join(discovery.problems))
        return cls(*np.array(rows, float).T)

    @property
    def passing(self) -> str:
        return f"{(self.scores >= THRESHOLD).sum()} of {len(self.scores)} pass {THRESHOLD}"


def compare(lenses: Sample, non_lenses: Sample) -> list[str]:
    rankings = {
        "finder": (lenses.scores, non_lenses.scores),
        "brightness alone": (lenses.brightness, non_lenses.brightness),
    }
    return [
        f"{name}: AUROC {auroc(*scores):.3f}, recall {recall_at(*scores, FALSE_POSITIVE_RATE):.0%} "
        f"where {FALSE_POSITIVE_RATE:.0%} of non-lenses pass"
        for name, scores in rankings.items()
    ]


def _brightness(mosaic: Mosaic) -> float:
    band = centre_stamp(mosaic).bands[mosaic.main.name]
    inside = np.hypot(*(np.indices(band.flux.shape) - len(band.flux) // 2)) * mosaic.pixel_scale < APERTURE
    return float(
        np.nansum(band.flux[inside]) / np.sqrt(inside.sum()) / (band.calibration.sky_noise or np.nan)
    )
