import numpy as np
import pytest
from astropy.table import Table
from django.core.management import CommandError

from lensgrading.campaigns.models import Campaign
from tests.images import write_image
from tests.site.conftest import command, exported, signed_in, vote


def load(path):
    return command("import_cutouts", path, "--campaign", "c", "--survey", "kids")


@pytest.fixture
def cutouts(tmp_path):
    write_image(tmp_path / "in" / "star.fits", [(150, 2)])
    write_image(tmp_path / "in" / "blank.fits", ra=10, pixels=np.full((301, 301), np.nan, np.float32))
    write_image(tmp_path / "in" / "blue_g.fits", ra=20)
    return tmp_path / "in"


def test_all_become_candidates_with_pictures_whatever_they_score(cutouts):
    load(cutouts)
    reasons = {row["id"]: row["skip_reason"] for row in exported("c")}
    assert reasons == {"star": "", "blank": "no data at this position", "blue_g": "no r image"}
    admin, campaign = signed_in("root", is_superuser=True), Campaign.objects.get()
    admin.post(f"/campaigns/{campaign.pk}/candidates/", {"finder_threshold": 1})
    queue = admin.get(f"/api/v1/campaigns/{campaign.pk}/queue/").json()["next"]
    assert [admin.get(url).content[1:4] for entry in queue for url in entry["pictures"].values()] == [
        b"PNG"
    ] * 6


def test_a_repeat_keeps_the_votes(cutouts):
    load(cutouts)
    campaign = Campaign.objects.get()
    vote(signed_in("bob", campaign), campaign, "star", "maybe")
    assert "0 new candidates, 3 already" in load(cutouts)
    assert [row["score"] for row in exported("c")] == ["4", "0", "0"]


def test_another_object_cannot_take_over_an_id(cutouts, tmp_path):
    load(cutouts)
    with pytest.raises(CommandError, match="another object with the id star"):
        load(write_image(tmp_path / "star.fits", ra=99))
    assert float(exported("c")[0]["ra"]) == pytest.approx(150)


def test_score_gives_what_an_import_gives_and_goes_on_past_a_bad_file(cutouts, tmp_path):
    load(cutouts)
    (cutouts / "empty.fits").touch()
    with pytest.raises(CommandError, match=r"empty\.fits: the file is empty"):
        command("score", cutouts, "--survey", "kids", "--output", tmp_path / "s.csv")
    table = Table.read(tmp_path / "s.csv")
    assert list(table["file"]) == ["blank.fits", "blue_g.fits", "star.fits"]
    assert table["finder_score"].tolist() == [None, None, float(exported("c")[0]["finder_score"])]
