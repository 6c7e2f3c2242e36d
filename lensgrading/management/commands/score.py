from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from lensgrading.errors import InputError
from lensgrading.management import base
from lensgrading.management.surveys import add_survey_option, choose_survey
from lensgrading.results.columns import SCORE_TABLE
from lensgrading.results.writers import FORMATS, check_output, write_table


class Command(base.Command):
    help = "Run the finder on cutout files, without a database."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a file or a folder")
        add_survey_option(parser)
        parser.add_argument(
            "--output", type=Path, required=True, metavar="FILE", help=f".{', .'.join(FORMATS)}"
        )

    def handle(self, **options: Any) -> None:
        check_output(options["output"])
        survey, _ = choose_survey(options["survey"], options["paths"])
        from inference.finder import shipped_finder
        from lensgrading.surveys.cutout_discovery import discover_cutouts
        from lensgrading.surveys.names import iau_name
        from lensgrading.surveys.scoring import score_cutouts

        discovery, finder = discover_cutouts(options["paths"], survey), shipped_finder(survey.finder)
        rows, problems = [], list(discovery.problems)
        with base.progress_bars() as bars:
            results = score_cutouts(discovery.found, survey, finder, problems)
            for mosaic, scored in bars.track(results, len(discovery.found), description="Scoring"):
                ra, dec = mosaic.main.footprint.centre if mosaic.main.footprint.on_sky else (None, None)
                identity = {
                    "file": mosaic.path.name,
                    "id": mosaic.files.name,
                    "name": iau_name(survey.acronym, ra, dec),
                }
                rows.append(
                    identity | {"ra": ra, "dec": dec, "finder_weights": finder.identity} | vars(scored)
                )
        for path, why in discovery.ignored:
            self.say(f"Ignored {path}: {why}")
        if rows:
            write_table(options["output"], SCORE_TABLE, rows)
            self.say(f"Wrote {len(rows):,} rows to {options['output']}")
        if problems:
            raise InputError("\n".join(problems))
