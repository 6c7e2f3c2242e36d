import csv

import numpy as np
import pytest
from astropy import constants, units
from astropy.cosmology import FlatLambdaCDM
from django.core.management import CommandError

from lensgrading.physics.checks import physical_columns
from lensgrading.physics.dynamics import Cosmology, dispersion_from_mass, jeans_ratio
from tests.site.conftest import api, candidate, exported, import_text

COSMOLOGY = Cosmology(70, 0.3)


def test_slacs_dispersions_match_their_einstein_radii(shared):
    rows = csv.DictReader((shared / "real" / "euclid-slacs" / "truth.csv").read_text().splitlines())
    names = "velocity_dispersion", "einstein_radius", "z_lens", "z_source"
    lenses = [{name: float(row[name]) for name in names} for row in rows if row["velocity_dispersion"]]
    columns = [physical_columns(lens, COSMOLOGY) for lens in lenses]
    ratios = [
        lens["velocity_dispersion"] / found["sigma_sie"] for lens, found in zip(lenses, columns, strict=True)
    ]
    assert (np.mean(ratios), np.std(ratios)) == pytest.approx((0.94, 0.09), abs=0.006)
    assert np.mean([found["physical_check"] == "consistent" for found in columns]) > 0.9


def test_the_einstein_mass_is_astropys():
    universe = FlatLambdaCDM(70, 0.3)
    lens, source = universe.angular_diameter_distance([0.3, 1.5])
    between = (universe.comoving_distance(1.5) - universe.comoving_distance(0.3)) / 2.5
    mass = (
        constants.c**2
        / (4 * constants.G)
        * (1.2 * units.arcsec).to_value("rad") ** 2
        * lens
        * source
        / between
    )
    assert COSMOLOGY.einstein_mass(1.2, 0.3, 1.5) == pytest.approx(mass.to_value("solMass"), rel=1e-5)


def test_the_jeans_correction_meets_the_virial_theorem_and_grows_inwards():
    assert jeans_ratio(1e3, 1) == pytest.approx((2 / 3) ** 0.5, rel=1e-3)
    assert 1.2 > jeans_ratio(0.1, 1) > jeans_ratio(1, 1) > jeans_ratio(10, 1)
    assert dispersion_from_mass(11.3) == pytest.approx(243.2, abs=0.1)


@pytest.mark.parametrize(
    ("row", "verdict"),
    [
        ({"velocity_dispersion": 250, "z_source": 2}, "consistent"),
        ({"velocity_dispersion": 400, "z_source": 2}, "ring too small"),
        ({"velocity_dispersion": 400}, "not too large"),
        (
            {"velocity_dispersion": 250, "z_source": 2, "model_status": "group lens"},
            "consistent, by a doubtful model",
        ),
        ({"velocity_dispersion": 120}, "ring too large"),
        ({"log_stellar_mass": 9.5}, "ring too large"),
        ({"z_source": 0.2}, "the source is not behind the lens"),
        ({"z_source": 2}, None),
    ],
)
def test_verdicts(row, verdict):
    assert (
        physical_columns({"z_lens": 0.3, "einstein_radius": 1.4} | row, COSMOLOGY).get("physical_check")
        == verdict
    )


def test_measurements_attach_by_id_or_position_and_follow_the_cosmology(lenses, root):
    import_text(
        "import_measurements",
        "Our spectra\n\nID;zl;ZS;Sigma (km/s)\nring_1;0,3;1,5;240\nunknown;0,1;;\n",
        "lenses",
    )
    assert "1 sources" in import_text(
        "import_measurements", "ra,dec,z_lens,stellar_mass\n150.0001,2,,2e11\n", "lenses"
    )

    def row():
        return next(row for row in exported("lenses") if row["id"] == "ring_1")

    first = row()
    assert (first["z_lens"], first["physical_check"]) == ("0.3", "consistent")
    assert float(first["log_stellar_mass"]) == pytest.approx(11.301, abs=1e-3)
    relative = [
        float(first[f"{name}_err"]) / float(first[name])
        for name in ("sigma_sie", "einstein_radius", "einstein_mass")
    ]
    assert relative == pytest.approx([relative[1] / 2, relative[1], relative[1] * 2], rel=1e-3)
    assert (
        "Jeans equation"
        in root.get(f"/campaigns/{lenses.pk}/results/{candidate(lenses, 'ring_1').token}/").text
    )
    api(root, "patch", lenses, "", {"hubble_constant": 35})
    assert float(row()["einstein_mass"]) == pytest.approx(2 * float(first["einstein_mass"]), rel=1e-3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,z_lens\na,0.3\nb,30\n", "line 3: z_lens is 30"),
        ("id,z_lens\na,0.3\na,0.4\n", "line 3: z_lens differs"),
        ("id,z_lens\nq,0.3\n", "no row has the id"),
        ("id,ra,dec,z_lens\na,11,-30,0.3\n", "line 2: the source of that id lies elsewhere"),
        ("id,colour\na,1\n", "no header row"),
    ],
)
def test_a_bad_table_attaches_nothing(campaign, text, cause):
    with pytest.raises(CommandError, match=cause):
        import_text("import_measurements", text)
    assert {row["z_lens"] for row in exported("south")} == {""}


def test_z_beside_other_bands_is_no_redshift(campaign):
    import_text("import_measurements", "id,r,i,z,z_spec,sigma\na,18,17.5,17.2,0.3,250\n")
    assert exported("south")[0]["z_lens"] == "0.3"


def test_units_and_second_choices_are_heeded_and_unused_columns_named(campaign):
    report = import_text(
        "import_measurements", "id,z_spec,z_phot,Mstar [1e10 Msun],age\na,0.31,0.4,10,9\nb,,0.5,,9\n"
    )
    assert [(row["z_lens"], row["log_stellar_mass"]) for row in exported("south")[:2]] == [
        ("0.31", "11.0"),
        ("0.5", ""),
    ]
    assert "Not used: age." in report
