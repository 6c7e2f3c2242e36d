"""The finder's network: a small residual CNN that gives one logit per stamp."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

WIDTHS = (32, 48, 96, 128)


class Convolution(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, padding=1, bias=False)
        self.norm: nn.Module = nn.BatchNorm2d(outputs)

    def forward(self, features: Tensor) -> Tensor:
        normalised: Tensor = self.norm(self.conv(features))
        return normalised

    def fuse(self) -> None:
        if isinstance(self.norm, nn.BatchNorm2d):
            self.conv, self.norm = fuse_conv_bn_eval(self.conv, self.norm), nn.Identity()


class Stage(nn.Module):
    """Halves the resolution, then refines it with one residual block."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.shrink = Convolution(inputs, outputs, stride=2)
        self.first = Convolution(outputs, outputs)
        self.second = Convolution(outputs, outputs)

    def forward(self, features: Tensor) -> Tensor:
        features = torch.relu_(self.shrink(features))
        return torch.relu_(features + self.second(torch.relu_(self.first(features))))


class FinderNetwork(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.stem = Convolution(channels, WIDTHS[0], kernel=5, stride=2)
        self.stages = nn.Sequential(*(Stage(*widths) for widths in pairwise(WIDTHS)))
        self.head = nn.Linear(WIDTHS[-1], 1)

    def forward(self, images: Tensor) -> Tensor:
        images = images.contiguous(memory_format=torch.channels_last)
        pooled = self.stages(torch.relu_(self.stem(images))).mean((2, 3))
        logits: Tensor = self.head(pooled)
        return logits[:, 0]

    def freeze(self) -> "FinderNetwork":
        """Fold the batch norms into the convolutions, for scoring only."""
        for module in list(self.eval().modules()):
            if isinstance(module, Convolution):
                module.fuse()
        return channels_last(self).requires_grad_(False)


def channels_last(network: FinderNetwork) -> FinderNetwork:
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return network
