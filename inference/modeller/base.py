"""What every modelling network takes and gives."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from inference.layers import SurveyNetwork
from inference.preprocess import VIEWS, Framed
from simulation.parameters import EINSTEIN_RADIUS, FLUX, PARAMETERS, POSITIVE, SOURCE
from simulation.survey import Survey
from simulation.systems import EINSTEIN_RADII

DROPOUT = 0.05
# The rough mean and spread of each parameter, or of its logarithm if it is positive.
MEANS = (0, 0, 0, 0, 0, 0, 0, 0.2, 1.25, 9.5, 0, 0)
SPREADS = (0.4, 0.12, 0.12, 0.05, 0.05, 0.15, 0.15, 0.7, 0.4, 1.6, 0.3, 0.3)


class Output(NamedTuple):
    """Of each dropout pass and each lens: (passes, N, …). Parameters are encoded."""

    mean: Tensor
    log_sigma: Tensor  # aleatoric
    lens_logit: Tensor | None = None
    maps: Tensor | None = None  # (N, 2, radii, angles): logits of lensed light, and of neighbours'


class ModelNetwork(SurveyNetwork):
    error_scale: Tensor
    means: Tensor
    spreads: Tensor

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey)
        self.view = VIEWS[survey.name]
        means, spreads = torch.tensor(MEANS), torch.tensor(SPREADS)
        typical = EINSTEIN_RADII[survey.name][0]
        means[EINSTEIN_RADIUS] = math.log(typical)
        spreads[SOURCE] *= typical
        self.register_buffer("means", means)
        self.register_buffer("spreads", spreads)
        self.register_buffer("error_scale", torch.ones(len(PARAMETERS)))

    def features(self, framed: Framed, psf_width: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, features: Tensor, passes: int = 1) -> Output:
        """Dropout stays on after training."""
        raise NotImplementedError

    def encode(self, parameters: Tensor, framed: Framed) -> Tensor:
        """About the framed galaxy, in units of its noise, with about unit spread."""
        values = parameters.clone()
        values[:, FLUX] /= framed.noise[:, 0]
        values[:, SOURCE] -= framed.steps * self.view.pixel_scale
        values[:, POSITIVE] = values[:, POSITIVE].log()
        return (values - self.means) / self.spreads

    def decode(self, encoded: Tensor, framed: Framed, pixel_scale: float) -> tuple[Tensor, Tensor]:
        """The parameters, and how much each changes for a unit of its encoding."""
        values = encoded * self.spreads + self.means
        values[:, POSITIVE] = values[:, POSITIVE].exp()
        # Resampling to the view's pixels kept the surface brightness, not the flux.
        values[:, FLUX] *= framed.noise[:, 0] * (self.view.pixel_scale / pixel_scale) ** 2
        values[:, SOURCE] += framed.steps * pixel_scale
        slopes = self.spreads.repeat(len(values), 1)
        slopes[:, POSITIVE] *= values[:, POSITIVE]
        return values, slopes
