"""Muon for the convolutions, which learns from fewer examples, and AdamW for the rest."""

from typing import Any

import torch
from torch import Tensor, nn

WEIGHT_DECAY = 0.05


class Optimiser:
    def __init__(self, network: nn.Module) -> None:
        """The network's convolutions must be stored channels last."""
        self.kernels = [weight for weight in network.parameters() if weight.ndim == 4]
        # Muon takes only matrices. These share their memory with the kernels.
        self.matrices = [_as_matrix(kernel.detach()) for kernel in self.kernels]
        others = [weight for weight in network.parameters() if weight.ndim != 4]
        self.parts = [
            torch.optim.Muon(self.matrices, weight_decay=WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, weight_decay=0),
        ]

    def step(self, loss: Tensor, learning_rate: float) -> None:
        loss.backward()
        for kernel, matrix in zip(self.kernels, self.matrices, strict=True):
            assert kernel.grad is not None
            matrix.grad, kernel.grad = _as_matrix(kernel.grad), None
        for part in self.parts:
            part.param_groups[0]["lr"] = learning_rate
            part.step()
            part.zero_grad()

    def state(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self.parts]

    def restore(self, state: list[dict[str, Any]]) -> None:
        for part, saved in zip(self.parts, state, strict=True):
            part.load_state_dict(saved)


def _as_matrix(kernel: Tensor) -> Tensor:
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
