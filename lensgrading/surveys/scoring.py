"""Running the finder over positions in a tile or cutout."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from inference.finder import Finder
from inference.preprocess import measure_noise
from lensgrading.surveys.mosaic import Cuts, Mosaic
from lensgrading.surveys.sky import Floats
from simulation.survey import microjansky


@dataclass(frozen=True)
class Scored:
    finder_score: float | None
    skip_reason: str = ""
    coverage: float = 0.0  # the share of the stamp's pixels, over all bands, that are usable
    noise: float | None = None  # microjanskys in a square arcsecond of the main band

    @classmethod
    def off_the_image(cls, ra: float, dec: float) -> "Scored":
        return cls(None, "outside the image" if np.isfinite(ra + dec) else "no position in the catalogue")


def score_positions(mosaic: Mosaic, finder: Finder, ra: Floats, dec: Floats) -> Iterator[tuple[int, Scored]]:
    """Each result with the index of its position."""
    inside = mosaic.main.footprint.contains(ra, dec)
    for index in np.flatnonzero(~inside).tolist():
        yield index, Scored.off_the_image(ra[index], dec[index])
    within = np.flatnonzero(inside)
    for cuts in mosaic.cut(ra[within], dec[within]):
        yield from zip(within[cuts.indices].tolist(), _score_cuts(cuts, mosaic, finder), strict=True)


def score_centre(mosaic: Mosaic, finder: Finder) -> Scored:
    ra, dec = np.array([mosaic.main.footprint.centre]).T
    return next(score_positions(mosaic, finder, ra, dec))[1]


def _score_cuts(cuts: Cuts, mosaic: Mosaic, finder: Finder) -> list[Scored]:
    survey = mosaic.survey
    masked = {band: windows.masked() for band, windows in cuts.bands.items()}
    usable = [np.isfinite(flux).mean(axis=(1, 2)) for flux in masked.values()]
    coverage = np.sum(usable, axis=0) / len(survey.bands)
    if survey.detection_band not in masked:
        return [Scored(None, f"no {survey.detection_band} image", share) for share in coverage.tolist()]

    scores = finder.score(finder_input(masked, mosaic, finder), mosaic.pixel_scale)
    zero_point = mosaic.zero_point(mosaic.main.name)
    unit = np.nan if zero_point is None else microjansky(zero_point) / mosaic.pixel_scale
    noises = measure_noise(torch.from_numpy(masked[survey.detection_band])).double() * unit
    rows = zip(scores.values.tolist(), scores.skip_reasons, coverage.tolist(), noises.tolist(), strict=True)
    return [
        Scored(None if reason else score, reason, share, noise if np.isfinite(noise) else None)
        for score, reason, share, noise in rows
    ]


def finder_input(
    masked: dict[str, NDArray[np.float32]], mosaic: Mosaic, finder: Finder
) -> NDArray[np.float32]:
    """The middle of each stamp, with the survey's bands in the finder's order."""
    survey = mosaic.survey
    feeds = {
        survey.bands[band].finder_band or band: flux
        for band, flux in masked.items()
        if band != survey.detection_band
    }
    feeds[finder.survey.detection_band] = main = masked[survey.detection_band]
    margin = max(0, (main.shape[-1] - finder.view.stamp_pixels(mosaic.pixel_scale)) // 2)
    size, middle = main.shape[-1] - 2 * margin, slice(margin, main.shape[-1] - margin)
    pixels = np.full((len(main), len(finder.survey.bands), size, size), np.nan, np.float32)
    for channel, band in enumerate(finder.survey.bands):
        if band in feeds:
            pixels[:, channel] = feeds[band][:, middle, middle]
    return pixels
