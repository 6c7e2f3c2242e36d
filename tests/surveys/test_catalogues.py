import numpy as np
import pyarrow
import pytest
from astropy.io import fits
from astropy.table import MaskedColumn, Table
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from lensgrading.errors import InputError
from lensgrading.surveys.catalogue import read_catalogue
from tests.images import EUCLID, KIDS

IDS = ["-1570040238507752998", "2664620221659367001"]
CLEAN = f"id,ra,dec\n{IDS[0]},140.125,-0.5\n{IDS[1]},15,33.25\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN.encode(),
    "semicolons and decimal commas": SEMICOLONS.encode(),
    "excel hint": f"sep=;\n{SEMICOLONS}".encode(),
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows title": f"Cibles d'été, 2027\n\n{CLEAN}".encode("cp1252"),
    "letter case and units": CLEAN.replace("id,ra,dec", " Object ID , RA [deg] , Dec (deg)").encode(),
    "blank rows and columns": CLEAN.replace("\n", ",,\n,,,,\n\n").encode(),
    "spaces under a comment": ("# my targets\n# " + CLEAN.replace(",", "   ")).encode(),
    "sexagesimal": f"id,ra,dec\n{IDS[0]},09:20:30,-00:30:00\n{IDS[1]},01 00 00.0,+33 15 00\n".encode(),
    "lettered": f"id;ra;dec\n{IDS[0]};9h20m30,0s;−0°30′00″\n{IDS[1]};15d00m00s;33d15m\n".encode(),
    "vizier": (
        "#RESOURCE=yCat\n\n_RAJ2000\tID\tRAJ2000\tDEJ2000\ndeg\t\tdeg\tdeg\n---\t--\t---\t---\n"
        f"140.1\t{IDS[0]}\t140.125\t-0.5\n15\t{IDS[1]}\t15\t33.25\n"
    ).encode(),
    "radians": f"id,RA (radians),dec\n{IDS[0]},2.44564261,-0.5\n{IDS[1]},0.26179939,33.25\n".encode(),
    "hours": f"id,ra [h],dec\n{IDS[0]},{140.125 / 15},-0.5\n{IDS[1]},1,33.25\n".encode(),
}


def assert_is_the_sample(catalogue):
    assert catalogue.ids == IDS
    np.testing.assert_allclose([catalogue.ra, catalogue.dec], [[140.125, 15], [-0.5, 33.25]])


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_text_as_people_save_it(tmp_path, content):
    (tmp_path / "t.csv").write_bytes(content)
    assert_is_the_sample(read_catalogue(tmp_path / "t.csv", EUCLID))


@pytest.mark.parametrize("name", ["t.fits", "t.fits.gz", "t.vot", "t.xml", "t.ecsv", "t.parquet", "t.cat"])
def test_binary_and_tagged_formats(tmp_path, name):
    columns = {
        "object_id": [int(text) for text in IDS],
        "right_ascension": [140.125, 15],
        "declination": [-0.5, 33.25],
    }
    table, path = Table(columns), tmp_path / name
    table["gaia_id"] = MaskedColumn([5, 0], mask=[False, True])
    if name == "t.parquet":
        parquet.write_table(pyarrow.table(columns | {"gaia_id": [5, None]}), path)
    elif name == "t.cat":
        tables = [
            fits.BinTableHDU(Table({"Field Header Card": ["x"]}), name="LDAC_IMHEAD"),
            fits.table_to_hdu(table),
        ]
        tables[1].name = "LDAC_OBJECTS"
        fits.HDUList([fits.PrimaryHDU(), *tables]).writeto(path)
    else:
        table.write(path, format={"t.vot": "votable", "t.xml": "votable"}.get(name))
    catalogue = read_catalogue(path, EUCLID)
    assert_is_the_sample(catalogue)
    np.testing.assert_equal(catalogue.quantities["gaia_id"], [5, np.nan])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the file is empty"),
        ("ra;dec;SEGMENTATION_AREA\n1,5;2;1.200", "line 2: .* may mark decimals or thousands"),
        ("id,x,y\n1,2,3", "no header row with the columns ra, dec"),
        ("id,ra,RA,dec\na,1,2,3", "“ra” and “RA” have the same name"),
        ("id,ra,dec\na,140,125,-0,5", "line 2: more cells than the header"),
        ("id,ra,dec\na,1,2\n\nb,north,2", "line 4: ra is “north”, not a number"),
        ("id,ra,dec\na,1,95", "line 2: dec is 95°"),
        ("id,ra,dec\na,140:07:30,1", "line 2: “140:07:30” is not a position"),
        ("id,ra,dec\na,1,2\na,5,6", "line 3: the id a is also on line 2"),
        ("id,ra,dec\n-1.57004E+18,1,2", "a spreadsheet has rounded the id"),
        ('ra,dec,SEGMENTATION_AREA\n1,2,850\n1,3,"1,200"', "line 3: .* may mark decimals or thousands"),
    ],
)
def test_ambiguity_is_named(tmp_path, text, cause):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=f"t.csv.*{cause}"):
        read_catalogue(tmp_path / "t.csv", EUCLID)


