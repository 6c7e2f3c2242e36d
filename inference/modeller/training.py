"""Training a modeller on simulated lenses, and calibrating it on others."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from inference.hardware import mixed_precision
from inference.modeller.base import ModelNetwork, Output
from inference.modeller.calibration import error_scales
from inference.modeller.lemon import LemonNetwork
from inference.modeller.network import PolarNetwork
from inference.modeller.polar import to_polar
from inference.modeller.posterior import NETWORKS, WEIGHTS_FORMAT, Modeller, save_modeller
from inference.optimiser import Optimiser
from inference.preprocess import Framed, frame
from inference.training import Recipe, Training
from inference.weight_files import load_weights
from simulation.dice import Dice
from simulation.systems import SystemMixer, Systems

# The likelihood alone would give up on hard lenses; weighting by this power of the error does not.
BETA = 0.5  # Seitzer et al. 2022
IMPORTANCE = (4, 1, 1, 0.5, 0.5, 0.5, 0.5, 1, 0.5, 1, 1, 1)
MAP_IMPORTANCE = 4.0


class ModellerTraining(Training[ModelNetwork]):
    lens_fraction = 0.86  # the others teach it what it cannot model
    calibration_steps = 0.5  # of a round

    def start_from(self, weights: Path) -> None:
        """Go on from trained weights, more gently."""
        trained = load_weights(weights, WEIGHTS_FORMAT, NETWORKS)
        if (trained.method, trained.survey) != (self.network.method, self.survey):
            raise ValueError(f"{weights}: these are {trained.method} weights for {trained.survey.name}")
        self.network.load_state_dict(trained.state_dict())
        self.network.error_scale.fill_(1)
        self.peak_learning_rate /= 3

    def new_network(self) -> ModelNetwork:
        return PolarNetwork(self.survey)

    def losses(self, dice: Dice) -> Iterator[Tensor]:
        mixer, network = self._mixer(dice), self.network
        while True:
            systems = mixer.mix(dice.times(self.recipe.batch), self.lens_fraction)
            framed = frame(systems.pixels, self.survey.pixel_scale, network.view, 0)
            features = network.features(framed, systems.psf_width)
            with mixed_precision(self.device):
                output = network(features)
            yield self.loss(output, network.encode(systems.parameters, framed), systems, framed)

    def loss(self, output: Output, truth: Tensor, systems: Systems, framed: Framed) -> Tensor:
        assert output.lens_logit is not None
        assert output.maps is not None
        weights = truth.new_tensor(IMPORTANCE) * (2 * BETA * output.log_sigma.detach()).exp()
        return (
            (weights * gaussian_loss(output, truth)).mean()
            + 0.3 * functional.binary_cross_entropy_with_logits(output.lens_logit[0], systems.is_lens.float())
            + MAP_IMPORTANCE
            * functional.binary_cross_entropy_with_logits(output.maps, _maps(systems, framed))
        )

    def finish(self, output: Path, card: dict[str, str], dice: Dice) -> None:
        modeller, misses, errors = Modeller(copy.deepcopy(self.network).freeze()), [], []
        # Several mixers, since a few pointings' seeing would not be typical.
        for _ in range(4):
            mixer = self._mixer(dice)
            for _ in range(max(1, round(self.calibration_steps * self.recipe.steps / 4))):
                systems = mixer.mix(dice.times(self.calibration_batch))
                found = modeller.posterior(systems.pixels[:, 0], self.survey.pixel_scale, systems.psf_width)
                misses.append(found.mean - systems.parameters.cpu())
                errors.append(found.total)
        self.network.error_scale.copy_(error_scales(torch.cat(misses), torch.cat(errors)))
        save_modeller(self.network, output, card)

    @property
    def calibration_batch(self) -> int:
        return self.recipe.batch

    def _mixer(self, dice: Dice) -> SystemMixer:
        size = self.network.view.stamp_pixels(self.survey.pixel_scale)
        return SystemMixer(self.survey, size, self.recipe.pointings, dice)


class LemonTraining(ModellerTraining):
    """The paper's optimiser, batch and loss. Its rate falls on a schedule, since no example repeats."""

    lens_fraction, calibration_steps, calibration_batch = 1.0, 1.0, 1

    def __init__(self, recipe: Recipe) -> None:
        super().__init__(replace(recipe, batch=min(recipe.batch, 64)))

    def new_network(self) -> ModelNetwork:
        return LemonNetwork(self.survey)

    def new_optimiser(self) -> Optimiser:
        return Optimiser([torch.optim.Adam(self.network.parameters(), fused=True)])

    def learning_rate(self, done: float) -> float:
        return 1e-4 if done < 0.8 else 1e-5

    def loss(self, output: Output, truth: Tensor, systems: Systems, framed: Framed) -> Tensor:
        return gaussian_loss(output, truth).mean()


TRAININGS = {"polar": ModellerTraining, "lemon": LemonTraining}


def gaussian_loss(output: Output, truth: Tensor) -> Tensor:
    """The negative log likelihood (LEMON's equation 6) of each parameter whose truth is known."""
    pulls = (output.mean - truth.nan_to_num(0)) * torch.exp(-output.log_sigma)
    return (pulls**2 / 2 + output.log_sigma) * truth.isfinite()


def _maps(systems: Systems, framed: Framed) -> Tensor:
    """Where lensed light, and neighbours' light, stand out from the noise and from all other light."""
    light = torch.cat([systems.arcs, systems.neighbours], dim=1)
    signal = light / (1.5 * systems.sky_noise + 0.03 * systems.galaxy + 0.3 * light.flip(1))
    width = framed.pixels.shape[-1]
    columns, rows = (framed.steps + (light.shape[-1] - width) // 2).unbind(1)
    lenses = torch.arange(len(light), device=light.device)
    signal = signal.unfold(2, width, 1).unfold(3, width, 1)[lenses, :, rows, columns]
    return functional.avg_pool2d(1 - 1 / (1 + to_polar(signal) ** 2), 2)
