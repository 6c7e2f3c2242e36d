"""Whatever fails, each acknowledged vote is there once, and each job ends or can be tried again."""

import os
import resource
import signal
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import requests

from tests.processes.conftest import Product, free_port, wait_for
from tests.processes.servers import Postgres, Redis

GRADES = "no", "maybe", "sure"


class Grader(threading.Thread):
    """Sends each vote until it is acknowledged, as the grading page does."""

    def __init__(self, api):
        super().__init__(daemon=True)
        self.api, self.failures, self.stopping = api, 0, False
        rows = api("GET", "candidates/").json()["results"]
        self.acknowledged = {row["id"]: self._grade(row) for row in rows if row["n_votes"]}
        self.rows = [row for row in rows if not row["n_votes"]]

    def run(self):
        for row in self.rows:
            ballot = {"candidate": row["candidate"], "grade": self._grade(row), "count": 0}
            while not self._sent(ballot):
                self.failures += 1
                time.sleep(0.2)
            self.acknowledged[row["id"]] = ballot["grade"]
            if self.stopping:
                return
            time.sleep(0.25)

    def _grade(self, row):
        return GRADES[int(row["candidate"][:8], 16) % 3]

    def _sent(self, ballot):
        with suppress(requests.RequestException):
            return self.api("POST", "votes/", ballot).ok
        return False

    def goes_on(self):
        before = len(self.acknowledged)
        wait_for(lambda: len(self.acknowledged) > before + 1)


@contextmanager
def grading(product, api):
    grader = Grader(api)
    grader.start()
    grader.goes_on()
    yield grader
    grader.goes_on()
    grader.stopping = True
    grader.join()
    votes = product.table("c", "--what", "votes")
    assert sorted((vote["id"], vote["grade"]) for vote in votes) == sorted(grader.acknowledged.items())
    assert sum(int(row["n_votes"]) for row in product.table("c")) == len(votes)


def fill(product, tile):
    product.run("import_tiles", tile, "--campaign", "c", "--selection", "all")


def all_done(api):
    return wait_for(lambda: (jobs := api.jobs()) and {job["state"] for job in jobs} == {"done"} and jobs, 240)


def kill_its_worker(api, kind, stage):
    job = wait_for(
        lambda: next((job for job in api.jobs() if (job["kind"], job["stage"]) == (kind, stage)), None)
    )
    os.kill(int(job["log"].split("Taken by ")[-1].split()[0].rpartition(":")[2]), signal.SIGKILL)
    return job["id"]


def test_workers_killed_in_an_import_in_modelling_and_in_training(product, kids_tile):
    product.environment["LENSGRADING_IMPORT_ROOTS"] = str(kids_tile)
    fill(product, kids_tile)
    whole = product.table("c", "--all-sources")
    with product.serving() as site:
        api = product.client(site.url)
        api(
            "POST",
            "imports/",
            {"kind": "tiles", "folder": str(kids_tile), "selection": "all", "cuts": "MAG_AUTO < 90"},
        )
        killed = [kill_its_worker(api, "tile", "Starting")]
        all_done(api)
        assert product.table("c", "--all-sources") == whole

        votes = [
            f"{row['id']},{name},{'sure' if number < 4 else 'no'}"
            for number, row in enumerate(whole[:24])
            for name in "ab"
        ]
        files = {"uploads": ("votes.csv", "\n".join(["id,grader,grade", *votes]))}
        requests.post(
            f"{site.url}/api/v1/campaigns/1/imports/",
            {"kind": "votes"},
            files=files,
            headers={"Authorization": f"Bearer {api.token}"},
        ).raise_for_status()
        killed.append(kill_its_worker(api, "models", "Modelling"))
        jobs = all_done(api)
        assert [job["log"].count("Taken by") for job in jobs if job["id"] in killed] == [2, 2]
        assert all(row["einstein_radius"] for row in product.table("c", "--accepted"))

        api("POST", "finders/")
        training = f"jobs/{kill_its_worker(api, 'fine-tuning', 'Training')}/"
        wait_for(lambda: api("GET", training).json()["log"].count("Training") == 2)
        # It holds nothing else up.
        refit = api(
            "POST", f"candidates/{api('GET', 'candidates/').json()['results'][0]['candidate']}/refit/", {}
        ).json()
        wait_for(lambda: api("GET", f"jobs/{refit['id']}/").json()["state"] == "done")
        assert api("POST", f"{training}cancel/").json()["state"] == "cancelled"


