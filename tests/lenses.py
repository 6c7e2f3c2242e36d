"""Lenses drawn by lenstronomy, as an independent truth for the modeller."""

from dataclasses import dataclass

import numpy as np
from astropy.io import fits
from lenstronomy.Data.pixel_grid import PixelGrid
from lenstronomy.Data.psf import PSF
from lenstronomy.ImSim.image_model import ImageModel
from lenstronomy.LensModel.lens_model import LensModel
from lenstronomy.LightModel.light_model import LightModel

from tests.images import sky_header

ZERO_POINT, NOISE = 24.6, 0.0025


@dataclass(frozen=True)
class Truth:
    einstein_radius: float = 1.2
    mass_e1: float = 0.12
    mass_e2: float = -0.08
    shear_1: float = -0.02
    shear_2: float = 0.03
    light_e1: float = -0.1
    light_e2: float = 0.15
    effective_radius: float = 0.8
    sersic_index: float = 3.5
    magnitude: float = 19.8
    source_x: float = 0.15
    source_y: float = -0.09


def kernel():
    squared = np.hypot(*(np.indices((21, 21)) - 10)) ** 2
    moffat = (1 + squared / 3.85) ** -3.0
    return moffat / moffat.sum()


def render(document, psf, sampling=5):
    """The lens galaxy and the arcs, from what the export for lenstronomy holds."""
    lists, grid = document["kwargs_model"], document["kwargs_pixel"]
    model = ImageModel(
        PixelGrid(**grid | {"transform_pix2angle": np.array(grid["transform_pix2angle"])}),
        PSF("PIXEL", kernel_point_source=psf),
        LensModel(lists["lens_model_list"]),
        LightModel(lists["source_light_model_list"]),
        LightModel(lists["lens_light_model_list"]),
        kwargs_numerics={"supersampling_factor": sampling, "convolution_type": "fft"},
    )
    return (
        model.lens_surface_brightness(document["kwargs_lens_light"]),
        model.source_surface_brightness(document["kwargs_source"], document["kwargs_lens"]),
    )


def write_lens(
    path, truth, ra=150.0, source_magnitude=23.4, angle=0, flip=False, size=101, scale=0.1, bare=False
):
    def sersic(magnitude, **shape):
        unit = LightModel(["SERSIC_ELLIPSE"]).total_flux([{"amp": 1, **shape}])[0]
        return [{"amp": 10 ** (-0.4 * (magnitude - ZERO_POINT)) / unit, **shape}]

    header = sky_header(ra, shape=(size, size), scale=scale, angle=angle, flip=flip)
    axes = np.array([[-header["CD1_1"], -header["CD1_2"]], [header["CD2_1"], header["CD2_2"]]]) * 3600
    corner, middle = -axes.sum(axis=1) * (size - 1) / 2, {"center_x": 0, "center_y": 0}
    light = {
        "R_sersic": truth.effective_radius,
        "n_sersic": truth.sersic_index,
        "e1": truth.light_e1,
        "e2": truth.light_e2,
    }
    document = {
        "kwargs_model": {
            "lens_model_list": ["SIE", "SHEAR"],
            "lens_light_model_list": ["SERSIC_ELLIPSE"],
            "source_light_model_list": ["SERSIC_ELLIPSE"],
        },
        "kwargs_pixel": {
            "nx": size,
            "ny": size,
            "ra_at_xy_0": corner[0],
            "dec_at_xy_0": corner[1],
            "transform_pix2angle": axes,
        },
        "kwargs_lens": [
            {"theta_E": truth.einstein_radius, "e1": truth.mass_e1, "e2": truth.mass_e2, **middle},
            {"gamma1": truth.shear_1, "gamma2": truth.shear_2},
        ],
        "kwargs_lens_light": sersic(truth.magnitude, **light, **middle),
        "kwargs_source": sersic(
            source_magnitude,
            R_sersic=0.15,
            n_sersic=1,
            e1=0.1,
            e2=0,
            center_x=truth.source_x,
            center_y=truth.source_y,
        ),
    }
    pixels = sum(render(document, kernel(), sampling=4)) + np.random.default_rng(0).normal(
        0, NOISE, (size, size)
    )
    header.update({} if bare else {"MAGZERO": ZERO_POINT})
    planes = (
        []
        if bare
        else [fits.ImageHDU(kernel(), name="VIS_PSF"), fits.ImageHDU(0 * pixels + NOISE, name="VIS_RMS")]
    )
    fits.HDUList(
        [fits.PrimaryHDU(), fits.ImageHDU(pixels.astype(np.float32), header, "VIS_FLUX"), *planes]
    ).writeto(path)
    return path
