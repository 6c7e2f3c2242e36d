"""What a fitted model's images say for it, each weighed against the pixels on its own."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from inference.refinement.least_squares import Linear, Problem, Solution
from inference.refinement.lensing import SOURCE_CENTRE, as_lens

SECTORS = 6
CLEARLY_PREDICTED = 5.0  # times the noise


class Evidence(NamedTuple):
    gain: float  # the χ² saved over the galaxy and its neighbours alone
    counter_signal: float  # over the noise, of the images on the fainter side of the lens
    faintest_image: float  # the least ratio of seen to predicted light, where much is predicted
    explained: float  # the share of the χ² around the ring that the arcs remove
    misfit: float  # χ² per pixel on the arcs


def weigh(problem: Problem, solution: Solution) -> Evidence:
    window, lens, arcs = problem.window, as_lens(solution.parameters), solution.model[0]
    x, y = window.grid.centres()
    x, y = (x - lens.x).view_as(arcs), (y - lens.y).view_as(arcs)
    source_x, source_y = solution.parameters[0, SOURCE_CENTRE]
    angle = torch.atan2(y, x) - torch.atan2(source_y - lens.y, source_x - lens.x)
    sector = ((angle / (2 * math.pi) % 1) * SECTORS + 0.5).long() % SECTORS
    facing = angle.cos() > 0

    linear = Linear(problem.basis, solution.weights)
    _, side_signal = _amplitudes(linear, window.flux, arcs * torch.stack([facing, ~facing]))
    seen, signal = _amplitudes(linear, window.flux, arcs * (sector == torch.arange(SECTORS)[:, None, None]))
    predicted = signal / seen > CLEARLY_PREDICTED

    unlensed = Problem(window, lambda _, grid: torch.zeros_like(arcs)[None], problem.prior, problem.basis)
    without = unlensed.judge(problem.prior.mean[None])
    ring = (torch.hypot(x, y) / lens.einstein_radius - 1).abs() < 0.8
    before, after = (
        (window.smoothed(each.residual[0] / window.noise)[ring] ** 2 - 1).sum()
        for each in (without, solution)
    )
    lit = arcs / window.noise
    return Evidence(
        gain=float(without.cost - solution.cost),
        counter_signal=float(side_signal.min()),
        faintest_image=float(seen[predicted].min()) if predicted.any() else 1.0,
        explained=float(1 - after.clamp(min=0) / before.clamp(min=1)),
        misfit=float((lit * (solution.residual[0] / window.noise) ** 2).sum() / lit.sum()),
    )


def _amplitudes(linear: Linear, flux: Tensor, parts: Tensor) -> tuple[Tensor, Tensor]:
    """How much of each part the pixels hold, and that over its error."""
    misfit = linear.misfit(torch.cat([flux[None], parts])[None])[0].double()
    covariance = torch.linalg.inv(misfit[1:] @ misfit[1:].T + 0.01 * torch.eye(len(parts)))
    amplitudes = covariance @ (misfit[1:] @ misfit[0])
    return amplitudes, amplitudes / covariance.diagonal().sqrt()
