"""A vote and the next task, here and in Label Studio, each on its default SQLite with as many tasks.

Label Studio needs an environment of its own. Neither side's pictures are fetched.
Usage: python -m benchmarks.label_studio PATH/TO/bin/label-studio SOURCES
"""

import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import requests

from benchmarks.large_campaign import large_campaign
from benchmarks.timing import best_seconds

VOTES, TOKEN = 30, "0" * 40
CONFIG = """<View><Image name="stamp" value="$image"/><Choices name="grade" toName="stamp">
<Choice value="sure"/><Choice value="maybe"/><Choice value="no"/></Choices></View>"""
OFFLINE = {
    "COLLECT_ANALYTICS": "false", "LATEST_VERSION_CHECK": "false", "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "FEATURE_FLAGS_OFFLINE": "true", "LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN": "true",
}  # fmt: skip
Call = Callable[..., Any]


@contextmanager
def serving(command: list[str], authorisation: str, environment: dict[str, str]) -> Iterator[Call]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    quiet = subprocess.DEVNULL
    server = subprocess.Popen([*command, "--port", str(port)], env=environment, stdout=quiet, stderr=quiet)

    def call(path: str, body: Any = None) -> Any:
        url, headers = f"http://127.0.0.1:{port}/api/{path}", {"Authorization": authorisation}
        response = requests.request("POST" if body else "GET", url, json=body, headers=headers)
        response.raise_for_status()
        return response.json()

    try:
        while server.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.5)
        yield call
    finally:
        server.terminate()
        server.wait()


def median_delay(vote_and_next: Callable[[], None]) -> float:
    return 1000 * statistics.median(best_seconds(vote_and_next, 1) for _ in range(VOTES))


def ours(sources: int) -> float:
    campaign = large_campaign(sources)
    user, api = campaign.members.latest("pk").user, f"v1/campaigns/{campaign.pk}"
    assert user
    with serving(
        [sys.executable, "-m", "lensgrading", "serve"], f"Bearer {user.new_token()}", dict(os.environ)
    ) as call:
        queue = call(f"{api}/queue/")
        time.sleep(5)  # the workers are starting
        return median_delay(
            lambda: queue.update(
                call(f"{api}/votes/", {"candidate": queue["next"][0]["candidate"], "grade": "no"})
            )
        )


def theirs(program: str, tasks: int, folder: str) -> float:
    account = "--username", "admin@example.org", "--password", TOKEN, "--user-token", TOKEN
    command = [
        program,
        "start",
        "--no-browser",
        "--internal-host",
        "127.0.0.1",
        "--data-dir",
        folder,
        *account,
    ]
    with serving(command, f"Token {TOKEN}", OFFLINE | {"PATH": os.environ["PATH"], "HOME": folder}) as call:
        project = f"projects/{call('projects/', {'title': 'large', 'label_config': CONFIG})['id']}"
        for start in range(0, tasks, 10_000):
            call(
                f"{project}/import",
                [{"image": f"/{n}.png"} for n in range(start, min(tasks, start + 10_000))],
            )
        task = call(f"{project}/next/")

        def vote_and_next() -> None:
            result = {
                "from_name": "grade",
                "to_name": "stamp",
                "type": "choices",
                "value": {"choices": ["no"]},
            }
            call(f"tasks/{task['id']}/annotations/", {"result": [result]})
            task.update(call(f"{project}/next/"))

        return median_delay(vote_and_next)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        here, there = ours(int(sys.argv[2])), theirs(sys.argv[1], int(sys.argv[2]) // 10, folder)
    print(f"Vote and next: ours {here:.0f} ms, Label Studio's {there:.0f} ms, {there / here:.1f}×")
