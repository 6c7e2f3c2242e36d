"""Finding the blobs around a lens galaxy, and modelling those that are not lensed."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from inference.refinement.window import Window
from simulation.light import decay

LEAST_SIGNAL = 4.5  # times the noise, through a filter as wide as the PSF
MOST_BLOBS = 24
# A neighbour is Gaussians of these widths, in PSF sigmas, with these likely shares of its peak.
WIDTHS, SHARES = (0.4, 1.0, 2.2, 4.5, 9.0), (3.0, 1.5, 0.5, 0.1, 0.02)
SHAPED = slice(1, 4)  # those that may also be off centre and elongated
ODD_COLOUR, ODD_COLOUR_SIGNAL = 0.55, 3.5  # a difference as a share of the larger flux, and over its error


class Blobs(NamedTuple):
    """Peaks of light, the most significant first."""

    row: Tensor
    column: Tensor
    signal: Tensor
    peak: Tensor

    def where(self, chosen: Tensor) -> "Blobs":
        return Blobs(*(field[chosen] for field in self))

    def joined(self, others: "Blobs") -> "Blobs":
        return Blobs(*map(torch.cat, zip(self, others, strict=True)))

    def values(self, images: Tensor) -> Tensor:
        return images[..., self.row, self.column]

    def positions(self, window: Window) -> tuple[Tensor, Tensor]:
        x, y = ((index - len(window.flux) // 2) * window.pixel_scale for index in (self.column, self.row))
        return x, y


def find_blobs(residual: Tensor, window: Window) -> Blobs:
    signal = window.smoothed(residual / window.noise)
    reach = max(1, round(1.5 * window.blur / window.pixel_scale))
    highest = functional.max_pool2d(signal[None], 2 * reach + 1, 1, reach)[0]
    row, column = ((signal == highest) & (signal > LEAST_SIGNAL)).nonzero().T
    peaks = functional.max_pool2d(residual.where(window.noise.isfinite(), 0)[None], 3, 1, 1)[0]
    blobs = Blobs(row, column, signal[row, column], peaks[row, column])
    return blobs.where(blobs.signal.argsort(descending=True)[:MOST_BLOBS])


def neighbour_basis(neighbours: Blobs, window: Window) -> Tensor:
    if not len(neighbours.row):
        return window.flux[None][:0]
    widths = (torch.tensor(WIDTHS) * window.blur)[:, None]
    x, y = (
        (axis - place[:, None])[:, None] / widths
        for axis, place in zip(window.grid.centres(), neighbours.positions(window), strict=True)
    )
    round_parts = decay((x**2 + y**2) / 2) * torch.tensor(SHARES)[:, None] * neighbours.peak[:, None, None]
    shaped, x, y = (part[:, SHAPED] for part in (round_parts, x, y))
    parts = [round_parts, *(0.3 * shaped * wave for wave in (x, y, (x**2 - y**2) / 2, x * y))]
    return window.observe(torch.cat(parts, dim=1).view(-1, *window.flux.shape))


def of_another_colour(blobs: Blobs, arc: int, residuals: Sequence[tuple[Tensor, Window]]) -> Tensor:
    """Which blobs differ in colour from that arc, as lensed images cannot. The first band found them."""
    (first, window), *others = residuals
    differs = torch.zeros(len(blobs.row), dtype=torch.bool)
    for residual, band in others:
        # Each through the other's PSF, so that both are equally blurred.
        ours, theirs = band.observe(first * window.noise.isfinite()), window.observe(residual)
        error = window.observe(band.noise.nan_to_num(posinf=1e4)) * window.psf.norm()
        expected = blobs.values(ours) * (blobs.values(theirs) / blobs.values(ours))[arc]
        spread = blobs.values(error) * torch.hypot(
            torch.ones(()), blobs.values(ours) / blobs.values(ours)[arc]
        )
        miss = (blobs.values(theirs) - expected).abs()
        larger = torch.maximum(blobs.values(theirs), expected)
        differs |= (miss > ODD_COLOUR_SIGNAL * spread) & (miss > ODD_COLOUR * larger)
    return differs
