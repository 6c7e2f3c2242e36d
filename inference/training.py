"""Training a finder on simulated scenes, in rounds that can be resumed."""

import copy
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from torch.nn import functional

from inference.finder import VIEWS, Finder, best_device, save_finder
from inference.network import FinderNetwork, channels_last
from inference.optimiser import Optimiser
from inference.preprocess import preprocess
from simulation.dice import Dice
from simulation.scenes import SceneMixer
from simulation.survey import built_in_survey

PEAK_LEARNING_RATE = 4e-3
WARM_UP = 0.03
# A score of 0.5 is set to pass this share of simulated non-lenses.
FALSE_POSITIVE_RATE = 0.01


@dataclass(frozen=True)
class Recipe:
    survey: str
    rounds: int
    seed: int = 0
    steps: int = 256  # per round
    batch: int = 128
    pointings: int = 24  # drawn afresh for each round

    @property
    def examples(self) -> int:
        return self.rounds * self.steps * self.batch


class Training:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self.device = recipe, best_device()
        self.survey, self.view = built_in_survey(recipe.survey), VIEWS[recipe.survey]
        torch.manual_seed(recipe.seed)
        self.network = channels_last(FinderNetwork(len(self.survey.bands) + 1)).to(self.device)
        self.optimiser = Optimiser(self.network)
        self.rounds_done = 0

    def run(self, output: Path, report: Callable[[int, float], None]) -> None:
        """Train, or go on from the checkpoint beside `output`, and write the weights there."""
        checkpoint = output.with_suffix(".checkpoint")
        if checkpoint.exists():
            self._resume(checkpoint)
        while self.rounds_done < self.recipe.rounds:
            loss = self._train_round()
            self._save(checkpoint)
            report(self.rounds_done, loss)
        self._set_threshold()
        card = {name: str(value) for name, value in asdict(self.recipe).items()}
        save_finder(self.network, self.survey, output, card)

    def _scenes(self) -> tuple[SceneMixer, Dice]:
        dice = Dice.seeded(self.recipe.seed * 1_000_003 + self.rounds_done, self.device)
        size = self.view.stamp_pixels(self.survey.pixel_scale)
        return SceneMixer(self.survey, size, self.recipe.pointings, dice), dice.times(self.recipe.batch)

    def _train_round(self) -> float:
        recipe, survey = self.recipe, self.survey
        mixer, dice = self._scenes()
        total = torch.zeros((), device=self.device)
        for step in range(recipe.steps):
            done = (self.rounds_done + (step + 1) / recipe.steps) / recipe.rounds
            rate = PEAK_LEARNING_RATE * min(done / WARM_UP, 1 - done)
            scenes = mixer.mix(dice)
            features = preprocess(scenes.pixels, survey.pixel_scale, self.view, survey.detection_index)
            with torch.autocast(self.device.type, torch.bfloat16, enabled=self._fast_bfloat16()):
                logits = self.network(features)
            loss = functional.binary_cross_entropy_with_logits(logits.float(), scenes.is_lens.float())
            self.optimiser.step(loss, rate)
            total += loss.detach()
        self.rounds_done += 1
        return float(total) / recipe.steps

    def _fast_bfloat16(self) -> bool:
        if self.device.type == "cuda":
            return torch.cuda.is_bf16_supported(including_emulation=False)
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))

    def _set_threshold(self) -> None:
        finder = Finder(self.survey, copy.deepcopy(self.network).freeze())
        mixer, dice = self._scenes()
        stamps = (mixer.mix(dice, lens_fraction=0).pixels for _ in range(self.recipe.steps // 2))
        logits = torch.cat([finder.logits(batch, self.survey.pixel_scale) for batch in stamps])
        self.network.head.bias.data -= float(logits.quantile(1 - FALSE_POSITIVE_RATE))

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
