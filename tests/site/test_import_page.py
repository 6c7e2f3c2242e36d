import shutil

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from lensgrading.campaigns.models import Campaign
from lensgrading.jobs.models import Job
from tests.images import write_image
from tests.site.conftest import finish_jobs, signed_in


def preview(client, campaign, **fields):
    return client.post(f"/campaigns/{campaign.pk}/import/", {"kind": "tiles"} | fields)


def start(client, campaign, page):
    return client.post(
        f"/campaigns/{campaign.pk}/import/start/", {"ticket": page.context["ticket"]}, follow=True
    )


def test_a_folder_is_previewed_then_imported_in_the_background(campaign, alice, kids_tile, home):
    shutil.copytree(kids_tile, home / "imports" / "dr4")
    page = preview(alice, campaign, folder="dr4", selection="bright-galaxy")
    assert "133.6_0.5" in page.text
    assert "truth_kids_3.csv" in page.text
    assert not Job.objects.exists()
    start(alice, campaign, page)
    assert "Queued" in alice.get(f"/campaigns/{campaign.pk}/jobs/").text
    finish_jobs()
    assert "r ≤ 21: removed" in alice.get(f"/campaigns/{campaign.pk}/jobs/").text
    assert "r ≤ 21" in alice.get(f"/campaigns/{campaign.pk}/").text


def test_uploads_with_a_target_list(campaign, alice, tmp_path):
    tile = SimpleUploadedFile("../t.fits", write_image(tmp_path / "t.fits", [(150, 2)]).read_bytes())
    page = preview(
        alice, campaign, uploads=[tile], catalogue=SimpleUploadedFile("l.csv", b"name;RA;Dec\nmine;150;2\n")
    )
    start(alice, campaign, page)
    finish_jobs()
    assert campaign.sources.get(survey_id="mine").finder_score is not None


@pytest.mark.parametrize("way", ["absolute", "dots", "linked folder", "linked file"])
def test_no_path_leaves_the_import_roots(campaign, alice, home, way):
    secret, root = write_image(home / "private" / "secret.fits"), home / "imports"
    (root / "link").symlink_to(secret.parent)
    (root / "inner").mkdir()
    (root / "inner" / "x.fits").symlink_to(secret)
    folder = {
        "absolute": secret.parent,
        "dots": "../private",
        "linked folder": "link",
        "linked file": "inner",
    }[way]
    page = preview(alice, campaign, folder=folder)
    assert "import folder" in str(page.context["form"].non_field_errors())
    assert "secret.fits" not in page.text


def test_a_ticket_serves_one_campaign_only(campaign, alice, home):
    write_image(home / "imports" / "t.fits")
    other = Campaign.objects.create(name="other", survey_name="kids")
    page = start(signed_in("root", is_superuser=True), other, preview(alice, campaign, folder="."))
    assert "expired" in page.text
    assert not Job.objects.exists()


def test_an_oversized_upload_is_refused_from_its_header(campaign, alice, client):
    url = f"/campaigns/{campaign.pk}/import/"
    refused = alice.post(url, CONTENT_LENGTH=str(9 * 2**30))
    assert (refused.status_code, "8,192 MB" in refused.text) == (413, True)
    assert client.post(url, CONTENT_LENGTH=str(2**23)).status_code == 413
