"""Pages, votes and exports on SQLite, for a campaign of made-up rows.

Usage: python -m benchmarks.pages SOURCES. A tenth are candidates, and half of those have a full panel.
"""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import django
import numpy as np

from benchmarks.timing import best_seconds, time_command

PAGES = ("", "results/", "results/?page=999999", "candidates/", "members/")


def fill(count: int, votes: Path) -> None:
    from lensgrading.campaigns.candidates import choose_candidates
    from lensgrading.campaigns.models import Campaign, Source

    campaign = Campaign.objects.create(name="timed", survey_name="kids", finder_threshold=0.9)
    rows = np.random.default_rng(0).random((count, 3)).tolist()
    Source.objects.bulk_create(
        Source(campaign=campaign, survey_id=str(number), ra=360 * ra, dec=-dec, finder_score=score)
        for number, (ra, dec, score) in enumerate(rows)
    )
    choose_candidates(campaign)
    campaign.candidates.update(has_stamp=True, stamp_is_current=True)
    graded = [number for number, row in enumerate(rows) if row[2] > 0.95]
    votes.write_text("id,grader,grade\n" + "".join(f"{n},g{g},maybe\n" for n in graded for g in range(7)))


def time_pages() -> None:
    from django.test import Client

    from lensgrading.accounts.links import first_admin

    client = Client(SERVER_NAME="localhost")
    client.force_login(first_admin())
    for page in PAGES:
        assert client.get(f"/campaigns/1/{page}").status_code == 200
        print(
            f"/campaigns/1/{page}: {1000 * best_seconds(partial(client.get, f'/campaigns/1/{page}')):.0f} ms"
        )
    queue = client.get("/api/v1/campaigns/1/queue/").json()

    def vote() -> None:
        ballot = {"candidate": queue["next"][0]["candidate"], "grade": "no"}
        queue.update(client.post("/api/v1/campaigns/1/votes/", ballot).json())

    print(f"vote and next: {1000 * best_seconds(vote, 10):.0f} ms")


def main(count: int, home: Path) -> None:
    os.environ.update(LENSGRADING_HOME=str(home), DJANGO_SETTINGS_MODULE="lensgrading.settings")
    time_command(home, "login_link")
    django.setup()
    fill(count, home / "votes.csv")
    for arguments in (
        ("import_votes", home / "votes.csv", "--campaign", "timed"),
        ("export", "timed", "--all-sources", "--output", home / "all.csv"),
        ("export", "timed", "--output", home / "candidates.fits"),
    ):
        print(f"{arguments[0]} {Path(str(arguments[-1])).name}: {time_command(home, *arguments)[0]:.1f} s")
    time_pages()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(int(sys.argv[1]), Path(folder))
