"""Lenses of known parameters in the detection band, mixed on the fly as the finder's scenes are."""

from typing import NamedTuple

import torch
from torch import Tensor

from simulation.arcs import Population, draw_arcs, draw_partners, sample_arcs, visibility
from simulation.camera import Camera
from simulation.canvas import any_orientation, pick_turned, reorient
from simulation.dice import Dice
from simulation.lens_galaxies import draw_smooth, draw_structured
from simulation.mass import effective_einstein_radius
from simulation.observing import psf_width
from simulation.parameters import OF_LENSING, reorient_parameters
from simulation.pointing import CENTRALS, FIELDS, draw_pointing
from simulation.render import Grid
from simulation.survey import Survey

# Median, smallest and largest, in arcseconds: those of lenses that graders accept.
EINSTEIN_RADII = {"kids": (2.0, 0.8, 5.0), "euclid": (1.2, 0.35, 4.0)}
ARC_VISIBILITY = (7.0, 400.0)
# For each pointing.
SMOOTH, STRUCTURED, ARCS, GROUPS, NOISES = 64, 40, 192, 16, 24
GALAXIES = SMOOTH + STRUCTURED
ALONE_SHARE = 0.25
SEEING_VARIATION = 1.4


class Systems(NamedTuple):
    pixels: Tensor  # (N, 1, S, S) in microjanskys; NaN where masked
    parameters: Tensor  # (N, 12), about the middle pixel; NaN where there is no such truth
    is_lens: Tensor
    in_group: Tensor
    arcs: Tensor  # their light alone, as are the next two
    galaxy: Tensor
    neighbours: Tensor
    arc_signal: Tensor  # over the noise
    sky_noise: Tensor
    psf: Tensor  # (N, K, K), centred
    psf_width: Tensor  # arcsec


class SystemMixer:
    def __init__(self, survey: Survey, size: int, pointings: int, dice: Dice) -> None:
        self.survey, self.pointings = survey.detection_only(), pointings
        self.grid = Grid(size, survey.pixel_scale, dice.device)
        parts = zip(*(self._draw_pointing(dice) for _ in range(pointings)), strict=True)
        self.galaxies, self.light, self.arcs, self.lensing, *others = map(torch.cat, parts)
        self.partners, self.centrals, self.fields, self.psfs = others
        self.camera = Camera(self.survey, self.grid, pointings * NOISES, dice)

    def mix(self, dice: Dice, lens_fraction: float = 1.0) -> Systems:
        pointing, is_lens, turn = (
            dice.index(self.pointings),
            dice.chance(lens_fraction),
            any_orientation(dice),
        )
        host, system = pointing * GALAXIES + dice.index(GALAXIES), dice.index(ARCS)
        lensing, light, brighter = (
            self.lensing[pointing * ARCS + system],
            self.light[host],
            dice.scatter(0.25),
        )
        parameters = torch.cat([lensing[:, :5], light[:, :4], light[:, 4:] * brighter, lensing[:, 5:]], dim=1)
        galaxy = self.galaxies[host] * brighter[..., None, None]

        anything = (~is_lens & dice.chance(0.6))[:, 0].nonzero()[:, 0]
        galaxy[anything] = self.centrals[(pointing * CENTRALS + dice.index(CENTRALS))[anything]]
        parameters[anything] = torch.nan
        parameters[:, OF_LENSING] = parameters[:, OF_LENSING].masked_fill(~is_lens, torch.nan)

        neighbours = pick_turned(self.fields, pointing * FIELDS + dice.index(FIELDS), dice)
        neighbours *= ~dice.chance(ALONE_SHARE)[..., None, None]
        grouped = (system < GROUPS).nonzero()[:, 0]
        flux = galaxy[grouped].sum((2, 3), keepdim=True)
        neighbours[grouped] += flux * self.partners[(pointing * GROUPS + system)[grouped]]

        exposure, arcs = self.camera.choose(dice), self.arcs[pointing * ARCS + system]
        behind = (galaxy + neighbours)[:, 0]
        seen = visibility(arcs[:, 0], behind, exposure.white_noise[:, 0], self.grid.pixel_scale)
        signal = (is_lens * dice.log_uniform(*ARC_VISIBILITY))[:, 0]
        arcs *= (signal / seen)[:, None, None, None]
        arcs, galaxy, neighbours, psf = (
            reorient(part, turn) for part in (arcs, galaxy, neighbours, self.psfs[pointing])
        )
        return Systems(
            pixels=self.camera.expose((arcs + galaxy + neighbours).contiguous(), exposure, dice),
            parameters=reorient_parameters(parameters, turn),
            is_lens=is_lens[:, 0],
            in_group=system < GROUPS,
            arcs=arcs,
            galaxy=galaxy,
            neighbours=neighbours,
            arc_signal=signal,
            sky_noise=exposure.sky_noise,
            psf=psf,
            psf_width=psf_width(psf) * self.grid.pixel_scale,
        )

    def _draw_pointing(self, dice: Dice) -> tuple[Tensor, ...]:
        survey, grid = self.survey, self.grid
        pointing = draw_pointing(survey, grid, dice, SEEING_VARIATION)
        smooth = draw_smooth(survey, grid, pointing.psf, dice.times(SMOOTH))
        structured = draw_structured(survey, grid, pointing.psf, dice.times(STRUCTURED))
        galaxies, light = map(torch.cat, zip(smooth, structured, strict=True))
        population = Population(EINSTEIN_RADII[survey.finder], large_share=0.25, heaviest_partner=0.8)
        arcs = sample_arcs(survey, dice.times(ARCS), GROUPS, population)
        source, (shift_x, shift_y) = arcs.sources[0], pointing.shift
        position = source.x + shift_x * grid.pixel_scale, source.y + shift_y * grid.pixel_scale
        return (
            galaxies,
            light,
            draw_arcs(arcs, grid, pointing.psf),
            torch.cat(
                [effective_einstein_radius(arcs.lens, arcs.partner), *arcs.lens[1:5], *position], dim=1
            ),
            draw_partners(arcs, GROUPS, grid, pointing.psf, dice),
            pointing.centrals,
            pointing.fields,
            pointing.seeing.kernels(grid.pixel_scale),
        )
