"""Training in rounds that can be resumed; by default on realistic simulations."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from inference.finder import Finder, best_device, mixed_precision, save_network
from inference.network import FinderNetwork, Network
from inference.optimiser import Optimiser, muon_and_adamw
from simulation.dice import Dice
from simulation.scenes import SceneMixer
from simulation.survey import built_in_survey

Batch = tuple[Tensor, Tensor]  # pixels, and which are lenses
WARM_UP = 0.03
# A score of 0.5 is set to pass this share of simulated non-lenses.
FALSE_POSITIVE_RATE = 0.015


@dataclass(frozen=True)
class Recipe:
    survey: str
    rounds: int
    seed: int = 0
    steps: int = 256  # per round
    batch: int = 128
    pointings: int = 24  # drawn afresh for each round


class Training:
    """Subclasses change the network, the examples or the schedule."""

    data = "simulations only"
    peak_learning_rate = 4e-3

    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self.device, self.survey = recipe, best_device(), built_in_survey(recipe.survey)
        torch.manual_seed(recipe.seed)
        self.network = self.new_network().channels_last().to(self.device)
        self.optimiser = self.new_optimiser()
        self.rounds_done = 0

    def new_network(self) -> Network:
        return FinderNetwork(self.survey)

    def new_optimiser(self) -> Optimiser:
        return muon_and_adamw(self.network)

    def learning_rate(self, done: float) -> float:
        return self.peak_learning_rate * min(done / WARM_UP, 1 - done)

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

    def run(self, output: Path, report: Callable[[int, float], None]) -> None:
        """Train, or go on from the checkpoint beside `output`, and write the weights there."""
        checkpoint = output.with_suffix(".checkpoint")
        if checkpoint.exists():
            self._resume(checkpoint)
        while self.rounds_done < self.recipe.rounds:
            loss = self._train_round()
            self._save(checkpoint)
            report(self.rounds_done, loss)
        finder = Finder(copy.deepcopy(self.network).freeze())
        self.network.head.bias.data -= self.threshold(finder, self._dice())
        card = {name: str(value) for name, value in asdict(self.recipe).items()}
        save_network(self.network, output, card | {"data": self.data})

    def _dice(self) -> Dice:
        seed = self.recipe.seed * 1_000_003 + self.rounds_done
        torch.manual_seed(seed)  # for dropout
        return Dice.seeded(seed, self.device)

    def _train_round(self) -> float:
        recipe, total = self.recipe, torch.zeros((), device=self.device)
        for step, (pixels, is_lens) in zip(range(recipe.steps), self.batches(self._dice()), strict=False):
            features = self.network.features(pixels, self.survey.pixel_scale)
            with mixed_precision(self.device):
                logits = self.network(features)
            loss = functional.binary_cross_entropy_with_logits(logits.float(), is_lens.float())
            self.optimiser.step(
                loss, self.learning_rate((self.rounds_done + (step + 1) / recipe.steps) / recipe.rounds)
            )
            total += loss.detach()
        self.rounds_done += 1
        return float(total) / recipe.steps

    def _save(self, checkpoint: Path) -> None:
        state = {
            "recipe": asdict(self.recipe),
            "rounds_done": self.rounds_done,
            "network": self.network.state_dict(),
            "optimiser": self.optimiser.state(),
        }
        unfinished = checkpoint.with_suffix(".unfinished")
        torch.save(state, unfinished)
        unfinished.replace(checkpoint)

    def _resume(self, checkpoint: Path) -> None:
        state = torch.load(checkpoint, self.device, weights_only=True)
        if state["recipe"] != asdict(self.recipe):
            raise ValueError(f"{checkpoint} belongs to another run: {state['recipe']}")
        self.network.load_state_dict(state["network"])
        self.optimiser.restore(state["optimiser"])
        self.rounds_done = state["rounds_done"]
