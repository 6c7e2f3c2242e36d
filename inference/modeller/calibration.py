"""Scaling stated errors so that they cover the truth as often as a Gaussian's (Platt scaling)."""

import math

import torch
from torch import Tensor

ONE_SIGMA = math.erf(0.5**0.5)


def error_scales(misses: Tensor, errors: Tensor) -> Tensor:
    """For each column, the factor that puts 68% of the known misses within one error."""
    return (misses / errors).abs().nanquantile(ONE_SIGMA, dim=0)


def coverage(misses: Tensor, errors: Tensor, share: float = ONE_SIGMA) -> Tensor:
    """For each column, how often the interval that should hold that share of the truths does."""
    pulls = (misses / errors).abs()
    return (pulls <= math.sqrt(2) * torch.tensor(share).erfinv()).sum(0) / pulls.isfinite().sum(0)
