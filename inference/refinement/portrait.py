"""A fit as people look at it: its images, its source plane and its critical curves."""

import numpy as np
import torch
from contourpy import contour_generator
from numpy.typing import NDArray

from inference.refinement.fit import Fit
from simulation.light import sersic
from simulation.mass import Lens, source_position
from simulation.render import Grid

CURVE_PIXELS, SOURCE_PIXELS = 120, 101
Curve = list[list[float]]  # of x and y, in arcseconds from the middle pixel


def panels(fit: Fit) -> dict[str, NDArray[np.float32]]:
    """In units of the noise, with NaN where masked. The source plane is as wide as the ring."""
    data = fit.window.flux.where(fit.window.noise.isfinite(), torch.nan)
    grid = Grid(SOURCE_PIXELS, 2 * float(fit.lens.einstein_radius) / SOURCE_PIXELS)
    source = torch.stack([sersic(*grid.centres(), each) for each in fit.sources]).sum(0)
    images = {
        "data": data,
        "model": fit.window.flux - fit.residual,
        "arcs": fit.arcs,
        "residual": data - fit.window.flux + fit.residual,
        "source": source.view(grid.size, grid.size) * fit.window.pixel_scale**2,
    }
    return {name: image.contiguous().numpy() for name, image in images.items()}


def critical_curve_and_caustic(lens: Lens) -> tuple[Curve, Curve]:
    """The tangential ones: where the lens equation's Jacobian vanishes, and the sources of those points."""
    grid = Grid(CURVE_PIXELS, 6 * float(lens.einstein_radius) / CURVE_PIXELS)
    x, y = grid.centres()
    (along_y, along_x), (across_y, across_x) = (
        torch.gradient(axis.view(grid.size, grid.size)) for axis in source_position(x, y, lens)
    )
    axis = x[0, : grid.size].numpy()
    lines = contour_generator(axis, axis, (along_x * across_y - along_y * across_x).numpy()).lines(0)
    curve = torch.tensor(max(map(np.asarray, lines), key=len), dtype=torch.float32)
    caustic = torch.cat(source_position(curve.T[:1], curve.T[1:], lens)).T
    return curve.double().round(decimals=3).tolist(), caustic.double().round(decimals=3).tolist()
