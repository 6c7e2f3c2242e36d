"""Finding the best lens model: from several starts, and with or without the doubtful neighbours."""

from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from inference.refinement import lensing
from inference.refinement.foreground import Foreground
from inference.refinement.galaxy import Galaxy
from inference.refinement.least_squares import Problem, Solution
from inference.refinement.neighbours import Blobs, find_blobs
from simulation.mass import source_position
from simulation.parameters import EINSTEIN_RADIUS

STARTS, FINALISTS = 6, 2
DISTINCT = 0.03  # finalists' Einstein radii differ by this share
# In χ²: what a second source must save, what a neighbour costs, and how far behind a finalist may be.
CLUMP_GAIN, NEIGHBOUR_COST, HOPELESS = 40.0, 12.0, 250.0


class Reading(NamedTuple):
    """One way to explain the stamp."""

    problem: Problem
    solution: Solution
    galaxy: Galaxy
    neighbours: Blobs

    @property
    def cost(self) -> float:
        return float(self.solution.cost) + NEIGHBOUR_COST * len(self.neighbours.row)

    @property
    def log_radius(self) -> float:
        return float(self.solution.parameters[0, 0])


def best_reading(foreground: Foreground, starts: Tensor | None = None) -> Reading:
    by_network, by_colour = foreground.neighbourly()
    distance = torch.hypot(*foreground.blobs.positions(foreground.window))
    could_be_an_image = distance < 2 * foreground.guess.mean[EINSTEIN_RADIUS]
    rough = _sketches(foreground, by_network | by_colour, starts)
    if (by_network & could_be_an_image & ~by_colour).any():
        rough += _sketches(foreground, (by_network & ~could_be_an_image) | by_colour, starts)

    finalists: list[Reading] = []
    for each in sorted(rough, key=lambda each: each.cost):
        distinct = all(abs(each.log_radius - other.log_radius) > DISTINCT for other in finalists)
        if distinct and (not finalists or each.cost < finalists[0].cost + HOPELESS):
            finalists.append(each)
    return min((_polished(foreground, each) for each in finalists[:FINALISTS]), key=lambda each: each.cost)


def _sketches(foreground: Foreground, foreign: Tensor, starts: Tensor | None) -> list[Reading]:
    galaxy, neighbours, images = (
        foreground.galaxy,
        foreground.blobs.where(foreign),
        foreground.blobs.where(~foreign),
    )
    window, basis = foreground.left_by(galaxy, neighbours)
    prior = lensing.lensing_prior(foreground.guess, galaxy.centre, window, rough=True)
    problem = Problem(window, lensing.sketch_arcs, prior, basis)
    if starts is None:
        likely = (images.signal * (images.values(foreground.lensed) + 0.05)).argsort(descending=True)
        starts = lensing.promising_starts(problem, foreground.guess, images.where(likely), STARTS)
    else:
        starts, _ = lensing.at_best_flux(problem, starts)
    found = problem.fit(problem.fit(starts, rounds=2).best(STARTS - 2).parameters, rounds=2)
    return [
        Reading(problem, Solution(*fields), galaxy, neighbours)
        for fields in zip(*(f.split(1) for f in found), strict=True)
    ]


def _polished(foreground: Foreground, sketch: Reading) -> Reading:
    """With the galaxy fitted again under these arcs, and the arcs drawn finely."""
    neighbours = sketch.neighbours.joined(_unexplained(foreground, sketch))
    galaxy = foreground.galaxy_without(sketch.solution.model[0], neighbours)
    window, basis = foreground.left_by(galaxy, neighbours)
    prior = lensing.lensing_prior(foreground.guess, galaxy.centre, window, rough=False)
    problem = Problem(window, lensing.draw_arcs, prior, basis)
    return _with_clump(
        foreground, Reading(problem, problem.fit(sketch.solution.parameters, 2), galaxy, neighbours)
    )


def _unexplained(foreground: Foreground, reading: Reading) -> Blobs:
    """Blobs that lie away from the arcs and from the known neighbours."""
    window, known = reading.problem.window, reading.neighbours
    blobs = find_blobs(reading.solution.residual[0], window)
    apart = torch.hypot(blobs.row[:, None] - known.row.float(), blobs.column[:, None] - known.column.float())
    new = (apart * window.pixel_scale > 3 * window.blur).all(1)
    off_arcs = blobs.values(reading.solution.model[0]) < 0.3 * blobs.peak
    return blobs.where(new & off_arcs & (blobs.values(foreground.foreign) > blobs.values(foreground.lensed)))


def _with_clump(foreground: Foreground, reading: Reading) -> Reading:
    """A second source, behind the brightest lensed light that is left, if it earns its place."""
    problem, found, window = reading.problem, reading.solution, reading.problem.window
    left = window.smoothed(found.residual[0] / window.noise) * (foreground.lensed > 0.4)
    if left.max() < 3:
        return reading
    x, y = (axis[:, [int(left.argmax())]] for axis in window.grid.centres())
    lens, (source,) = lensing.as_lens(found.parameters), lensing.as_sources(found.parameters)
    centre = torch.cat(source_position(x, y, lens), dim=1)[0]
    size = max(0.6 * float(source.effective_radius), window.pixel_scale / 2)
    clump = lensing.source_prior(centre, float(lens.einstein_radius), size, 0.2 * window.pixel_scale)
    start = torch.cat([found.parameters[0], clump.mean])
    start[lensing.SOURCE_FLUX + lensing.EACH_SOURCE] = start[lensing.SOURCE_FLUX] - 2
    richer = replace(problem, prior=problem.prior + clump)
    better = richer.fit(start[None], rounds=3)
    return (
        reading._replace(problem=richer, solution=better)
        if better.cost < found.cost - CLUMP_GAIN
        else reading
    )