def test_the_whole_site_killed_during_voting(product, kids_tile):
    fill(product, kids_tile)
    port = free_port()
    with product.serving(port=port) as first:
        api = product.client(first.url)
        api("PATCH", "", {"top_n": 300})
        voting = grading(product, api)
        grader = voting.__enter__()
    wait_for(lambda: grader.failures)
    with product.serving(port=port):
        voting.__exit__(None, None, None)


def test_a_full_disk(product, kids_tile):
    """No file may grow in these processes, which is all that a full disk means to them."""

    def limit(size):
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                if os.getsid(int(stat.parent.name)) == site.pid:
                    resource.prlimit(
                        int(stat.parent.name), resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY)
                    )

    fill(product, kids_tile)
    with product.serving() as site:
        api = product.client(site.url)
        api("PATCH", "", {"top_n": 200})
        all_done(api)
        with grading(product, api) as grader:
            limit(0)
            if "DATABASE_URL" in product.environment:
                api("PATCH", "", {"top_n": 220})
                failed = wait_for(lambda: next((job for job in api.jobs() if job["state"] == "failed"), None))
                assert "stamps" in failed["report"]
                limit(resource.RLIM_INFINITY)
                api("POST", f"jobs/{failed['id']}/retry/")
            else:
                wait_for(lambda: grader.failures)
                assert api("PATCH", "", {"top_n": 220}).status_code == 503
                limit(resource.RLIM_INFINITY)
                api("PATCH", "", {"top_n": 220})
        all_done(api)
        assert api("GET", "").json()["progress"]["without_stamp"] == 0


@pytest.fixture
def on_servers(installed, tmp_path_factory):
    product = Product(installed, tmp_path_factory.mktemp("servers"))
    with Postgres() as product.postgres, Redis() as product.redis:
        product.environment |= {"DATABASE_URL": product.postgres.url, "CELERY_BROKER_URL": product.redis.url}
        yield product


def test_a_move_to_servers_while_people_grade_and_then_their_restarts(
    installed, tmp_path, on_servers, kids_tile
):
    old = Product(installed, tmp_path)
    for name in ("DATABASE_URL", "CELERY_BROKER_URL"):
        old.environment.pop(name, None)
    fill(old, kids_tile)
    with old.serving() as site:
        api = old.client(site.url)
        api("PATCH", "", {"top_n": 400})
        all_done(api)
        with grading(old, api) as grader:
            before = dict(grader.acknowledged)
            old.run("backup", "backup.zip")
        assert grader.failures == 0

    on_servers.run("restore", tmp_path / "backup.zip")
    moved = {vote["id"]: vote["grade"] for vote in on_servers.table("c", "--what", "votes")}
    assert before.items() <= moved.items() <= grader.acknowledged.items()
    assert "is in use" in on_servers.run("restore", tmp_path / "backup.zip", status=1)
    on_servers.run("backup", "again.zip")

    with on_servers.serving() as site, on_servers.started("worker", "--queues", "imports"):
        api.url = site.url
        assert requests.get(
            site.url + api("GET", "queue/").json()["next"][0]["pixels"],
            headers={"Authorization": f"Bearer {api.token}"},
        ).ok
        with grading(on_servers, api) as grader:
            for count, server, part in (
                (420, on_servers.redis, "broker"),
                (440, on_servers.postgres, "database"),
            ):
                if part == "database":
                    api("PATCH", "", {"top_n": count})
                server.crash()
                assert requests.get(f"{site.url}/health/").json()[part] is False
                if part == "broker":
                    assert api("PATCH", "", {"top_n": count}).ok
                    grader.goes_on()
                time.sleep(1)
                server.start()
                all_done(api)
        assert api("GET", "").json()["progress"]["without_stamp"] == 0
        assert requests.get(f"{site.url}/health/").status_code == 200


def test_behind_https_the_deployment_check_is_clean(product):
    product.environment["LENSGRADING_URL"] = "https://lenses.example.org"
    assert "no issues (1 silenced)" in product.run("check", "--deploy", "--fail-level", "WARNING")
    assert product.run("login_link").startswith("https://lenses.example.org/accounts/")
