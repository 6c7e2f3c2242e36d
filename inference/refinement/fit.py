"""A refinement's result: the twelve parameters, their errors, and the evidence for them."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from inference.modeller.posterior import Posterior
from inference.refinement import lensing
from inference.refinement.evidence import Evidence, weigh
from inference.refinement.foreground import Foreground
from inference.refinement.galaxy import as_sersic
from inference.refinement.neighbours import neighbour_basis
from inference.refinement.search import best_reading
from inference.refinement.window import Window
from simulation.light import Sersic
from simulation.mass import Lens
from simulation.parameters import EINSTEIN_RADIUS, POSITIVE, SOURCE

# What a simple model misses on real galaxies: relative for the positive parameters, and in
# Einstein radii for the source.
MODEL_ERRORS = torch.tensor([0.022, 0.03, 0.03, 0.015, 0.015, 0.015, 0.015, 0.15, 0.15, 0.1, 0.02, 0.02])
PROFILE_ORDER = [3, 4, 1, 2, 0]  # from a profile's to the parameters'
NEAR = 1.7  # Einstein radii within which a neighbour may be a second deflector


@dataclass(frozen=True)
class Fit:
    parameters: Tensor  # (12,), about the middle pixel and in the window's flux unit
    errors: Tensor
    evidence: Evidence
    companion: float  # the light of near neighbours, over the galaxy's there
    lens: Lens
    sources: list[Sersic]
    galaxy: Sersic
    window: Window  # of the next two images
    arcs: Tensor
    residual: Tensor


@torch.no_grad()
def refine(bands: Sequence[Window], guess: Posterior, starts: Tensor | None = None) -> Fit:
    """The first band is fitted; others only tell neighbours by colour. `guess` is in its flux unit."""
    foreground = Foreground(bands, guess)
    problem, found, galaxy, neighbours = best_reading(foreground, starts)
    window, values, evidence = foreground.window, found.parameters[0], weigh(problem, found)
    errors = problem.covariance(found, max(1, evidence.misfit * foreground.noise_scale**2)).diagonal().sqrt()
    lens, sources = lensing.as_lens(found.parameters), lensing.as_sources(found.parameters)
    main = lensing.LENS + lensing.EACH_SOURCE * int(torch.cat([each.flux for each in sources]).argmax())

    basis = neighbour_basis(neighbours, window)
    others = (found.amplitudes[0, len(problem.basis) - len(basis) :, None, None] * basis).sum(0)
    profile, profile_errors = foreground.one_profile(galaxy, found.model[0], others)
    # Where one profile suits the galaxy badly, the fit and the network settle on different ones.
    profile_errors = torch.hypot(profile_errors, (profile - foreground.profile) / 2)
    parameters = torch.cat([values[:5], profile[PROFILE_ORDER], values[main : main + 2]])
    errors = torch.cat([errors[:5], profile_errors[PROFILE_ORDER], errors[main : main + 2]])
    parameters[POSITIVE] = parameters[POSITIVE].exp()
    floors = MODEL_ERRORS.clone()
    floors[SOURCE] *= parameters[EINSTEIN_RADIUS]
    errors = torch.hypot(errors, floors)
    errors[POSITIVE] *= parameters[POSITIVE]

    x, y = window.grid.centres()
    near = (torch.hypot(x - lens.x, y - lens.y) < NEAR * lens.einstein_radius).view_as(others)
    companion = float(others[near].sum() / galaxy.light[near].sum())
    light = as_sersic(profile[None], *galaxy.centre.view(2, 1, 1))
    return Fit(
        parameters,
        errors,
        evidence,
        companion,
        lens,
        sources,
        light,
        window,
        found.model[0],
        found.residual[0],
    )
