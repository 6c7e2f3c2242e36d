"""Seeded random draws, one per object, in the (N, 1) shape that the profiles take."""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor


@dataclass(frozen=True)
class Dice:
    generator: torch.Generator
    count: int = 1

    @classmethod
    def seeded(cls, seed: int, device: torch.device | str = "cpu") -> "Dice":
        return cls(torch.Generator(device).manual_seed(seed))

    @property
    def device(self) -> torch.device:
        return self.generator.device

    def times(self, count: int) -> "Dice":
        return replace(self, count=count)

    def uniform(self, low: float = 0.0, high: float = 1.0, columns: int = 1) -> Tensor:
        unit = torch.rand(self.count, columns, generator=self.generator, device=self.device)
        return low + (high - low) * unit

    def log_uniform(self, low: float, high: float, columns: int = 1) -> Tensor:
        return self.uniform(math.log(low), math.log(high), columns).exp()

    def normal(self, sigma: float = 1.0, columns: int = 1) -> Tensor:
        return sigma * self.noise(columns)

    def scatter(self, sigma: float, columns: int = 1) -> Tensor:
        """A log-normal factor around one."""
        return self.normal(sigma, columns).exp()

    def chance(self, probability: float | Tensor, columns: int = 1) -> Tensor:
        return self.uniform(columns=columns) < probability

    def angle(self) -> Tensor:
        return self.uniform(0, 2 * math.pi)

    def offset(self, distance: Tensor) -> tuple[Tensor, Tensor]:
        angle = self.angle()
        return distance * angle.cos(), distance * angle.sin()

    def index(self, length: int) -> Tensor:
        return torch.randint(length, (self.count,), generator=self.generator, device=self.device)

    def noise(self, *shape: int) -> Tensor:
        return torch.randn(self.count, *shape, generator=self.generator, device=self.device)
