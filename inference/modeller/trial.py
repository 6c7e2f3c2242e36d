"""A modeller's answers on fresh simulated lenses."""

from typing import NamedTuple

import torch
from torch import Tensor

from inference.modeller.posterior import Modeller
from simulation.dice import Dice
from simulation.systems import ARCS, SystemMixer

UNSEEN_SEED = 2**40  # beyond those of training rounds
POINTINGS = 2  # for each batch, whose lenses are then nearly all distinct


class Trial(NamedTuple):
    truth: Tensor
    mean: Tensor
    aleatoric: Tensor
    epistemic: Tensor
    arc_signal: Tensor

    @classmethod
    def run(cls, modeller: Modeller, count: int, seed: int = UNSEEN_SEED) -> "Trial":
        network = modeller.network
        dice, scale, parts = Dice.seeded(seed, network.error_scale.device), network.survey.pixel_scale, []
        for batch in torch.arange(count).split(POINTINGS * ARCS):
            mixer = SystemMixer(network.survey, network.view.stamp_pixels(scale), POINTINGS, dice)
            systems = mixer.mix(dice.times(len(batch)))
            found = modeller.posterior(systems.pixels[:, 0], scale, systems.psf_width)
            parts.append((systems.parameters.cpu(), *found[:3], systems.arc_signal.cpu()))
        return cls(*map(torch.cat, zip(*parts, strict=True)))
