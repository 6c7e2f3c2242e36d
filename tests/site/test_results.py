import csv
import io

import pytest
from astropy.table import Table
from django.core.management import CommandError
from django.db import connection
from django.test.utils import CaptureQueriesContext
from pyarrow import parquet

from lensgrading.campaigns.models import Source
from tests.site.conftest import api, candidate, command, exported, import_text, signed_in, vote

LONG_ID = "-1570040238507752999"


def rename(campaign, old, new):
    Source.objects.filter(campaign=campaign, survey_id=old).update(survey_id=new)


def test_the_order_is_score_then_finder_score_then_id(campaign, alice, bob):
    vote(alice, campaign, "d", "sure")
    vote(bob, campaign, "d", "sure")
    campaign.candidates.filter(pk=candidate(campaign, "c").pk).update(priority=0.9)
    rename(campaign, "b", "z")
    Source.objects.create(campaign=campaign, survey_id="0", skip_reason="outside the image")
    assert [row["id"] for row in exported("south")] == list("dacz")
    assert [row["id"] for row in exported("south", "--accepted")] == ["d"]
    everything = exported("south", "--all-sources")
    assert [(row["rank"], row["id"], row["status"]) for row in everything[3:]] == [
        ("4", "z", "pending"), ("5", "e", ""), ("6", "f", ""), ("7", "0", ""),
    ]  # fmt: skip


@pytest.mark.parametrize("suffix", ["ecsv", "fits", "vot", "FITS", "mrt"])
@pytest.mark.parametrize("option", ["--all-sources", "--accepted"])
def test_each_format_reads_back_with_its_ids_and_units(campaign, tmp_path, suffix, option):
    rename(campaign, "a", LONG_ID)
    rename(campaign, "b", "Große Linse")
    command("export", "south", "--output", tmp_path / f"t.{suffix}", option)
    table = Table.read(tmp_path / f"t.{suffix}", format="ascii.mrt" if suffix == "mrt" else None)
    assert (table["ra"].unit, table["dec"].unit) == ("deg", "deg")
    if option == "--accepted":
        assert len(table) == 0
    else:
        assert (table["id"][0], table["name"][0]) == (LONG_ID, "KiDS J004000.00-300000.0")
        assert table["score"].tolist() == [0, 0, 0, 0, None, None]


def test_parquet(campaign, tmp_path):
    rename(campaign, "a", LONG_ID)
    command("export", "south", "--output", tmp_path / "t.parquet", "--all-sources")
    table = parquet.read_table(tmp_path / "t.parquet").to_pydict()
    assert (table["id"][0], table["score"]) == (LONG_ID, [0, 0, 0, 0, None, None])
    assert b"unit: deg" in parquet.read_schema(tmp_path / "t.parquet").metadata[b"table_meta_yaml"]


def test_a_signed_19_digit_id_survives_page_api_and_export(campaign, alice):
    rename(campaign, "a", LONG_ID)
    assert LONG_ID in alice.get(f"/campaigns/{campaign.pk}/results/").text
    assert alice.get(f"/api/v1/campaigns/{campaign.pk}/candidates/").json()["results"][0]["id"] == LONG_ID
    download = b"".join(alice.get(f"/campaigns/{campaign.pk}/results.csv").streaming_content)
    assert io.BytesIO(download).readlines()[1].startswith(f"1,{LONG_ID},KiDS J".encode())


@pytest.mark.parametrize("text", ["=1+1", "+x", "-2+3", "@SUM(A1)", "'=x"])
def test_text_stays_text_in_spreadsheets_and_comes_back_in_votes(campaign, tmp_path, text):
    rename(campaign, "a", text)
    written = exported("south")[0]["id"]
    assert written == f"'{text}"
    (tmp_path / "v.csv").write_text(f"id,grader,grade\n{written},g,sure\n")
    command("import_votes", tmp_path / "v.csv", "--campaign", "south")
    assert candidate(campaign, text).score == 10


