from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from lensgrading.errors import InputError
from lensgrading.management import base
from simulation.survey import SURVEY_NAMES, built_in_survey

SIZES = range(200, 24_001)
MAX_LENSES = 10_000


class Command(base.Command):
    help = "Write a mock tile in a survey's own format."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, metavar="DIR")
        parser.add_argument("--survey", choices=SURVEY_NAMES, type=str.lower, required=True)
        parser.add_argument(
            "--size", type=int, default=2000, metavar="PIXELS", help="a full tile is about 19200"
        )
        parser.add_argument("--seed", type=int, default=0, help="also sets the tile's place on the sky")
        parser.add_argument(
            "--lenses", type=int, help="by default 1%% of the bright galaxies, and at least 3"
        )
        parser.add_argument(
            "--shells", type=int, default=0, help="look-alikes that the finders have never seen"
        )

    def handle(self, **options: Any) -> None:
        if options["size"] not in SIZES:
            raise InputError(f"--size must be from {SIZES[0]} to {SIZES[-1]:,} pixels")
        counts = options["lenses"] or 0, options["shells"]
        if not all(0 <= count <= MAX_LENSES for count in counts) or not 0 <= options["seed"] < 2**32:
            raise InputError(f"--lenses and --shells run from 0 to {MAX_LENSES:,}, --seed to {2**32 - 1}")
        from simulation.tiles import write_tile

        with base.progress_bars() as bars:
            bar = bars.add_task("Simulating", total=1)
            write_tile(
                options["folder"], built_in_survey(options["survey"]), options["size"], options["seed"],
                options["lenses"], options["shells"], lambda share: bars.update(bar, completed=share),
            )  # fmt: skip
        self.say(f"Wrote a simulated tile to {options['folder']}")
