"""Time and memory of `import_tiles` on a folder from `simulate_tile`.

Usage: python -m benchmarks.tiles FOLDER [cold] [warm] [detect] [ten]
"""

import os
import re
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import time_command


def forget_cached_pages(files: list[Path]) -> None:
    for path in files:
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def link_ten_times(files: list[Path], folder: Path) -> list[Path]:
    """Ten full tiles take 170 GB, so one serves under ten names. Each is cut, scored and merged."""
    for number in range(10):
        for path in files:
            (folder / re.sub(r"(TILE|DR4\.0_)\d", rf"\g<1>{number}", path.name)).symlink_to(path)
    return [folder]


def main(folder: Path, cases: list[str]) -> None:
    files = sorted(folder.absolute().glob("*.fits"))
    for case in cases:
        with tempfile.TemporaryDirectory() as scratch:
            paths = files
            if case == "cold":
                forget_cached_pages(files)
            elif case == "detect":
                paths = [path for path in files if not re.search(r"_cat\.|FINAL-CAT", path.name)]
            elif case == "ten":
                paths = link_ten_times(files, Path(scratch))
            seconds, memory = time_command(
                Path(scratch) / ".home", "import_tiles", *paths, "--campaign", "timed"
            )
        print(f"{folder.name}, {case}: {seconds:.1f} s, {memory:.2f} GB", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["cold", "warm", "detect", "ten"])
