"""The kinds of export. The page, the API and the command all write them through here."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from django.utils.module_loading import import_string

from lensgrading.exports.selection import Selection
from lensgrading.files import replacing
from lensgrading.tables.writers import FORMATS, check_output, suffix_of


class Product(NamedTuple):
    label: str
    suffixes: Collection[str]
    writer: str  # by name, since some load large libraries


PRODUCTS = {
    "table": Product("The ranked table", FORMATS, "listings.write_ranked_table"),
    "votes": Product("Every vote", FORMATS, "listings.write_votes"),
    "funnel": Product("The funnel from sources to lenses", FORMATS, "listings.write_funnel"),
    "regions": Product("DS9 regions", ("reg",), "listings.write_regions"),
    "figure": Product("Figure of ranked stamps", ("pdf", "png"), "figure.write_figure"),
    "stamps": Product("FITS stamps", ("zip",), "fits_stamps.write_stamps"),
    "coolest": Product("Models as COOLEST", ("zip",), "lens_models.write_coolest"),
    "lenstronomy": Product("Models for lenstronomy", ("zip", "json"), "lens_models.write_lenstronomy"),
    "autolens": Product("Models for PyAutoLens", ("zip", "json"), "lens_models.write_autolens"),
    "zooniverse": Product("Zooniverse subject set", ("zip",), "zooniverse.write_subject_set"),
}


def product_for(path: Path) -> str:
    """The first that has such a suffix; else the table, whose message lists its own."""
    return next((name for name, product in PRODUCTS.items() if suffix_of(path) in product.suffixes), "table")


def export(name: str, selection: Selection, path: Path) -> None:
    check_output(path, PRODUCTS[name].suffixes)
    with replacing(path) as unfinished:
        import_string(f"lensgrading.exports.{PRODUCTS[name].writer}")(unfinished, selection)
