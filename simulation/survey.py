"""The description of a survey: its bands, depth, file names and catalogue columns."""

import math
import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

Positive = Annotated[float, msgspec.Meta(gt=0)]
Role = Literal["image", "weight", "rms", "variance", "flags", "psf", "catalogue", "ignored"]

MICROJANSKY_ZERO_POINT = 23.9
BUILT_IN = Path(__file__).parent / "surveys"
SURVEY_NAMES = ("kids", "euclid")
SIMULATED_KEY = "MOCKTILE"  # in the headers that simulate_tile writes


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A table of the description. A misspelt key is an error."""


class Band(Section, frozen=True, kw_only=True):
    aliases: tuple[str, ...] = ()
    finder_band: str = ""  # the finder's input that this band feeds, if it has another name
    masked_flags: Annotated[int, msgspec.Meta(ge=0, lt=2**32)] = 2**32 - 1
    colour_weight: Positive = 1.0
    # Typical values, for simulation and where the files give none.
    seeing: Positive = 1.0  # FWHM, arcsec
    moffat_beta: Positive = 3.0
    zero_point: float = 0.0
    wavelengths: tuple[Positive, Positive] = (550.0, 700.0)  # nm
    sky_noise: Positive = 1.0  # per pixel, in the units of zero_point
    sky_brightness: float = 21.0  # mag per square arcsec
    noise_correlation: float = 0.0  # Gaussian sigma, pixels

    @property
    def microjansky_per_unit(self) -> float:
        return microjansky(self.zero_point)


class HeaderKeys(Section, frozen=True, kw_only=True):
    band: tuple[str, ...] = ("FILTER",)
    zero_point: tuple[str, ...] = ("MAGZERO", "MAGZP", "ZEROPNT", "PHOTZP")
    seeing: tuple[str, ...] = ("PSF_FWHM", "SEEING")
    original_name: tuple[str, ...] = ("ORIGFILE",)
    zero_point_offset: str = ""  # in the catalogue's header, with {band} for the band's name


class Survey(Section, frozen=True, kw_only=True):
    name: str
    title: str = ""
    acronym: str = ""
    finder: Literal["kids", "euclid"] = "kids"
    pixel_scale: Positive
    stamp_pixels: Annotated[int, msgspec.Meta(ge=31, le=501)] = 101
    seeing_scatter: float = 0.15
    detection_band: str
    colour_bands: tuple[str, ...] = ()  # red, green, blue
    lightness_band: str = ""
    default_selection: str = "all"
    tile_pattern: str = ""
    bands: dict[str, Band]
    header: HeaderKeys = HeaderKeys()
    roles: dict[Role, tuple[str, ...]] = {}
    columns: dict[str, tuple[str, ...]] = {}
    column_scales: dict[str, Positive] = {}

    def __post_init__(self) -> None:
        for band in (self.detection_band, self.lightness_band, *self.colour_bands):
            if band not in self.bands and (band or not self.detection_band):
                raise ValueError(f"the band {band!r} is not among [bands]")
        if len(self.colour_bands) not in (0, 3):
            raise ValueError("colour_bands needs three bands: red, green, blue")
        try:
            re.compile(self.tile_pattern)
        except re.error as error:
            raise ValueError(f"tile_pattern is not a regular expression: {error}") from error

    @property
    def detection_index(self) -> int:
        return list(self.bands).index(self.detection_band)

    def detection_only(self) -> "Survey":
        bands = {self.detection_band: self.bands[self.detection_band]}
        return msgspec.structs.replace(self, bands=bands, colour_bands=(), lightness_band="")

    @property
    def field_of_view(self) -> float:
        return self.stamp_pixels * self.pixel_scale


def microjansky(magnitude: float) -> float:
    return math.pow(10, -0.4 * (magnitude - MICROJANSKY_ZERO_POINT))


def parse_survey(description: str) -> Survey:
    """Read a TOML description, which may change a built-in one by `extends = "kids"`."""
    fields = tomllib.loads(description)
    if base := fields.pop("extends", None):
        if base not in SURVEY_NAMES:
            raise ValueError(f"extends must be one of {', '.join(SURVEY_NAMES)}")
        fields = _merged(tomllib.loads((BUILT_IN / f"{base}.toml").read_text("utf-8")), fields)
    return msgspec.convert(fields, Survey)


@cache
def built_in_survey(name: str) -> Survey:
    return parse_survey(f'extends = "{name}"')


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    return base | {
        key: _merged(base[key], value)
        if isinstance(value, dict) and isinstance(base.get(key), dict)
        else value
        for key, value in changes.items()
    }
