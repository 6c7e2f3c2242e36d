"""Posteriors from a trained modeller, and the files that hold one."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from inference.hardware import best_device
from inference.modeller.base import ModelNetwork
from inference.modeller.lemon import LemonNetwork
from inference.modeller.network import PolarNetwork
from inference.modeller.polar import from_polar
from inference.preprocess import frame
from inference.weight_files import WEIGHTS, identity_of, load_weights, save_weights
from simulation.canvas import reorient
from simulation.parameters import reorient_parameters
from simulation.render import Grid

WEIGHTS_FORMAT = "modeller-1"
NETWORKS: dict[str, type[ModelNetwork]] = {kind.method: kind for kind in (PolarNetwork, LemonNetwork)}
PASSES = 100
# Mirrored and not, at angles that fall between the network's sectors. Each undoes itself.
ORIENTATIONS = {"polar": (0, 4), "lemon": (0,)}
BATCH = 32


class Posterior(NamedTuple):
    """Parameters are (N, 12), about the stamps' middle pixels and in their flux units."""

    mean: Tensor
    aleatoric: Tensor
    epistemic: Tensor
    lens_probability: Tensor
    lensed: Tensor  # (N, S, S): how likely each pixel is to hold lensed light
    foreign: Tensor  # or a neighbour's

    @property
    def total(self) -> Tensor:
        return torch.hypot(self.aleatoric, self.epistemic)

    def of(self, lens: int) -> "Posterior":
        return Posterior(*(field[lens] for field in self))


@dataclass(frozen=True)
class Modeller:
    network: ModelNetwork
    identity: str = ""

    @classmethod
    def load(cls, path: Path) -> "Modeller":
        network = load_weights(path, WEIGHTS_FORMAT, NETWORKS)
        return cls(network.freeze().to(best_device()), identity_of(network, path))

    @torch.no_grad()
    def posterior(self, pixels: Tensor, pixel_scale: float, psf_width: Tensor) -> Posterior:
        """From north-up (N, S, S) stamps of the detection band, with NaN where unknown."""
        device = self.network.error_scale.device
        batches = zip(pixels.split(BATCH), psf_width.split(BATCH), strict=True)
        parts = [self._posterior(some.to(device), pixel_scale, width.to(device)) for some, width in batches]
        return Posterior(*(torch.cat(field).cpu() for field in zip(*parts, strict=True)))

    def _posterior(self, pixels: Tensor, pixel_scale: float, psf_width: Tensor) -> Posterior:
        network, turns = self.network, ORIENTATIONS[self.network.method]
        framed = frame(pixels[:, None], pixel_scale, network.view, 0)
        with torch.random.fork_rng():
            torch.manual_seed(0)
            outputs = [
                network(
                    network.features(framed._replace(pixels=reorient(framed.pixels, turn)), psf_width),
                    PASSES // len(turns),
                )
                for turn in turns
            ]
        means = torch.cat(
            [reorient_parameters(out.mean, turn) for out, turn in zip(outputs, turns, strict=True)]
        )
        variances = torch.cat([out.log_sigma for out in outputs]).mul(2).exp()
        mean, slopes = network.decode(means.mean(0), framed, pixel_scale)
        slopes *= network.error_scale
        first, size = outputs[0], pixels.shape[-1]
        if first.maps is None:
            probability, maps = torch.ones_like(psf_width), pixels.new_zeros(len(pixels), 2, size, size)
        else:
            probability = (
                torch.cat([out.lens_logit for out in outputs if out.lens_logit is not None]).mean(0).sigmoid()
            )
            maps = self._on_stamp(first.maps.sigmoid(), framed.steps, Grid(size, pixel_scale, pixels.device))
        return Posterior(
            mean, slopes * variances.mean(0).sqrt(), slopes * means.std(0), probability, *maps.unbind(1)
        )

    def _on_stamp(self, maps: Tensor, steps: Tensor, grid: Grid) -> Tensor:
        (x, y), view = grid.centres(), self.network.view
        reach = view.pixels // 2 * view.pixel_scale
        x, y = ((axis - steps[:, [index]] * grid.pixel_scale) / reach for index, axis in enumerate((x, y)))
        sampled = torch.stack([from_polar(*lens) for lens in zip(maps, x, y, strict=True)])
        return (sampled * (torch.hypot(x, y) < 1)[:, None]).unflatten(2, (grid.size, grid.size))


def shipped_weights(name: str) -> Path:
    return WEIGHTS / f"modeller-{name}.safetensors"


@cache
def shipped_modeller(name: str) -> Modeller:
    return Modeller.load(shipped_weights(name))


def save_modeller(network: ModelNetwork, path: Path, card: dict[str, str]) -> None:
    save_weights(network, path, WEIGHTS_FORMAT, card)
