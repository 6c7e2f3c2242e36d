from pathlib import Path

import numpy as np
import pytest

from lensgrading.errors import InputError
from lensgrading.surveys.catalogue import read_catalogue
from lensgrading.surveys.measuring import measure_catalogue
from lensgrading.surveys.selections import KEPT, SELECTIONS, apply_cuts, column_cut
from lensgrading.surveys.sky import separation, unit_vectors
from tests.images import EUCLID, KIDS, only_tile, write_image

GOOD = {
    "lrg": {
        "extraction_flag": 3,
        "mask_flag": 0,
        "magnitude": 19,
        "g_r": 1.6,
        "r_i": 0.6,
        "extended": 1,
    },
    "bright-galaxy": {"extraction_flag": 0, "mask_flag": 0, "magnitude": 21, "star_flag": 0},
    "lens-search": {
        "detected": 1,
        "aperture_flux": 1,
        "gaia_id": np.nan,
        "spurious_probability": 0.1,
        "magnitude": 22.5,
        "peak_minus_magnitude": -2.6,
        "peak_brightness": 15,
        "area": 201,
    },
}
FAULTS = {
    "lrg": [
        ("extraction_flag", 4),
        ("mask_flag", 8),
        ("magnitude", np.nan),
        ("r_i", 0.8),
        ("magnitude", 19.5),
        ("extended", 0),
    ],
    "bright-galaxy": [("extraction_flag", 4), ("mask_flag", 1), ("magnitude", 21.1), ("star_flag", 1)],
    "lens-search": [
        ("detected", 0),
        ("aperture_flux", -1),
        ("gaia_id", 5e18),
        ("spurious_probability", 0.2),
        ("magnitude", 22.51),
        ("peak_minus_magnitude", -3),
        ("peak_brightness", 14),
        ("area", 200),
    ],
}


@pytest.mark.parametrize("name", GOOD)
def test_each_cut_removes_its_own_source(name):
    rows = [GOOD[name], *(GOOD[name] | {key: value} for key, value in FAULTS[name])]
    quantities = {key: np.array([row[key] for row in rows], float) for key in GOOD[name]}
    failed, steps = apply_cuts(SELECTIONS[name], quantities, len(rows))
    assert failed.tolist() == [KEPT, *range(len(rows) - 1)]
    assert [step.removed for step in steps] == [1] * len(steps)


def test_a_cut_without_its_data_says_so():
    _, steps = apply_cuts(SELECTIONS["lrg"], {"magnitude": np.array([19.0, 21])}, 2)
    assert [str(step) for step in steps[2:4]] == [
        "r < 20: removed 1",
        "|c_perp| < 0.2: not applied, for lack of g_r, r_i",
    ]


@pytest.mark.parametrize(
    ("text", "passes"), [("A<=1,5", [1, 0, 0]), (" A != 1 ", [0, 1, 0]), ("A = 2e0", [0, 1, 0])]
)
def test_column_cuts(text, passes):
    assert column_cut(text).passes(np.array([1, 2, np.nan])).tolist() == passes


@pytest.mark.parametrize("text", ["A", "A < b", "1 < A < 2", "__import__('os')"])
def test_anything_else_is_not_a_cut(text):
    with pytest.raises(InputError, match="a column, a comparison and a number"):
        column_cut(text)


@pytest.mark.parametrize(("fixture", "survey"), [("kids_tile", KIDS), ("euclid_tile", EUCLID)])
def test_detection_recovers_the_catalogue(request, fixture, survey):
    mosaic = only_tile(request.getfixturevalue(fixture), survey)
    truth, found = (
        read_catalogue(Path(mosaic.files.catalogue), survey),
        measure_catalogue(mosaic, lambda share: None),
    )
    bright = np.flatnonzero(truth.quantities["magnitude"] < 23)
    distances = separation(
        unit_vectors(truth.ra[bright], truth.dec[bright])[:, None], unit_vectors(found.ra, found.dec)
    )
    matched, nearest = distances.min(axis=1) < 0.3, distances.argmin(axis=1)
    assert matched.mean() > 0.8
    for name in {"magnitude", "g_r", "r_i"} & set(truth.quantities):
        difference = found.quantities[name][nearest] - truth.quantities[name][bright]
        assert abs(np.nanmedian(difference[matched])) < 0.2
    assert len(found.ids) < 1.3 * len(truth.ids)


def test_a_source_on_the_border_between_blocks_is_found_once(tmp_path):
    path = write_image(tmp_path / "t.fits", [(150, 2)], shape=(200, 4096))
    catalogue = measure_catalogue(only_tile(path), lambda share: None)
    assert catalogue.ra.tolist() == pytest.approx([150], abs=1e-5)
    assert "magnitude" not in catalogue.quantities
