"""Simulated light on real stamps, through their own PSF and with their own noise."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from lensgrading.surveys.stamp import BandStamp, Calibration, Geometry, Stamp
from simulation.arcs import Population, draw_arcs, sample_arcs, visibility
from simulation.canvas import fade_edges
from simulation.dice import Dice
from simulation.galaxies import Features, draw_galaxies, sample_galaxies
from simulation.observing import Seeing, noise_kernels, unit_noise
from simulation.render import Grid, convolve
from simulation.survey import Survey, microjansky
from simulation.systems import EINSTEIN_RADII

ARC_SIGNAL, LOOK_ALIKE_SIGNAL = (25.0, 160.0), (250.0, 900.0)
LOOK_ALIKE_MAGNITUDES = {"kids": (17.5, 19.5), "euclid": (18.5, 21.0)}
SMALLEST_LOOK_ALIKE = {"kids": 2.0, "euclid": 0.7}  # arcsec; the seeing would hide its arms or ring
LOOK_ALIKES = {"spiral": Features(1, 0, 0), "ring": Features(0, 1, 0), "merger": Features(0.3, 0, 1)}


@dataclass(frozen=True)
class MockLens:
    stamp: Stamp
    arcs: Stamp  # alone, and without noise
    einstein_radius: float
    arc_signal: float


def with_arcs(host: Stamp, survey: Survey, dice: Dice, signal: tuple[float, float] = ARC_SIGNAL) -> MockLens:
    arcs = sample_arcs(survey, dice, population=Population(EINSTEIN_RADII[survey.finder]))
    light = _observed(draw_arcs(arcs, _grid(host), torch.ones(1, 1, 1)), host, survey)
    wanted = float(dice.log_uniform(*signal))
    scaled = _at_signal(light, wanted, host, survey)
    empty = _with_flux(host, {name: 0 * band.flux for name, band in host.bands.items()})
    return MockLens(_plus(host, scaled), _plus(empty, scaled), float(arcs.lens.einstein_radius), wanted)


def with_galaxy(sky: Stamp, kind: str | None, survey: Survey, dice: Dice) -> Stamp:
    """A look-alike of that kind, or an elliptical."""
    magnitude = dice.uniform(*LOOK_ALIKE_MAGNITUDES[survey.finder])
    galaxy = sample_galaxies(survey, magnitude, dice.chance(kind is None), dice)
    if kind:
        galaxy = replace(
            galaxy,
            features=LOOK_ALIKES[kind],
            least_axis_ratio=0.55,
            bulge_fraction=galaxy.bulge_fraction.clamp(min=0.15),
            effective_radius=galaxy.effective_radius.clamp(min=SMALLEST_LOOK_ALIKE[survey.finder]),
        )
    light = _observed(fade_edges(draw_galaxies(galaxy, _grid(sky), torch.ones(1, 1, 1), dice)), sky, survey)
    return _plus(sky, _at_signal(light, float(dice.log_uniform(*LOOK_ALIKE_SIGNAL)), sky, survey))


def blank_like(stamp: Stamp, survey: Survey, dice: Dice) -> Stamp:
    """Simulated sky, for a campaign without tiles to cut real sky from."""
    flux = {}
    for name, band in stamp.bands.items():
        noise = unit_noise(torch.tensor([survey.bands[name].noise_correlation]), len(band.flux), dice)[0, 0]
        flux[name] = 0 * band.flux + noise.numpy() * np.float32(band.calibration.sky_noise or 0)
    return _with_flux(stamp, flux)


def empty_sky(survey: Survey, size: int, dice: Dice) -> Stamp:
    """Simulated, with the survey's typical noise and seeing."""
    zeros, psfs = (
        np.zeros((size, size), np.float32),
        Seeing.typical(survey).kernels(survey.pixel_scale).numpy(),
    )
    bands = {
        name: BandStamp(
            zeros,
            zeros + band.sky_noise,
            zeros > 0,
            psf,
            Calibration(band.zero_point, band.sky_noise, "measured", "typical"),
        )
        for (name, band), psf in zip(survey.bands.items(), psfs, strict=True)
    }
    geometry = Geometry(None, None, (size // 2, size // 2), (np.eye(2) * survey.pixel_scale).tolist())
    return blank_like(Stamp(bands, geometry), survey, dice)


def _grid(stamp: Stamp) -> Grid:
    return Grid(len(next(iter(stamp.bands.values())).flux), stamp.geometry.pixel_scale)


def _observed(light: Tensor, stamp: Stamp, survey: Survey) -> dict[str, Tensor]:
    """From (1, bands, S, S) in microjanskys to each band's own unit, but for a common factor."""
    calibrated = all(band.calibration.zero_point is not None for band in stamp.bands.values())
    observed = {}
    for name, band in stamp.bands.items():
        zero_point = band.calibration.zero_point if calibrated else survey.bands[name].zero_point
        blurred = convolve(light[0, list(survey.bands).index(name)], torch.tensor(band.psf))
        observed[name] = blurred.double() / microjansky(zero_point or 0)
    return observed


def _at_signal(light: dict[str, Tensor], signal: float, stamp: Stamp, survey: Survey) -> dict[str, Tensor]:
    name = survey.detection_band
    noise = stamp.bands[name].calibration.sky_noise or 1
    gain = noise_kernels(torch.tensor(survey.bands[name].noise_correlation)).sum()
    behind = torch.tensor(stamp.bands[name].flux).nan_to_num(0) / noise
    seen = visibility(light[name][None] / noise, behind[None], gain, stamp.geometry.pixel_scale)
    return {band: image * signal / seen for band, image in light.items()}


def _plus(stamp: Stamp, light: dict[str, Tensor]) -> Stamp:
    return _with_flux(
        stamp, {name: band.flux + light[name].float().numpy() for name, band in stamp.bands.items()}
    )


def _with_flux(stamp: Stamp, flux: dict[str, np.ndarray]) -> Stamp:
    return replace(stamp, bands={name: replace(band, flux=flux[name]) for name, band in stamp.bands.items()})
