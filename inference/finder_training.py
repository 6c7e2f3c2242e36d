"""Training a finder; by default on realistic simulations."""

import copy
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from inference.finder import Finder, save_network
from inference.hardware import mixed_precision
from inference.network import FinderNetwork, Network
from inference.training import Training
from simulation.dice import Dice
from simulation.scenes import SceneMixer

Batch = tuple[Tensor, Tensor]  # pixels, and which are lenses
# A score of 0.5 is set to pass this share of simulated non-lenses.
FALSE_POSITIVE_RATE = 0.015


class FinderTraining(Training[Network]):
    def new_network(self) -> Network:
        return FinderNetwork(self.survey)

    def losses(self, dice: Dice) -> Iterator[Tensor]:
        for pixels, is_lens in self.batches(dice):
            features = self.network.features(pixels, self.survey.pixel_scale)
            with mixed_precision(self.device):
                logits = self.network(features)
            yield functional.binary_cross_entropy_with_logits(logits.float(), is_lens.float())

    def finish(self, output: Path, card: dict[str, str], dice: Dice) -> None:
        finder = Finder(copy.deepcopy(self.network).freeze())
        self.network.head.bias.data -= self.threshold(finder, dice)
        save_network(self.network, output, card)

    def batches(self, dice: Dice) -> Iterator[Batch]:
        mixer = self.mixer(dice)
        while True:
            scenes = mixer.mix(dice.times(self.recipe.batch))
            yield scenes.pixels, scenes.is_lens

    def threshold(self, finder: Finder, dice: Dice) -> float:
        """The logit that is to score 0.5."""
        mixer, dice = self.mixer(dice), dice.times(self.recipe.batch)
        stamps = (mixer.mix(dice, lens_fraction=0).pixels for _ in range(self.recipe.steps // 2))
        logits = torch.cat([finder.logits(batch, self.survey.pixel_scale) for batch in stamps])
        return float(logits.quantile(1 - FALSE_POSITIVE_RATE))

    def mixer(self, dice: Dice) -> SceneMixer:
        size = self.network.view.stamp_pixels(self.survey.pixel_scale)
        return SceneMixer(self.survey, size, self.recipe.pointings, dice)
