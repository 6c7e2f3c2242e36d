"""What the telescope and the sky add: seeing, stars and noise."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from simulation.dice import Dice
from simulation.light import decay, moffat, rotate
from simulation.render import Grid, convolve
from simulation.survey import Survey, microjansky

PSF_PIXELS = 33


@dataclass(frozen=True)
class Seeing:
    """The Moffat PSF of one pointing. Each field is (bands, 1)."""

    fwhm: Tensor
    beta: Tensor
    e1: Tensor
    e2: Tensor

    @classmethod
    def draw(cls, survey: Survey, dice: Dice, variation: float = 1.0) -> "Seeing":
        """The survey's typical PSF when `variation` is 0, its usual spread when it is 1."""
        dice = dice.times(len(survey.bands))
        typical = torch.tensor(
            [[band.seeing, band.moffat_beta] for band in survey.bands.values()], device=dice.device
        )
        return cls(
            fwhm=typical[:, :1] * dice.scatter(variation * survey.seeing_scatter),
            beta=typical[:, 1:] * dice.uniform(1 - 0.15 * variation, 1 + 0.4 * variation),
            e1=dice.normal(0.025 * variation),
            e2=dice.normal(0.025 * variation),
        )

    @classmethod
    def typical(cls, survey: Survey) -> "Seeing":
        return cls.draw(survey, Dice.seeded(0), variation=0)

    def brightness(self, x: Tensor, y: Tensor) -> Tensor:
        return moffat(x, y, self.fwhm, self.beta, self.e1, self.e2)

    def kernels(self, pixel_scale: float, shift: tuple[float, float] = (0, 0)) -> Tensor:
        """(bands, K, K), each summing to 1. A `shift` in pixels moves whatever they blur."""
        grid = Grid(PSF_PIXELS, pixel_scale, self.fwhm.device)
        x, y = (axis - step * pixel_scale for axis, step in zip(grid.centres(), shift, strict=True))
        kernels = grid.images(self.brightness(x, y))
        return kernels / kernels.sum((1, 2), keepdim=True)


def draw_stars(seeing: Seeing, grid: Grid, x: Tensor, y: Tensor, dice: Dice) -> Tensor:
    """Stars of unit flux at (x, y), with diffraction spikes: (N, bands, S, S)."""
    grid_x, grid_y = grid.centres()
    x, y = (grid_x - x)[:, None], (grid_y - y)[:, None]
    width = seeing.fwhm / 2
    fading = 0.002 / (x**2 + y**2 + 9 * width**2)
    vanes, first = int(dice.times(1).index(2)) + 2, dice.times(1).angle()
    spikes = torch.zeros_like(fading)
    for vane in range(vanes):
        _, across = rotate(x, y, first + vane * math.pi / vanes)
        spikes += decay(0.5 * (across / width) ** 2)
    return grid.images(seeing.brightness(x, y) + fading * spikes)


def sky_levels(survey: Survey, device: torch.device | str = "cpu") -> tuple[Tensor, Tensor]:
    """The typical noise and sky flux of a pixel in microjanskys, each (bands, 1, 1)."""
    bands = survey.bands.values()
    noise = [band.sky_noise * band.microjansky_per_unit for band in bands]
    sky = [microjansky(band.sky_brightness) * survey.pixel_scale**2 for band in bands]
    levels = torch.tensor([noise, sky], device=device)[..., None, None]
    return levels[0], levels[1]


def noise_kernels(correlation: Tensor) -> Tensor:
    """Gaussians, (…, 9, 9), that correlate white noise and keep its variance."""
    steps = torch.arange(-4, 5, device=correlation.device)
    line = decay(0.5 * (steps / correlation[..., None].clamp(min=0.1)) ** 2)
    line = line / line.norm(dim=-1, keepdim=True)
    kernels: Tensor = line[..., None] * line[..., None, :]
    return kernels


def unit_noise(correlation: Tensor, size: int, dice: Dice) -> Tensor:
    """Noise of unit variance, (N, bands, S, S), correlated as resampling leaves it."""
    white = dice.noise(correlation.shape[-1], size + 8, size + 8)
    return convolve(white, noise_kernels(correlation))[..., 4:-4, 4:-4]


def add_noise(images: Tensor, noise: Tensor, sky_noise: Tensor, sky_flux: Tensor) -> Tensor:
    """Scale unit `noise` by σ = σ_sky sqrt(1 + I / I_sky): the sky's and the source's photons."""
    return torch.addcmul(images, noise, sky_noise * torch.sqrt(1 + images.clamp(min=0) / sky_flux))


def psf_width(kernels: Tensor) -> Tensor:
    """The sigma, in pixels, of Gaussians with the same effective area as these kernels of unit sum."""
    return torch.rsqrt(4 * math.pi * (kernels**2).sum((-2, -1)))
