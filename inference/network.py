"""The finder's network: a small residual CNN that gives one logit per stamp."""

from itertools import pairwise
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from inference.preprocess import VIEWS, View, preprocess
from simulation.survey import Survey

WIDTHS = (32, 48, 96, 128)


class Network(nn.Module):
    """Gives one logit per stamp, from the features that it makes of the pixels."""

    method: str
    view: View
    head: nn.Linear
    averages_orientations = False

    def __init__(self, survey: Survey) -> None:
        super().__init__()
        self.survey = survey

    def features(self, pixels: Tensor, pixel_scale: float) -> Tensor:
        raise NotImplementedError

    def freeze(self) -> Self:
        """For scoring only."""
        for module in list(self.eval().modules()):
            if isinstance(module, Convolution):
                module.fuse()
        return self.channels_last().requires_grad_(False)

    def channels_last(self) -> Self:
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        return self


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
        return self.second(self.first(features).relu_()).add_(features).relu_()


class FinderNetwork(Network):
    method, averages_orientations = "realistic", True

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self.view = VIEWS[survey.name]
        self.stem = Convolution(len(survey.bands) + 1, WIDTHS[0], kernel=5, stride=2)
        self.stages = nn.Sequential(*(Stage(*widths) for widths in pairwise(WIDTHS)))
        self.head = nn.Linear(WIDTHS[-1], 1)

    def features(self, pixels: Tensor, pixel_scale: float) -> Tensor:
        return preprocess(pixels, pixel_scale, self.view, self.survey.detection_index)

    def forward(self, images: Tensor) -> Tensor:
        images = images.contiguous(memory_format=torch.channels_last)
        pooled = self.stages(torch.relu_(self.stem(images))).mean((2, 3), dtype=torch.float32)
        # Not through the layer, which mixed precision would round into ties.
        return (pooled * self.head.weight).sum(1) + self.head.bias
