"""Pictures of a stamp for people: each band in grey, and the colour composite."""

import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from lensgrading.surveys.stamp import BandStamp, Stamp
from simulation.survey import Survey, microjansky

Plane = NDArray[np.floating]

BLACK = -1.0  # noise levels
SOFTENING = 4.0  # noise levels at which the stretch turns logarithmic
LEAST_WHITE = 40.0  # noise levels; keeps the sky dark around a faint source
CORE = 1.5  # arcsec in which the peak that sets white is sought
SATURATION = 1.4
NO_DATA = (22, 26, 36)


def band_picture(stamp: Stamp, band: str, survey: Survey) -> bytes:
    image = stamp.bands[band]
    grey = _stretch(_above_sky(image) / _noise(image), stamp.geometry.pixel_scale)
    return _png(np.repeat(grey[..., None], 3, axis=2), np.isnan(image.flux), stamp, survey)


def colour_picture(stamp: Stamp, survey: Survey) -> bytes:
    """Stretched lightness times true flux ratios (Lupton et al. 2004), so hue is a colour index."""
    usable = [band for band, image in stamp.bands.items() if image.calibration.sky_noise]
    bands = [band for band in survey.colour_bands if band in usable]
    if len(bands) < 2:
        bands = [band for band in reversed(survey.bands) if band in usable][:3]
    if len(bands) < 2:
        return band_picture(stamp, (usable or list(stamp.bands))[0], survey)

    calibrated = all(stamp.bands[band].calibration.zero_point is not None for band in bands)
    flux, noise = {}, {}
    for band in bands:
        image, typical = stamp.bands[band], survey.bands[band]
        zero_point = image.calibration.zero_point if calibrated else typical.zero_point
        gain = typical.colour_weight * microjansky(zero_point or 0)
        flux[band], noise[band] = _above_sky(image) * np.float32(gain), _noise(image) * gain

    lit_by = [survey.lightness_band] if survey.lightness_band in bands else bands
    weight = sum(np.isfinite(stamp.bands[band].flux) / noise[band] ** 2 for band in lit_by)
    signal = sum(flux[band] / noise[band] ** 2 for band in lit_by) / np.sqrt(np.maximum(weight, 1e-30))
    lightness = _stretch(signal, stamp.geometry.pixel_scale)
    hues = _hues(flux, noise, stamp)
    colour = lightness[..., None] * hues
    # What one channel cannot hold spills into the others, so cores whiten and keep their detail.
    peak = np.maximum(colour.max(axis=2, keepdims=True), 1)
    colour = colour / peak + (1 - colour / peak) * (1 - 1 / peak)
    return _png(colour, np.asarray(weight == 0), stamp, survey)


def _hues(flux: dict[str, Plane], noise: dict[str, float], stamp: Stamp) -> Plane:
    """Red, green and blue over their mean, at the resolution of the blurriest band."""
    widths = {band: _width(stamp.bands[band].psf) for band in flux}
    matched = [
        ndimage.gaussian_filter(plane, np.sqrt(max(widths.values()) ** 2 - widths[band] ** 2 + 0.8))
        for band, plane in flux.items()
    ]
    if len(matched) == 2:
        matched.insert(1, (matched[0] + matched[1]) / 2)
    # The floor greys the sky, whose colour is only noise.
    channels = np.maximum(np.stack(matched, axis=-1), 0) + 1.6 * float(np.mean(list(noise.values())))
    hues: Plane = (channels / channels.mean(axis=2, keepdims=True)) ** SATURATION
    hues[np.any([np.isnan(stamp.bands[band].flux) for band in flux], axis=0)] = 1
    return hues


def _width(psf: Plane) -> float:
    """The sigma, in pixels, of a Gaussian with the same effective area."""
    return float(1 / np.sqrt(4 * np.pi * (psf**2).sum()))


def _noise(image: BandStamp) -> float:
    return image.calibration.sky_noise or 1.0


def _above_sky(image: BandStamp) -> Plane:
    known = image.flux[np.isfinite(image.flux)]
    # The darkest sixth of empty sky lies one sigma below it; galaxies barely move that.
    sky = np.quantile(known, 0.16) + _noise(image) if known.size else 0
    return np.nan_to_num(image.flux - np.float32(sky))


def _stretch(signal: Plane, pixel_scale: float) -> Plane:
    middle, reach = len(signal) // 2, round(CORE / pixel_scale)
    core = signal[middle - reach : middle + reach + 1, middle - reach : middle + reach + 1]
    white = max(float(np.quantile(core, 0.99)), LEAST_WHITE)
    stretched: Plane = np.arcsinh((signal - BLACK) / SOFTENING) / np.arcsinh(white / SOFTENING)
    return stretched.clip(0, 1)


def _png(colour: Plane, no_data: NDArray[np.bool_], stamp: Stamp, survey: Survey) -> bytes:
    """Cropped to the survey's field of view, with north up."""
    pixels = (colour.clip(0, 1) * 255).round().astype(np.uint8)
    pixels[no_data] = NO_DATA
    margin = max(0, round((len(pixels) - survey.field_of_view / stamp.geometry.pixel_scale) / 2))
    field = slice(margin, len(pixels) - margin)
    file = io.BytesIO()
    # Uncompressed, so that a file's size says nothing about what it shows.
    Image.fromarray(pixels[field, field][::-1]).save(file, "PNG", compress_level=0)
    return file.getvalue()
