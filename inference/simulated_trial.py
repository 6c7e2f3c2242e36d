"""A finder on fresh simulations, which alone are numerous enough for low false-positive rates."""

from dataclasses import dataclass

import torch

from inference.finder import Finder
from inference.metrics import Scores
from simulation.dice import Dice
from simulation.scenes import ArcTruth, SceneMixer

SEED = 2**40  # training's seeds stay far below this
BATCH, BATCHES_PER_BANK, POINTINGS = 256, 32, 16
LENS_FRACTION = 0.08


@dataclass(frozen=True)
class Trial:
    lenses: Scores
    non_lenses: Scores
    arcs: ArcTruth

    @classmethod
    def run(cls, finder: Finder, non_lenses: int) -> "Trial":
        survey = finder.survey
        dice = Dice.seeded(SEED, finder.network.head.weight.device).times(BATCH)
        logits: list[torch.Tensor] = []
        labels, truths = [], []
        while non_lenses > 0:
            if len(logits) % BATCHES_PER_BANK == 0:
                pointings = min(POINTINGS, 1 + non_lenses // BATCH)
                mixer = SceneMixer(survey, finder.view.stamp_pixels(survey.pixel_scale), pointings, dice)
            scenes = mixer.mix(dice, LENS_FRACTION)
            logits.append(finder.logits(scenes.pixels, survey.pixel_scale))
            labels.append(scenes.is_lens.cpu())
            truths.append(torch.stack(scenes.arcs).cpu())
            non_lenses -= int((~scenes.is_lens).sum())
        scores, is_lens = torch.cat(logits).double().sigmoid(), torch.cat(labels)
        return cls(scores[is_lens].numpy(), scores[~is_lens].numpy(), ArcTruth(*torch.cat(truths, dim=1)))