def test_text_stays_text_in_pages_and_headers(campaign, alice):
    rename(campaign, "a", "<script>x</script>")
    campaign.name = '"><script>; ü'
    campaign.save()
    assert "<script>" not in alice.get(f"/campaigns/{campaign.pk}/results/").text
    response = alice.get(f"/campaigns/{campaign.pk}/results.csv")
    assert response["Content-Disposition"] == 'attachment; filename="script-u.csv"'
    assert b"".join(response.streaming_content)


@pytest.mark.parametrize(
    ("name", "output", "cause"),
    [
        ("north", "t.csv", "there are: south"),
        ("south", "t.xlsx", "must end in"),
        ("south", "no/t.csv", "folder does not exist"),
    ],
)
def test_failures_name_their_cause(campaign, tmp_path, name, output, cause):
    with pytest.raises(CommandError, match=cause):
        command("export", name, "--output", tmp_path / output)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"sort": "-ra"}, "dcba"),
        ({"sort": "-einstein_radius"}, "cabd"),
        ({"min_score": 4}, "c"),
        ({"status": "pending", "min_finder_score": 0.8}, "ab"),
        ({"model": "none"}, "cabd"),
        ({"search": "B"}, "b"),
        ({"search": "%"}, ""),
        ({"search": "KiDS J004400.00-300000.0"}, "b"),
        ({"search": "J0044-3000"}, "b"),
        ({"search": "00:48:00.1 -30:00:01"}, "c"),
        ({"search": "11.0, −30.001"}, "b"),
        ({"search": "11.5 -30", "radius": 1600}, "cb"),
        ({"ra": 359, "dec": -30, "radius": 9.6 * 3600}, "a"),
    ],
    ids=str,
)
def test_page_api_and_download_sort_filter_and_search_alike(campaign, alice, query, expected):
    vote(alice, campaign, "c", "maybe")
    download = alice.get(f"/campaigns/{campaign.pk}/results.csv", query).getvalue().decode()
    for rows in (
        alice.get(f"/campaigns/{campaign.pk}/results/", query | {"view": "gallery"}).context["rows"],
        api(alice, "get", campaign, "candidates/", query).json()["results"],
        csv.DictReader(io.StringIO(download)),
    ):
        assert "".join(row["id"] for row in rows) == expected


@pytest.mark.parametrize(
    "query", [{"ra": 1}, {"dec": "nan", "ra": 1}, {"sort": "password"}, {"search": "\0"}], ids=str
)
def test_a_bad_filter_is_named(campaign, alice, query):
    assert api(alice, "get", campaign, "candidates/", query).status_code == 400
    assert "message error" in alice.get(f"/campaigns/{campaign.pk}/results/", query).text


def test_no_page_makes_more_queries_for_more_data(campaign, alice):
    token = candidate(campaign, "a").token
    pages = [
        "",
        "results/",
        f"results/{token}/",
        "dashboard/",
        "members/",
        "grades/",
        "changes/",
        "jobs/",
        "known/",
    ]
    routes = [
        "candidates/",
        f"candidates/{token}/",
        "votes/",
        "members/",
        "changes/",
        "jobs/",
        "known-lenses/",
    ]
    urls = [
        f"{root}/campaigns/{campaign.pk}/{path}"
        for root, paths in (("", pages), ("/api/v1", routes))
        for path in paths
    ]
    counts = []
    for names in ("a", "bcd"):
        for name in names:
            grader = signed_in(name, campaign)
            for client, source in ((grader, "a"), (alice, name)):
                vote(client, campaign, source, "no")
            api(grader, "post", campaign, f"candidates/{token}/comments/", {"text": name})
            api(
                alice,
                "patch",
                campaign,
                f"candidates/{candidate(campaign, name).token}/",
                {"override": "rejected", "reason": name},
            )
            import_text(
                "import_known", f"ra,dec\n{candidate(campaign, name).source.ra},-30\n", name=f"{name}.csv"
            )
        counts.append({})
        for url in urls:
            with CaptureQueriesContext(connection) as queries:
                assert alice.get(url).status_code == 200
            counts[-1][url] = len(queries)
    assert counts[0] == counts[1]
