"""The mock lensed sources of Petrillo et al. 2017, section 3.1.2 and table 1."""

import torch
from torch import Tensor

from simulation.dice import Dice
from simulation.light import Sersic, ellipticity
from simulation.mass import Lens, sie_deflection


def sample_paper_arcs(dice: Dice) -> tuple[Lens, Sersic]:
    radius, axis_ratio, zeros = dice.uniform(1.4, 5), dice.uniform(0.3, 1), dice.uniform(0, 0)
    shape, shear = ellipticity(axis_ratio, dice.angle()), dice.offset(dice.uniform(0, 0.05))
    size = dice.uniform(0.2, 0.6)
    x, y = dice.offset((caustic_reach(radius, axis_ratio) + size) * dice.uniform().sqrt())
    source = Sersic(
        zeros + 1, size, dice.uniform(0.5, 5), *ellipticity(dice.uniform(0.3, 1), dice.angle()), x, y
    )
    return Lens(radius, *shape, *shear, zeros, zeros), source


def caustic_reach(einstein_radius: Tensor, axis_ratio: Tensor) -> Tensor:
    """How far the SIE's tangential caustic extends: its cusp on the major axis."""
    critical, zeros = einstein_radius / torch.sqrt(axis_ratio), torch.zeros_like(axis_ratio)
    return critical - sie_deflection(critical, zeros, einstein_radius, *ellipticity(axis_ratio, zeros))[0]