def test_ids_that_lost_digits_as_floats_are_refused(tmp_path):
    Table({"id": [float(IDS[0])], "ra": [1.0], "dec": [2.0]}).write(tmp_path / "t.fits")
    with pytest.raises(InputError, match="lost digits"):
        read_catalogue(tmp_path / "t.fits", EUCLID)


def test_rows_without_an_id_are_named_by_position(tmp_path):
    (tmp_path / "t.csv").write_text("ra,dec\n140.14913,0.186369\n")
    assert read_catalogue(tmp_path / "t.csv", KIDS).ids == ["J092035.791+001110.92"]


def test_dmag_and_extinction_are_applied_and_99_is_missing(tmp_path):
    table = Table({"RAJ2000": [1.0, 2, 3], "DECJ2000": [0.0, 0, 0], "MAG_AUTO": [19.9, 99, -99]})
    table["EXTINCTION_r"], table["COLOUR_GAAP_g_r"], table["FWHM_IMAGE"] = 0.1, [1.5, 79.2, -119], 5.0
    primary = fits.PrimaryHDU(header=fits.Header({"DMAG_R": 0.37}))
    fits.HDUList([primary, fits.table_to_hdu(table)]).writeto(tmp_path / "t.fits")
    catalogue = read_catalogue(tmp_path / "t.fits", KIDS)
    np.testing.assert_allclose(catalogue.quantities["magnitude"], [20.17, np.nan, np.nan])
    np.testing.assert_allclose(catalogue.quantities["g_r"], [1.5, np.nan, np.nan])
    np.testing.assert_allclose(catalogue.quantities["fwhm"], 1.07)
    assert catalogue.zero_point_offsets() == {"r": 0.37}


def test_dr3_colours_come_from_corrected_total_magnitudes(tmp_path):
    columns = {"RAJ2000": 1, "DECJ2000": 0, "MAG_AUTO_G": 20.5, "MAG_AUTO_R": 19, "MAG_AUTO_I": 18.5}
    columns |= {
        "ZPT_OFFSET_G": 0.05,
        "ZPT_OFFSET_R": -0.05,
        "EXT_SFD_G": 0.3,
        "EXT_SFD_R": 0.2,
        "EXT_SFD_I": 0.1,
    }
    Table([columns]).write(tmp_path / "t.fits")
    quantities = read_catalogue(tmp_path / "t.fits", KIDS).quantities
    assert [quantities[name][0] for name in ("magnitude", "g_r", "r_i")] == pytest.approx([18.75, 1.5, 0.35])


@given(st.text('0123456789,;.:"\t -+#\nhdeax', max_size=40))
def test_any_rows_are_read_or_refused_by_name(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(f"id,ra,dec\n{rows}")
    try:
        outcome = read_catalogue(path, KIDS)
    except InputError as error:
        outcome = str(error)
    assert "any.csv" in outcome if isinstance(outcome, str) else not (abs(outcome.dec) > 90).any()


def test_only_magnitudes_and_colours_have_99_for_missing(tmp_path):
    columns = {
        "ISOAREA_IMAGE": 300,
        "FLUX_GAAP_r": 99,
        "MAGERR_AUTO": np.nan,
        "rmag": np.nan,
        "COLOR_G_R": np.nan,
    }
    (tmp_path / "t.csv").write_text(f"ra,dec,{','.join(columns)}\n1,2,300,99,99,-99,99\n")
    catalogue = read_catalogue(tmp_path / "t.csv", KIDS)
    np.testing.assert_equal([catalogue.values(name)[0] for name in columns], list(columns.values()))


def test_each_row_has_its_own_tiles_offset(tmp_path):
    (tmp_path / "t.csv").write_text("ra,dec,MAG_AUTO_R,ZPT_OFFSET_R\n1,2,19.9,0.3\n5,2,19.9,-0.1\n")
    catalogue = read_catalogue(tmp_path / "t.csv", KIDS)
    assert catalogue.quantities["magnitude"].tolist() == pytest.approx([20.2, 19.8])
    assert catalogue.zero_point_offsets(catalogue.ra > 3) == {"r": -0.1}
