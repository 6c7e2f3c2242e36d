"""Teaching a trained finder a survey's own pixels and its graders' verdicts."""

from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor

from inference.examples import Examples, pick
from inference.finder import Finder, load_network
from inference.finder_training import Batch, FinderTraining
from inference.network import Network
from inference.training import Recipe
from simulation.canvas import any_orientation, reorient
from simulation.dice import Dice
from simulation.observing import sky_levels

# Shares of a batch. The rest are simulations, which keep it from forgetting what the campaign lacks.
PLAIN, PAINTED, NON_LENSES, LENSES = 0.15, 0.2, 0.2, 0.06
PAINTED_NON_LENSES = 0.02  # so that a look-alike's features alone do not rule out a lens
LEAST_HOST_PEAK = 12  # times the noise
CALIBRATION_LENSES, LENSES_KEPT = 1_000, 0.97


def fine_tuning_recipe(survey: str) -> Recipe:
    return Recipe(survey, rounds=4, seed=1, steps=128, pointings=8)


class FineTuning(FinderTraining):
    data = "a campaign's galaxies with and without mock arcs, its graded candidates, and simulations"
    peak_learning_rate = 1.2e-3

    def __init__(self, recipe: Recipe, start: Path, examples: Examples) -> None:
        self.start = start
        super().__init__(recipe)
        self.examples = examples.at_typical_noise(self.survey, self.device)
        self.hosts = self._bright(self.examples.galaxies)

    def new_network(self) -> Network:
        return load_network(self.start)

    def batches(self, dice: Dice) -> Iterator[Batch]:
        mixer, examples = self.mixer(dice), self.examples

        def some(stamps: Tensor, share: float) -> Tensor:
            return reorient(pick(stamps, round(share * self.recipe.batch), dice), any_orientation(dice))

        while True:
            hosts = torch.cat([some(self.hosts, PAINTED), some(examples.non_lenses, PAINTED_NON_LENSES)])
            lenses = torch.cat([mixer.paint_arcs(hosts, dice), some(examples.lenses, LENSES)])
            real = torch.cat([lenses, some(examples.galaxies, PLAIN), some(examples.non_lenses, NON_LENSES)])
            scenes = mixer.mix(dice.times(self.recipe.batch - len(real)))
            is_lens = torch.arange(len(real), device=self.device) < len(lenses)
            yield torch.cat([real, scenes.pixels]), torch.cat([is_lens, scenes.is_lens])

    def threshold(self, finder: Finder, dice: Dice) -> float:
        """0.5 goes on finding nearly all the mock lenses on these galaxies that it found before."""
        count = min(CALIBRATION_LENSES, self.recipe.steps * self.recipe.batch)
        lenses = self.mixer(dice).paint_arcs(pick(self.hosts, count, dice), dice)
        before, after = (
            each.logits(lenses, self.survey.pixel_scale) for each in (Finder.load(self.start), finder)
        )
        return float(after[before >= before.median().clamp(max=0)].quantile(1 - LENSES_KEPT))

    def _bright(self, galaxies: Tensor) -> Tensor:
        """Those that could be lens galaxies; the graded ones, if a campaign has nothing else."""
        galaxies = galaxies if len(galaxies) else self.examples.non_lenses
        band, middle = self.survey.detection_index, galaxies.shape[-1] // 2
        bright = (
            galaxies[:, band, middle, middle]
            > LEAST_HOST_PEAK * sky_levels(self.survey, self.device)[0][band, 0, 0]
        )
        return galaxies[bright] if bright.any() else galaxies
