"""Scoring stamps with a trained finder, and the files that hold one."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from inference.network import FinderNetwork
from inference.preprocess import View, measure_noise, preprocess
from simulation.canvas import reorient
from simulation.survey import Survey, built_in_survey

WEIGHTS = Path(__file__).parent / "weights"
WEIGHTS_FORMAT = "finder-1"
VIEWS = {"kids": View(63, 0.2, centring=0.8), "euclid": View(95, 0.1, centring=0.5)}

# Below this logit, averaging over orientations will not make a candidate.
SECOND_LOOK_LOGIT = -2.5
BATCH = 32  # keeps a batch's features in the CPU's cache
CORE_RADIUS = 2.0  # arcsec
LEAST_CORE_COVERAGE = 0.5


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@dataclass(frozen=True)
class Scores:
    values: NDArray[np.float64]  # NaN where there is a skip reason
    skip_reasons: list[str]


@dataclass(frozen=True)
class Finder:
    survey: Survey
    network: FinderNetwork
    identity: str = ""

    @classmethod
    def load(cls, path: Path) -> "Finder":
        with safe_open(path, "pt") as file:
            card = file.metadata() or {}
        if card.get("format") != WEIGHTS_FORMAT:
            raise ValueError(f"{path} does not hold finder weights of format {WEIGHTS_FORMAT}")
        survey = built_in_survey(card["survey"])
        network = FinderNetwork(len(survey.bands) + 1)
        network.load_state_dict(load_file(path))
        identity = f"{survey.name}-{hashlib.sha256(path.read_bytes()).hexdigest()[:12]}"
        return cls(survey, network.freeze().to(best_device()), identity)

    @property
    def view(self) -> View:
        return VIEWS[self.survey.name]

    def score(self, pixels: NDArray[np.float32], pixel_scale: float) -> Scores:
        """Score north-up stamps, (N, bands, S, S) in any flux units, with NaN where unknown."""
        stamps = torch.from_numpy(pixels)
        reasons = self._skip_reasons(stamps[:, self.survey.detection_index], pixel_scale)
        # Double precision keeps the order of scores that are very near 1.
        values = self.logits(stamps, pixel_scale).double().sigmoid().numpy()
        values[[bool(reason) for reason in reasons]] = np.nan
        return Scores(values, reasons)

    @torch.no_grad()
    def logits(self, stamps: Tensor, pixel_scale: float) -> Tensor:
        device = self.network.head.weight.device
        batches = stamps.split(BATCH if device.type == "cpu" else 32 * BATCH)
        return torch.cat([self._logits(batch.to(device), pixel_scale) for batch in batches]).cpu()

    def _logits(self, stamps: Tensor, pixel_scale: float) -> Tensor:
        features = preprocess(stamps, pixel_scale, self.view, self.survey.detection_index)
        logits: Tensor = self.network(features)
        promising = logits > SECOND_LOOK_LOGIT
        if promising.any():
            turned = torch.cat([reorient(features[promising], turn) for turn in range(1, 8)])
            logits[promising] = (logits[promising] + self.network(turned).view(7, -1).sum(0)) / 8
        return logits

    def _skip_reasons(self, detection: Tensor, pixel_scale: float) -> list[str]:
        middle, reach = detection.shape[-1] // 2, round(CORE_RADIUS / pixel_scale)
        near = slice(max(middle - reach, 0), middle + reach + 1)
        core = detection[:, near, near]
        coverage = core.isfinite().float().mean((1, 2)).tolist()
        flat = measure_noise(core).isnan().tolist()
        return [
            "no data at this position" if covered == 0
            else "the centre is mostly masked" if covered < LEAST_CORE_COVERAGE
            else "the pixels are constant" if constant
            else ""
            for covered, constant in zip(coverage, flat, strict=True)
        ]  # fmt: skip


@cache
def shipped_finder(name: str) -> Finder:
    return Finder.load(WEIGHTS / f"finder-{name}.safetensors")


def save_finder(network: FinderNetwork, survey: Survey, path: Path, card: dict[str, str]) -> None:
    tensors = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
    save_file(tensors, path, card | {"format": WEIGHTS_FORMAT, "survey": survey.name})
