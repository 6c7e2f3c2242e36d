"""A band's PSF: from its PSF product, else the header's seeing, else the field's stars."""

from functools import cached_property

import numpy as np
import torch
from astropy.io import fits
from numpy.typing import NDArray
from scipy.spatial import KDTree

from lensgrading.surveys.band_image import BandImage
from lensgrading.surveys.detection import seeing_from_stars
from lensgrading.surveys.fitsfile import Unit, reading
from lensgrading.surveys.pixels import Pixels
from lensgrading.surveys.regridding import resample
from lensgrading.surveys.sky import Floats
from lensgrading.surveys.stamp import PsfOrigin
from simulation.observing import Seeing

MAX_KERNEL = 255
NEIGHBOURS_TRIED = 8  # a grid has empty stamps where there are no data


class PsfProduct:
    """One kernel, or Euclid's many, laid out on a grid or packed with a table of positions."""

    def __init__(self, unit: Unit) -> None:
        self.pixels = Pixels.open(unit)
        self.size = int(unit.number(("STMPSIZE",)) or 0)
        if self.size and self.size < max(unit.shape):
            with reading(unit.path, "a PSF product"):
                table = fits.getdata(unit.path, unit.index + 1, memmap=False)
                packed = "x_center" in [name.lower() for name in table.names]
                self.positions = np.column_stack([table["x"], table["y"]]) - 1
                self.centres = (
                    np.column_stack([table["x_center"], table["y_center"]]) - 1 if packed else self.positions
                )
        else:
            self.size = min(max(unit.shape), MAX_KERNEL)
            self.positions = self.centres = (np.array([unit.shape[::-1]]) - 1) / 2
        self.tree = KDTree(self.positions)

    def near(self, position: Floats, steps: Floats) -> NDArray[np.float32] | None:
        _, nearest = self.tree.query(position, range(1, min(NEIGHBOURS_TRIED, self.tree.n) + 1))
        for centre in self.centres[nearest]:
            corner = np.rint(centre - (self.size - 1) / 2).astype(np.int64)
            kernel = np.nan_to_num(self.pixels.windows(corner[None], (self.size,) * 2)[0])
            if kernel.sum() > 0:
                middle = np.full(2, (self.size - 1) / 2)
                size = min(int(self.size / np.sqrt(abs(np.linalg.det(steps))) + 0.01), MAX_KERNEL) | 1
                kernel = resample(kernel, middle, steps, size, order=3)
                return kernel / kernel.sum()
        return None


class Psf:
    def __init__(self, image: BandImage, stamp_scale: float) -> None:
        self.image, self.stamp_scale = image, stamp_scale

    @cached_property
    def seeing(self) -> tuple[float, PsfOrigin]:
        if self.image.stated_seeing:
            return self.image.stated_seeing, "header"
        measured = seeing_from_stars(self.image)
        return (measured, "stars") if measured else (self.image.description.seeing, "typical")

    def at(self, position: Floats, steps: Floats) -> tuple[NDArray[np.float32], PsfOrigin]:
        kernel = self._product.near(position, steps) if self._product else None
        return (self._moffat, self.seeing[1]) if kernel is None else (kernel, "file")

    @cached_property
    def _product(self) -> PsfProduct | None:
        return PsfProduct(self.image.units["psf"]) if "psf" in self.image.units else None

    @cached_property
    def _moffat(self) -> NDArray[np.float32]:
        round_moffat = torch.tensor([self.seeing[0], self.image.description.moffat_beta, 0, 0])
        return Seeing(*round_moffat[:, None, None]).kernels(self.stamp_scale)[0].numpy()
