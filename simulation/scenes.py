"""Labelled stamps for training, mixed on the fly from parts that are drawn once.

Drawing a galaxy costs more than learning from it, so each is reused with other arcs,
neighbours, noise and orientation. Only the arcs depend on the label.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from simulation.arcs import draw_arcs, sample_arcs, visibility
from simulation.canvas import fade_edges, paste, reorient
from simulation.dice import Dice
from simulation.galaxies import draw_galaxies, sample_galaxies
from simulation.light import decay, rotate
from simulation.observing import Seeing, add_noise, draw_stars, noise_kernels, sky_levels, unit_noise
from simulation.render import Grid
from simulation.spectra import flux_of, star_colours
from simulation.survey import Survey

# Each pointing has its own PSF. Its central objects come in this order.
PASSIVE, STAR_FORMING, FAINT, STARS = 40, 40, 12, 4
CENTRALS = PASSIVE + STAR_FORMING + FAINT + STARS
ARCS, FIELDS, NOISES = 64, 48, 24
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
        self.sky_noise, self.sky_flux = sky_levels(survey, dice.device)
        parts = zip(*(self._draw_pointing(dice) for _ in range(pointings)), strict=True)
        self.centrals, self.arcs, self.einstein_radii, self.fields = (torch.cat(part) for part in parts)

        dice = dice.times(pointings * NOISES)
        typical = torch.tensor([band.noise_correlation for band in survey.bands.values()])
        # From white noise to that of coarser pixels, resampled.
        correlation = typical.to(dice.device) * dice.uniform(0.5, 1.7)
        correlation = correlation.clamp(max=1.5) * dice.scatter(0.08, len(typical))
        self.noises = unit_noise(correlation, size, dice)
        self.noise_gains = noise_kernels(correlation).sum((2, 3), keepdim=True)

    def mix(self, dice: Dice, lens_fraction: float = LENS_FRACTION) -> Scenes:
        pointing, is_lens = dice.index(self.pointings), dice.chance(lens_fraction)[:, 0]
        passive = dice.chance(torch.where(is_lens, 0.95, 0.2)[:, None])[:, 0]
        others = torch.where(is_lens, PASSIVE + dice.index(STAR_FORMING), dice.index(CENTRALS))
        central = torch.where(passive, dice.index(PASSIVE), others)

        images = self._pick(self.centrals, pointing * CENTRALS + central, dice)
        images *= dice.scatter(0.35)[..., None, None]
        images += self._pick(self.fields, pointing * FIELDS + dice.index(FIELDS), dice)

        noise = dice.index(len(self.noises))
        depth = dice.scatter(0.25) * dice.scatter(0.2, len(self.survey.bands))
        # Resampling coarser pixels correlates their noise and lowers it per pixel.
        gain = self.noise_gains[noise]
        sky_noise = self.sky_noise * depth[..., None, None] * (self.noise_gains.mean(0) / gain).sqrt()

        lenses = is_lens.nonzero()[:, 0]
        chosen = (pointing * ARCS + dice.index(ARCS))[lenses]
        arcs, truth = self._visible_arcs(chosen, images[lenses], (sky_noise * gain)[lenses], dice)
        images[lenses] += arcs
        noises = self._pick(self.noises, noise, dice)
        self._add_seams(images, noises, sky_noise, dice)
        pixels = add_noise(images, noises, sky_noise, self.sky_flux)
        self._mask(pixels, dice)
        return Scenes(pixels, is_lens, truth)

    def paint_arcs(self, hosts: Tensor, dice: Dice) -> Tensor:
        """Add arcs to real stamps, whose bands must be scaled to the survey's typical noise."""
        chosen = dice.times(len(hosts)).index(len(self.arcs))
        noise = (self.sky_noise * self.noise_gains.mean(0))[None]
        return hosts + self._visible_arcs(chosen, hosts.nan_to_num(0), noise, dice)[0]

    def _pick(self, bank: Tensor, indices: Tensor, dice: Dice) -> Tensor:
        return reorient(bank[indices], int(dice.times(1).index(8))).contiguous()

    def _visible_arcs(
        self, chosen: Tensor, behind: Tensor, noise: Tensor, dice: Dice
    ) -> tuple[Tensor, ArcTruth]:
        arcs, band = self._pick(self.arcs, chosen, dice), self.survey.detection_index
        seen = visibility(arcs[:, band], behind[:, band], noise[:, band], self.grid.pixel_scale)
        wanted = dice.times(len(chosen)).log_uniform(*ARC_VISIBILITY[self.survey.finder])[:, 0]
        magnification = arcs[:, band].sum((1, 2))
        arcs *= (wanted / seen)[:, None, None, None]
        core = slice(self.grid.size // 2 - 2, self.grid.size // 2 + 3)
        ratio = arcs[:, band].amax((1, 2)) / behind[:, band, core, core].amax((1, 2))
        return arcs, ArcTruth(self.einstein_radii[chosen], magnification, ratio)

    def _draw_pointing(self, dice: Dice) -> tuple[Tensor, ...]:
        survey, grid = self.survey, self.grid
        seeing = Seeing.draw(survey, dice)
        shift_x, shift_y = dice.times(1).uniform(-0.5, 0.5, 2)[0].tolist()
        psf = seeing.kernels(grid.pixel_scale, (shift_x, shift_y))

        def galaxies(count: int, bright: float, faint: float, passive: float, on: Grid) -> Tensor:
            some = dice.times(count)
            magnitude = some.uniform(bright + 0.7, faint - 0.7) + some.uniform(-0.7, 0.7)
            sample = sample_galaxies(survey, magnitude, some.chance(passive), some)
            return draw_galaxies(sample, on, psf, some)

        some = dice.times(STARS)
        colours = star_colours(survey, some)
        stars = draw_stars(seeing, grid, *some.offset(some.uniform(0, grid.pixel_scale)), some)
        stars *= (colours * flux_of(some.uniform(14.5, 23)))[..., None, None]
        centrals = torch.cat(
            [
                galaxies(PASSIVE, 15.3, 22.5, 1, grid),
                galaxies(STAR_FORMING, 16, 23, 0, grid),
                galaxies(FAINT, 21, 25.5, 0.3, grid),
                stars,
            ]
        )
        small = galaxies(48, 21.5, 26.5, 0.3, Grid(33, grid.pixel_scale, grid.device))
        fields = self._draw_fields(fade_edges(centrals), fade_edges(small), dice)
        arcs = sample_arcs(survey, dice.times(ARCS))
        return centrals, draw_arcs(arcs, grid, psf), arcs.lens.einstein_radius[:, 0], fields

    def _draw_fields(self, large: Tensor, small: Tensor, dice: Dice) -> Tensor:
        """What surrounds the central object: background galaxies, companions, groups and stars."""
        fields = large.new_zeros(FIELDS, *large.shape[1:])
        size, scale = self.grid.size, self.grid.pixel_scale
        closest = 1.3 * self.survey.bands[self.survey.detection_band].seeing
        band_flux = large[:, self.survey.detection_index].sum((1, 2))

        def scatter(
            bank: Tensor, per_field: float, close: bool, magnitudes: tuple[float, float] | None = None
        ) -> None:
            some = dice.times(round(per_field * FIELDS))
            # Some fields are crowded and some empty.
            field = (some.uniform()[:, 0] ** 1.4 * FIELDS).long()
            anywhere = 0.75 * size * scale * some.uniform(0.01, 1).sqrt()
            x, y = some.offset(closest + some.uniform(0, 0.25 * size * scale) if close else anywhere)
            which, factor = some.index(len(bank)), some.scatter(0.3)[:, 0]
            if magnitudes:
                factor = (flux_of(some.uniform(*magnitudes))[:, 0] / band_flux[which]).clamp(max=2)
            rows, columns = ((axis[:, 0] / scale + size / 2).long().tolist() for axis in (y, x))
            for args in zip(field.tolist(), which.tolist(), rows, columns, factor.tolist(), strict=True):
                paste(fields[args[0]], bank[args[1]], *args[2:])

        area = (size * scale / 14) ** 2
        scatter(small, 5 * area, False)
        scatter(small, 0.7, True)
        scatter(large, 0.7 * area, False, (18.5, 23))
        scatter(large[:PASSIVE], 0.35, True, (18.8, 23))
        scatter(large, 0.15, True, (19, 23))
        scatter(large[-STARS:], 0.12, False)
        return fields

    def _add_seams(self, images: Tensor, noises: Tensor, sky_noise: Tensor, dice: Dice) -> None:
        """Where exposures meet, the noise and the background step; satellites leave trails."""
        rows = dice.chance(0.15)[:, 0].nonzero()[:, 0]
        some, bands = dice.times(len(rows)), images.shape[1]
        across = self._distance_from_line(some)
        beyond = (across > 0) * some.chance(0.7, bands)[..., None, None]
        noises[rows] *= 1 + beyond * some.uniform(0, 0.8)[..., None, None]
        trail = decay((across / some.uniform(1, 4)[..., None, None]) ** 2)
        trail = trail * (some.chance(0.08, bands) * some.uniform(1, 10))[..., None, None]
        slope = across / self.grid.size * some.normal(1.5)[..., None, None]
        steps = beyond * some.normal(0.5, bands)[..., None, None]
        images[rows] += sky_noise[rows] * (steps + trail + slope)

    def _mask(self, pixels: Tensor, dice: Dice) -> None:
        """Blank chip gaps, saturated cores and whole bands."""
        bands, detection = pixels.shape[1], self.survey.detection_index
        rows = dice.chance(0.1)[:, 0].nonzero()[:, 0]
        some = dice.times(len(rows))
        across = self._distance_from_line(some)
        gap = (across > 0) & (across < some.log_uniform(1, 120)[..., None, None])
        gap = gap & (some.chance(0.5) | some.chance(0.4, bands))[..., None, None]
        saturated = pixels[rows] > self.sky_noise * some.log_uniform(500, 5000)[..., None, None]
        pixels[rows] = pixels[rows].masked_fill(gap | saturated, torch.nan)

        missing = dice.chance(0.45) | dice.chance(0.1, bands)
        missing[:, detection] = False
        pixels[missing] = torch.nan

    def _distance_from_line(self, dice: Dice) -> Tensor:
        """Signed pixels, (N, 1, S, S), from a line that misses the centre, often along an axis."""
        size = self.grid.size
        square = dice.index(4)[:, None] * torch.pi / 2
        angle = torch.where(dice.chance(0.6), square, dice.angle())
        along, _ = rotate(*Grid(size, 1, dice.device).centres(), angle)
        return (along - dice.uniform(4, size / 2)).unflatten(1, (1, size, size))
