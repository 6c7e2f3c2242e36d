"""Exposing noiseless scenes: depth, correlated noise, seams, gaps and saturation."""

from typing import NamedTuple

import torch
from torch import Tensor

from simulation.canvas import pick_turned
from simulation.dice import Dice
from simulation.light import decay, rotate
from simulation.observing import add_noise, noise_kernels, sky_levels, unit_noise
from simulation.render import Grid
from simulation.survey import Survey


class Exposure(NamedTuple):
    pattern: Tensor  # which of the camera's noise images
    sky_noise: Tensor  # per pixel, (N, bands, 1, 1)
    white_noise: Tensor  # the uncorrelated noise that would hide an arc as well


class Camera:
    def __init__(self, survey: Survey, grid: Grid, patterns: int, dice: Dice) -> None:
        self.survey, self.grid = survey, grid
        self.sky_noise, self.sky_flux = sky_levels(survey, dice.device)
        dice = dice.times(patterns)
        typical = torch.tensor([band.noise_correlation for band in survey.bands.values()])
        # From white noise to that of coarser pixels, resampled.
        correlation = typical.to(dice.device) * dice.uniform(0.5, 1.7)
        correlation = correlation.clamp(max=1.5) * dice.scatter(0.08, len(typical))
        self.noises = unit_noise(correlation, grid.size, dice)
        self.noise_gains = noise_kernels(correlation).sum((2, 3), keepdim=True)

    @property
    def typical_white_noise(self) -> Tensor:
        return (self.sky_noise * self.noise_gains.mean(0))[None]

    def choose(self, dice: Dice) -> Exposure:
        pattern = dice.index(len(self.noises))
        depth = dice.scatter(0.25) * dice.scatter(0.2, len(self.survey.bands))
        # Resampling coarser pixels correlates their noise and lowers it per pixel.
        gain = self.noise_gains[pattern]
        sky_noise = self.sky_noise * depth[..., None, None] * (self.noise_gains.mean(0) / gain).sqrt()
        return Exposure(pattern, sky_noise, sky_noise * gain)

    def expose(self, images: Tensor, exposure: Exposure, dice: Dice) -> Tensor:
        noises = pick_turned(self.noises, exposure.pattern, dice)
        self._add_seams(images, noises, exposure.sky_noise, dice)
        pixels = add_noise(images, noises, exposure.sky_noise, self.sky_flux)
        self._mask(pixels, dice)
        return pixels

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
