"""Lens galaxies whose light has known parameters. Each comes with (N, 5): e1, e2, radius, index, flux."""

from dataclasses import replace

import torch
from torch import Tensor

from simulation.dice import Dice
from simulation.galaxies import draw_galaxies, sample_galaxies
from simulation.light import Sersic, ellipticity
from simulation.render import Grid, convolve, draw_sersic
from simulation.spectra import flux_of
from simulation.survey import Survey

MAGNITUDES = {"kids": (15.5, 22.5), "euclid": (14.3, 23.0)}
EFFECTIVE_RADII = (0.15, 8.0)
SERSIC_INDICES = (1.0, 7.5)
SPIRAL_SHARE = 0.25  # of the structured galaxies


def draw_smooth(survey: Survey, grid: Grid, psf: Tensor, dice: Dice) -> tuple[Tensor, Tensor]:
    """One Sérsic profile, or two that are twisted against each other; their mean is the truth."""
    magnitude = _magnitudes(survey, dice)
    radius = (1.1 * 10 ** (-0.1 * (magnitude - 19)) * dice.scatter(0.45)).clamp(*EFFECTIVE_RADII)
    index = torch.where(dice.chance(0.3), dice.uniform(*SERSIC_INDICES), dice.uniform(2, 6))
    e1, e2 = ellipticity(1 - 0.65 * dice.uniform() ** 1.3, dice.angle())
    flux, share = flux_of(magnitude), dice.chance(0.6) * dice.uniform(0.1, 0.5)
    larger, steeper, turn_1, turn_2 = dice.normal(0.5), dice.normal(0.3), dice.normal(0.07), dice.normal(0.07)

    def part(weight: Tensor, apart: Tensor) -> Tensor:
        shape, centre = (e1 + apart * turn_1, e2 + apart * turn_2), dice.offset(apart * dice.normal(0.03))
        size = radius * (apart * larger).exp()
        return draw_sersic(
            Sersic(flux * weight, size, index * (apart * steeper).exp(), *shape, *centre), grid
        )

    images = part(1 - share, -share) + part(share, 1 - share)
    return convolve(images[:, None], psf), torch.cat([e1, e2, radius, index, flux], dim=1)


def draw_structured(survey: Survey, grid: Grid, psf: Tensor, dice: Dice) -> tuple[Tensor, Tensor]:
    """Bulges with discs, bars, rings, arms and dust. No Sérsic profile is theirs, so only flux is known."""
    galaxies = sample_galaxies(survey, _magnitudes(survey, dice), ~dice.chance(SPIRAL_SHARE), dice)
    # What lenses strongly has a bulge.
    galaxies = replace(galaxies, bulge_fraction=galaxies.bulge_fraction.maximum(dice.uniform(0.2, 0.6)))
    flux = flux_of(galaxies.magnitude)
    return draw_galaxies(galaxies, grid, psf, dice), torch.cat([flux.expand(-1, 4) * torch.nan, flux], dim=1)


def _magnitudes(survey: Survey, dice: Dice) -> Tensor:
    bright, faint = MAGNITUDES[survey.finder]
    return dice.uniform(bright + 0.7, faint - 0.7) + dice.uniform(-0.7, 0.7)
