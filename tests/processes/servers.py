"""A PostgreSQL and a Redis of a test's own, on loopback, which it may stop and start."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
import redis

from tests.processes.conftest import free_port, wait_for


def program(name):
    found = shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return found


class Postgres:
    def __init__(self):
        self.port, self.user = free_port(), "postgres" if os.geteuid() == 0 else None
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"

    def __enter__(self):
        self.folder = tempfile.mkdtemp()
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder)

    def start(self):
        self._run("pg_ctl", "-w", "-l", "log", "-o", f"-h 127.0.0.1 -p {self.port} -k {self.folder}", "start")

    def crash(self):
        self._run("pg_ctl", "-m", "immediate", "stop")

    def _run(self, name, *arguments):
        subprocess.run(
            [program(name), "-D", "data", *arguments],
            cwd=self.folder,
            user=self.user,
            check=True,
            capture_output=True,
        )


class Redis:
    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()

    def start(self):
        options = "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""
        self.process = subprocess.Popen([program("redis-server"), *options], stdout=subprocess.DEVNULL)
        wait_for(self._answers)

    def crash(self):
        self.process.kill()
        self.process.wait()

    def _answers(self):
        try:
            with redis.Redis.from_url(self.url) as client:
                return client.ping()
        except redis.ConnectionError:
            return False
