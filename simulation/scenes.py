"""Labelled stamps for training, mixed on the fly from parts that are drawn once.

Drawing a galaxy costs more than learning from it, so each is reused with other arcs,
neighbours, noise and orientation. Only the arcs depend on the label.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from simulation.arcs import draw_arcs, draw_partners, sample_arcs, visibility
from simulation.camera import Camera
from simulation.canvas import any_orientation, pick_turned, reorient
from simulation.dice import Dice
from simulation.pointing import CENTRALS, FIELDS, PASSIVE, STAR_FORMING, draw_pointing
from simulation.render import Grid
from simulation.survey import Survey

ARCS, NOISES = 64, 24  # for each pointing
GROUPS = 6  # of the arcs, which come first
LENS_FRACTION = 0.4
ARC_VISIBILITY = {"kids": (17.0, 150.0), "euclid": (12.0, 130.0)}


@dataclass(frozen=True)
class Scenes:
    pixels: Tensor  # (N, bands, S, S) in microjanskys; NaN where masked or not observed
    is_lens: Tensor
    arcs: "ArcTruth"


class ArcTruth(NamedTuple):
    """One value for each lens."""

    einstein_radius: Tensor
    magnification: Tensor
    peak_ratio: Tensor  # the arcs' peak over the galaxy's


class SceneMixer:
    def __init__(self, survey: Survey, size: int, pointings: int, dice: Dice) -> None:
        self.survey, self.pointings = survey, pointings
        self.grid = Grid(size, survey.pixel_scale, dice.device)
        parts = zip(*(self._draw_pointing(dice) for _ in range(pointings)), strict=True)
        self.centrals, self.arcs, self.einstein_radii, self.partners, self.fields = map(torch.cat, parts)
        self.camera = Camera(survey, self.grid, pointings * NOISES, dice)

    def mix(self, dice: Dice, lens_fraction: float = LENS_FRACTION) -> Scenes:
        pointing, is_lens = dice.index(self.pointings), dice.chance(lens_fraction)[:, 0]
        passive = dice.chance(torch.where(is_lens, 0.95, 0.2)[:, None])[:, 0]
        others = torch.where(is_lens, PASSIVE + dice.index(STAR_FORMING), dice.index(CENTRALS))
        central = torch.where(passive, dice.index(PASSIVE), others)

        images = pick_turned(self.centrals, pointing * CENTRALS + central, dice)
        images *= dice.scatter(0.35)[..., None, None]
        # A group's second galaxy is there whether or not anything is lensed.
        system, turn = dice.index(ARCS), any_orientation(dice)
        grouped = (system < GROUPS).nonzero()[:, 0]
        flux = images[grouped].sum((2, 3), keepdim=True)
        images[grouped] += flux * reorient(self.partners[(pointing * GROUPS + system)[grouped]], turn)
        images += pick_turned(self.fields, pointing * FIELDS + dice.index(FIELDS), dice)

        exposure, lenses = self.camera.choose(dice), is_lens.nonzero()[:, 0]
        chosen = (pointing * ARCS + system)[lenses]
        arcs, truth = self._visible_arcs(chosen, turn, images[lenses], exposure.white_noise[lenses], dice)
        images[lenses] += arcs
        return Scenes(self.camera.expose(images, exposure, dice), is_lens, truth)

    def paint_arcs(self, hosts: Tensor, dice: Dice) -> Tensor:
        """Add arcs to real stamps, whose bands must be scaled to the survey's typical noise."""
        each = dice.times(len(hosts))
        chosen = each.index(self.pointings) * ARCS + GROUPS + each.index(ARCS - GROUPS)
        noise = self.camera.typical_white_noise
        return hosts + self._visible_arcs(chosen, any_orientation(dice), hosts.nan_to_num(0), noise, dice)[0]

    def _visible_arcs(
        self, chosen: Tensor, turn: int, behind: Tensor, noise: Tensor, dice: Dice
    ) -> tuple[Tensor, ArcTruth]:
        arcs, band = reorient(self.arcs[chosen], turn).contiguous(), self.survey.detection_index
        seen = visibility(arcs[:, band], behind[:, band], noise[:, band], self.grid.pixel_scale)
        wanted = dice.times(len(chosen)).log_uniform(*ARC_VISIBILITY[self.survey.finder])[:, 0]
        magnification = arcs[:, band].sum((1, 2))
        arcs *= (wanted / seen)[:, None, None, None]
        core = slice(self.grid.size // 2 - 2, self.grid.size // 2 + 3)
        ratio = arcs[:, band].amax((1, 2)) / behind[:, band, core, core].amax((1, 2))
        return arcs, ArcTruth(self.einstein_radii[chosen], magnification, ratio)

    def _draw_pointing(self, dice: Dice) -> tuple[Tensor, ...]:
        pointing = draw_pointing(self.survey, self.grid, dice)
        arcs = sample_arcs(self.survey, dice.times(ARCS), GROUPS)
        partners = draw_partners(arcs, GROUPS, self.grid, pointing.psf, dice)
        images = draw_arcs(arcs, self.grid, pointing.psf)
        return pointing.centrals, images, arcs.lens.einstein_radius[:, 0], partners, pointing.fields
