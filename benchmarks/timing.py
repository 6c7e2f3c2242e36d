import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(repeats))


def time_command(home: Path, *arguments: object) -> tuple[float, float]:
    """Seconds, start-up included, and peak resident gigabytes, mapped files included."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "lensgrading", *map(str, arguments)],
        env=os.environ | {"LENSGRADING_HOME": str(home)},
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"lensgrading {arguments[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9
