"""Lensed images of clumpy, distant galaxies."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from simulation.dice import Dice
from simulation.light import Sersic, ellipticity
from simulation.mass import Lens, Partner
from simulation.render import Grid, convolve, draw_lensed, draw_sersic
from simulation.spectra import OLD_STARS, YOUNG_STARS, band_ratios
from simulation.survey import Survey

# Median, smallest and largest Einstein radius, in arcseconds, of lenses that each finder can see.
EINSTEIN_RADII = {"kids": (2.1, 0.85, 5.0), "euclid": (0.82, 0.3, 4.5)}
CLUMPS = 2
OFF_CENTRE_SHARE, ONE_SIDED_SHARE = 0.07, 0.22
REFINEMENT = (384, 128)  # enough for sources without steep cusps


@dataclass(frozen=True)
class Arcs:
    lens: Lens
    sources: list[Sersic]  # their fluxes sum to 1
    colours: Tensor
    partner: Partner  # without mass, unless the lens is in a group


class Population(NamedTuple):
    radii: tuple[float, float, float]  # as in EINSTEIN_RADII
    large_share: float = 0.0  # of sources that are near and large, as spectroscopic searches find them
    heaviest_partner: float = 0.5  # in the lens's Einstein radii


def sample_arcs(survey: Survey, dice: Dice, groups: int = 0, population: Population | None = None) -> Arcs:
    """The first `groups` lenses have a second deflector."""
    population = population or Population(EINSTEIN_RADII[survey.finder])
    median, smallest, largest = population.radii
    in_group = torch.arange(dice.count, device=dice.device)[:, None] < groups
    radius = median * dice.scatter(0.42) * torch.where(in_group, 1.5, 1)
    outside = (radius < smallest) | (radius > largest)
    radius = torch.where(outside, dice.log_uniform(smallest, largest), radius)
    lens = Lens(
        radius,
        *ellipticity(1 - 0.6 * dice.uniform(0.03, 1) ** 1.4, dice.angle()),
        *dice.offset(dice.normal(0.06) * (radius / median).sqrt()),
        # A group's dark halo need not be centred on any one galaxy.
        *dice.offset(
            radius * torch.where(dice.chance(OFF_CENTRE_SHARE), dice.uniform(0.1, 0.5), dice.normal(0.04))
        ),
    )
    redshift = dice.uniform(0.7, 3.2)
    young = band_ratios(survey, YOUNG_STARS, redshift, dice.normal(0.45) + 0.2)
    old = band_ratios(survey, OLD_STARS, redshift.clamp(max=1.3), dice.normal(0.2))
    colours = torch.lerp(young, old, dice.chance(0.15) * dice.uniform())
    partner = Partner(
        in_group * radius * dice.uniform(0.15, population.heaviest_partner),
        *dice.offset(radius * dice.uniform(0.5, 2)),
    )
    return Arcs(lens, _clumpy_sources(lens, population.large_share, dice), colours, partner)


def _clumpy_sources(lens: Lens, large_share: float, dice: Dice) -> list[Sersic]:
    einstein_radius = lens.einstein_radius
    size = dice.log_uniform(0.05, 0.32) * einstein_radius.sqrt()
    # Compact sources far from the axis give two dots, which nobody can tell from neighbours.
    reach = (0.3 * einstein_radius + 1.6 * size).minimum(0.75 * einstein_radius)
    distance = reach * dice.uniform(0.003, 1) ** 0.6
    # Large ones out there give a single arc, whose counter-image the galaxy hides.
    one_sided = dice.chance(ONE_SIDED_SHARE)
    size = torch.where(one_sided, einstein_radius * dice.uniform(0.1, 0.22), size)
    x, y = dice.offset(torch.where(one_sided, einstein_radius * dice.uniform(0.35, 0.85), distance))
    x, y = x + lens.x, y + lens.y
    if large_share:
        size = torch.where(dice.chance(large_share), einstein_radius * dice.uniform(0.18, 0.6), size)
    shares = dice.chance(0.6, CLUMPS) * dice.uniform(0.04, 0.3, CLUMPS)

    def shape() -> tuple[Tensor, Tensor]:
        return ellipticity(dice.uniform(0.3, 1), dice.angle())

    main = Sersic(1 - shares.sum(1, keepdim=True), size, dice.log_uniform(0.5, 2.5), *shape(), x, y)
    sources = [main]
    for share in shares.split(1, dim=1):
        shift_x, shift_y = dice.offset(size * dice.uniform(0.4, 2))
        radius, index = size * dice.uniform(0.2, 0.6), dice.uniform(0.5, 1)
        sources.append(Sersic(share, radius, index, *shape(), x + shift_x, y + shift_y))
    return sources


def draw_arcs(arcs: Arcs, grid: Grid, psf: Tensor) -> Tensor:
    """Noiseless images, (N, bands, S, S), of sources with unit flux in the detection band."""
    lensed = draw_lensed(arcs.lens, arcs.sources, grid, REFINEMENT, arcs.partner)
    return convolve(lensed[:, None], psf) * arcs.colours[..., None, None]


def draw_partners(arcs: Arcs, groups: int, grid: Grid, psf: Tensor, dice: Dice) -> Tensor:
    """The groups' second galaxies, beside lens galaxies of unit flux: (groups, bands, S, S)."""
    dice = dice.times(groups)
    radius, x, y = (field[:groups] for field in arcs.partner)
    # Faber and Jackson: light grows as the square of the Einstein radius, and a satellite has lost its halo.
    flux = (radius / arcs.lens.einstein_radius[:groups]) ** 2 * dice.uniform(1, 2.5)
    shape = ellipticity(dice.uniform(0.5, 1), dice.angle())
    light = Sersic(flux, radius * dice.uniform(0.4, 1), dice.uniform(2, 4), *shape, x, y)
    return convolve(draw_sersic(light, grid)[:, None], psf)


def visibility(arcs: Tensor, galaxy: Tensor, sky_noise: Tensor, pixel_scale: float) -> Tensor:
    """Signal to noise of (N, S, S) arcs, where the galaxy's own light counts as noise.

    A galaxy is taken to be smooth to 1% over a square arcsecond, and no better.
    """
    variance = sky_noise**2 + (0.01 / pixel_scale * galaxy) ** 2
    return (arcs**2 / variance).sum((1, 2)).sqrt()
