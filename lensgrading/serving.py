"""Running the site and a worker together, and stopping both."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator

from django.db import connection

from lensgrading.accounts.links import first_admin, login_path
from lensgrading.errors import InputError
from lensgrading.jobs.models import Job, worker_name

HOST = "127.0.0.1"
GRACE = 2.0  # seconds that a process has to stop by itself


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        cause = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else error
        raise InputError(f"Cannot listen on port {port}: {cause}. Choose another with --port.") from error


def serve(listener: socket.socket, announce: Callable[[str], None]) -> None:
    """Returns on Ctrl-C or SIGTERM, which arrive as KeyboardInterrupt."""
    site = [
        "gunicorn", "lensgrading.wsgi", f"--bind=fd://{listener.fileno()}", "--workers=2", "--threads=4",
        "--preload", "--graceful-timeout=1", "--no-control-socket", "--log-level=warning",
    ]  # fmt: skip
    worker = [
        "celery", "--app=lensgrading.jobs.tasks", "--quiet", "worker", "--pool=solo",
        "--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel=warning",
    ]  # fmt: skip
    link = f"http://{HOST}:{listener.getsockname()[1]}{login_path(first_admin())}"
    connection.close()
    with contextlib.suppress(KeyboardInterrupt), _running([site, worker], listener) as processes:
        announce(f"\nThis link signs the admin in, once:\n\n    {link}\n\nCtrl-C stops the site.")
        while all(process.poll() is None for process in processes):
            time.sleep(0.2)
        raise InputError("The site or its worker has stopped; the cause is printed above.")


@contextlib.contextmanager
def _running(commands: list[list[str]], listener: socket.socket) -> Iterator[list[subprocess.Popen[bytes]]]:
    processes: list[subprocess.Popen[bytes]] = []
    try:
        for command in commands:
            shared = [listener.fileno()] if command[0] == "gunicorn" else []
            processes.append(subprocess.Popen([sys.executable, "-m", *command], pass_fds=shared))
        yield processes
    finally:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        _stop(processes)


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
    for process in processes:
        try:
            process.wait(GRACE)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
        Job.objects.held_by(worker_name(process.pid)).requeue()
