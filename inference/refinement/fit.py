"""The steps of a refinement: galaxy, neighbours, arcs from several starts, and all of them again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from inference.modeller.posterior import Posterior
from inference.refinement import lensing
from inference.refinement.evidence import Evidence, weigh
from inference.refinement.galaxy import (
    CENTRE,
    Galaxy,
    as_sersic,
    draw_galaxy,
    galaxy_prior,
    sky,
    split_in_two,
)
from inference.refinement.least_squares import Linear, Problem, Solution
from inference.refinement.neighbours import Blobs, find_blobs, neighbour_basis, of_another_colour
from inference.refinement.window import Window, middle
from simulation.light import Sersic
from simulation.mass import Lens, source_position
from simulation.parameters import (
    EFFECTIVE_RADIUS,
    EINSTEIN_RADIUS,
    FLUX,
    LIGHT_SHAPE,
    POSITIVE,
    SERSIC_INDEX,
    SOURCE,
)  # fmt: skip

STARTS, FINALISTS = 5, 2
# No model is better than these shares of the galaxy's light and of the light on top of it.
GALAXY_FLOOR, BLOB_FLOOR, NEIGHBOUR_FLOOR = 0.008, 0.04, 0.15
CLUMP_GAIN = 40.0  # in χ², that a second source must save
# What a simple model misses on real galaxies: relative for the positive parameters, and in
# Einstein radii for the source.
MODEL_ERRORS = torch.tensor([0.02, 0.03, 0.03, 0.015, 0.015, 0.01, 0.01, 0.1, 0.1, 0.06, 0.02, 0.02])


@dataclass(frozen=True)
class Fit:
    parameters: Tensor  # (12,), about the middle pixel and in the window's flux unit
    errors: Tensor
    evidence: Evidence
    companion: float  # the light of neighbours near the ring, over the galaxy's there
    lens: Lens
    sources: list[Sersic]
    galaxy: Sersic
    window: Window  # of the next two images
    arcs: Tensor
    residual: Tensor


@torch.no_grad()
def refine(bands: Sequence[Window], guess: Posterior, starts: Tensor | None = None) -> Fit:
    """The first band is fitted; others only tell neighbours by colour. `guess` is in its flux unit."""
    return Refinement(bands, guess).run(starts)


class Refinement:
    def __init__(self, bands: Sequence[Window], guess: Posterior) -> None:
        self.whole, self.guess = bands[0], guess
        reach = float(guess.mean[EINSTEIN_RADIUS] + guess.total[EINSTEIN_RADIUS])
        self.window, *self.others = (band.within(1.8 * reach + 7 * self.whole.blur) for band in bands)
        self.lensed, self.foreign = (
            middle(each, len(self.window.flux)) for each in (guess.lensed, guess.foreign)
        )
        sizes = guess.mean[[FLUX, EFFECTIVE_RADIUS, SERSIC_INDEX]].log()
        self.profile = torch.cat([sizes, guess.mean[LIGHT_SHAPE].clamp(-0.5, 0.5)])

    def run(self, starts: Tensor | None) -> Fit:
        galaxy, blobs = self._galaxy_and_blobs()
        foreign = self._foreign(galaxy, blobs)
        neighbours, images = blobs.where(foreign), blobs.where(~foreign)
        images = images.where((images.signal * (images.values(self.lensed) + 0.05)).argsort(descending=True))

        search = self._lensing_problem(galaxy, neighbours, rough=True)
        if starts is None:
            starts = lensing.promising_starts(search, self.guess, images, STARTS)
        else:
            starts, _ = lensing.at_best_flux(search, starts)
        found = search.fit(search.fit(starts, rounds=2).best(FINALISTS).parameters, rounds=3).best()

        neighbours = neighbours.joined(self._unexplained(search, found, neighbours))
        galaxy = self._fit_galaxy(self._less(found.model[0]), galaxy.solution.parameters, neighbours)
        problem = self._lensing_problem(galaxy, neighbours, rough=False)
        problem, found = self._with_clump(problem, problem.fit(found.parameters, rounds=2))
        return self._describe(problem, found, galaxy, neighbours)

    def _galaxy_and_blobs(self) -> tuple[Galaxy, Blobs]:
        """The galaxy where the network sees nothing else, and what stands out from it."""
        window = self.window
        smooth = window.smoothed(window.flux.where(window.noise.isfinite(), 0))
        x, y = (axis.view_as(smooth) for axis in window.grid.centres())
        peak = (smooth - 1e9 * (torch.hypot(x, y) > 3 * window.blur)).argmax()
        start = torch.cat([torch.stack([x, y]).flatten(1)[:, peak], *split_in_two(self.profile)])
        other = torch.maximum(self.lensed, self.foreign)
        clear = window.noisier(other**2 * (5 + 0.3 * window.flux.abs()))
        galaxy = self._fit_galaxy(clear, start[None], None)

        basis = torch.cat([sky(window), galaxy.departures()])
        flexible = replace(galaxy.problem, basis=basis).judge(galaxy.solution.parameters)
        self.residual, self.clear_weights = flexible.residual[0], flexible.weights
        window = window.noisier(GALAXY_FLOOR * galaxy.light)
        # Noise that is correlated or understated, and spiral arms, all make blobs less significant.
        empty = (other < 0.3) & window.noise.isfinite()
        scatter = _scatter(window.smoothed(self.residual / window.noise), empty)
        self.window = replace(self.window, noise=self.window.noise * scatter)
        self.noise_scale = scatter
        return galaxy, find_blobs(self.residual, self.window.noisier(GALAXY_FLOOR * galaxy.light))

    def _fit_galaxy(self, window: Window, start: Tensor, neighbours: Blobs | None) -> Galaxy:
        prior = galaxy_prior(window, start[0, :CENTRE], split_in_two(self.profile))
        basis = [sky(window), *([neighbour_basis(neighbours, window)] if neighbours else [])]
        problem = Problem(window.noisier(0.02 * window.flux), draw_galaxy, prior, torch.cat(basis))
        return Galaxy(problem, problem.fit(start, rounds=2 if neighbours else 3))

    def _foreign(self, galaxy: Galaxy, blobs: Blobs) -> Tensor:
        lensed, foreign = blobs.values(self.lensed), blobs.values(self.foreign)
        neighbour = (foreign > 0.5) & (lensed < 0.15)
        if self.others and (lensed > 0.5).any():
            residuals = [(self.residual, self.window), *(self._without(galaxy, band) for band in self.others)]
            arc = int((blobs.signal * lensed**4).argmax())
            neighbour |= of_another_colour(blobs, arc, residuals) & (lensed < 0.9)
        return neighbour

    def _without(self, galaxy: Galaxy, band: Window) -> tuple[Tensor, Window]:
        """Another band less the galaxy, which has about the same shape there."""
        problem = replace(galaxy.problem, window=band)
        light = problem.images(galaxy.solution.parameters)
        there = Galaxy(problem, galaxy.solution._replace(model=light))
        ratio = (band.flux * light).sum() / light.square().sum()
        basis = torch.cat([sky(band), ratio * torch.cat([light, there.departures()])])
        linear = Linear(basis, self.clear_weights * band.noise.isfinite())
        residual = band.flux - (linear.solve(band.flux[None, None])[1][0] @ linear.basis).view_as(band.flux)
        residual = residual.where(band.noise.isfinite(), 0)
        empty = (torch.maximum(self.lensed, self.foreign) < 0.3) & band.noise.isfinite()
        scatter = _scatter(self.window.smoothed(residual / band.noise), empty)
        return residual, replace(band, noise=scatter * band.noise).noisier(0.05 * ratio * light[0])

    def _lensing_problem(self, galaxy: Galaxy, neighbours: Blobs, rough: bool) -> Problem:
        window = self.window
        above = window.observe(self.residual.where(window.noise.isfinite(), 0)).clamp(min=0)
        floor = torch.lerp(
            torch.tensor(BLOB_FLOOR), torch.tensor(NEIGHBOUR_FLOOR), self.foreign * (1 - self.lensed)
        )
        window = self._less(galaxy.light).noisier(GALAXY_FLOOR * galaxy.light).noisier(floor * above)
        smallest = (0.6 if rough else 0.2) * window.pixel_scale
        return Problem(
            window,
            lensing.sketch_arcs if rough else lensing.draw_arcs,
            lensing.lensing_prior(self.guess, galaxy.centre, window, smallest),
            torch.cat([sky(window), galaxy.departures(), neighbour_basis(neighbours, window)]),
        )

    def _less(self, light: Tensor) -> Window:
        return replace(self.window, flux=self.window.flux - light)

    def _unexplained(self, problem: Problem, found: Solution, known: Blobs) -> Blobs:
        """Blobs that lie away from the arcs."""
        blobs = find_blobs(found.residual[0], problem.window)
        apart = torch.hypot(
            blobs.row[:, None] - known.row.float(), blobs.column[:, None] - known.column.float()
        )
        new = (apart * self.window.pixel_scale > 3 * self.window.blur).all(1)
        off_arcs = blobs.values(found.model[0]) < 0.3 * blobs.peak
        return blobs.where(new & off_arcs & (blobs.values(self.foreign) > blobs.values(self.lensed)))

    def _with_clump(self, problem: Problem, found: Solution) -> tuple[Problem, Solution]:
        """A second source, behind the brightest lensed light that is left, if it earns its place."""
        window = problem.window
        left = window.smoothed(found.residual[0] / window.noise) * (self.lensed > 0.4)
        if left.max() < 3.5:
            return problem, found
        x, y = (axis[:, [int(left.argmax())]] for axis in window.grid.centres())
        lens, (source,) = lensing.as_lens(found.parameters), lensing.as_sources(found.parameters)
        centre = torch.cat(source_position(x, y, lens), dim=1)[0]
        size = max(0.6 * float(source.effective_radius), window.pixel_scale / 2)
        clump = lensing.source_prior(centre, float(lens.einstein_radius), size, 0.2 * window.pixel_scale)
        start = torch.cat([found.parameters[0], clump.mean])
        start[lensing.SOURCE_FLUX + lensing.EACH_SOURCE] = start[lensing.SOURCE_FLUX] - 2
        richer = replace(problem, prior=problem.prior + clump)
        better = richer.fit(start[None], rounds=3)
        return (richer, better) if better.cost < found.cost - CLUMP_GAIN else (problem, found)

    def _describe(self, problem: Problem, found: Solution, galaxy: Galaxy, neighbours: Blobs) -> Fit:
        evidence = weigh(problem, found)
        errors = problem.covariance(found, max(1, evidence.misfit * self.noise_scale**2)).diagonal().sqrt()
        lens, sources = lensing.as_lens(found.parameters), lensing.as_sources(found.parameters)
        main = lensing.LENS + lensing.EACH_SOURCE * int(torch.cat([each.flux for each in sources]).argmax())

        basis = neighbour_basis(neighbours, self.window)
        others = (found.amplitudes[0, len(problem.basis) - len(basis) :, None, None] * basis).sum(0)
        profile, profile_errors = self._one_profile(galaxy, found.model[0], others)
        order = [3, 4, 1, 2, 0]
        parameters = torch.cat(
            [found.parameters[0, :5], profile[order], found.parameters[0, main : main + 2]]
        )
        errors = torch.cat([errors[:5], profile_errors[order], errors[main : main + 2]])
        parameters[POSITIVE] = parameters[POSITIVE].exp()
        floors = MODEL_ERRORS.clone()
        floors[SOURCE] *= parameters[EINSTEIN_RADIUS]
        errors = torch.hypot(errors, floors)
        errors[POSITIVE] *= parameters[POSITIVE]

        x, y = self.window.grid.centres()
        near = (torch.hypot(x - lens.x, y - lens.y) < 1.7 * lens.einstein_radius).view_as(others)
        companion = float(others[near].sum() / galaxy.light[near].sum())
        return Fit(
            parameters,
            errors,
            evidence,
            companion,
            lens,
            sources,
            as_sersic(profile[None], *galaxy.centre.view(2, 1, 1)),
            self.window,
            found.model[0],
            found.residual[0],
        )

    def _one_profile(self, galaxy: Galaxy, arcs: Tensor, others: Tensor) -> tuple[Tensor, Tensor]:
        """The single Sérsic profile that describes the galaxy without its arcs, on the whole stamp."""
        whole = self.whole.within(5 * float(self.guess.mean[EFFECTIVE_RADIUS]) + self.window.radius)
        size = len(whole.flux)
        arcs, others, light, foreign = (
            middle(each, size) for each in (arcs, others, galaxy.light, self.guess.foreign)
        )
        window = replace(whole, flux=whole.flux - arcs - others, noise=whole.noise * self.noise_scale)
        window = window.noisier(
            0.03 * light + 0.1 * arcs + 0.3 * others.abs() + foreign**2 * (5 + whole.flux.abs())
        )
        problem = Problem(
            window, draw_galaxy, galaxy_prior(window, galaxy.centre, [self.profile]), sky(window)
        )
        found = problem.fit(problem.prior.mean[None], rounds=3)
        return found.parameters[0, CENTRE:], problem.covariance(found).diagonal().sqrt()[CENTRE:]


def _scatter(signal: Tensor, empty: Tensor) -> float:
    """The robust standard deviation, where there should be only noise."""
    return max(0.3, 1.4826 * float(signal[empty].abs().median())) if empty.sum() > 50 else 1.5
