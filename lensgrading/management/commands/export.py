from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from lensgrading.management import base
from lensgrading.results.columns import RANKED_TABLE
from lensgrading.results.ranking import ranked_rows
from lensgrading.results.writers import FORMATS, write_table


class Command(base.Command):
    help = "Write a campaign's ranked table."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("campaign", metavar="NAME")
        parser.add_argument(
            "--output", type=Path, required=True, metavar="FILE", help=f".{', .'.join(FORMATS)}"
        )
        rows = parser.add_mutually_exclusive_group()
        rows.add_argument("--accepted", action="store_true", help="accepted candidates only")
        rows.add_argument(
            "--all-sources", action="store_true", help="every selected source, candidate or not"
        )

    def handle(self, **options: Any) -> None:
        campaign = base.existing_campaign(options["campaign"])
        rows = ranked_rows(campaign, accepted=options["accepted"], all_sources=options["all_sources"])
        write_table(options["output"], RANKED_TABLE, rows)
        self.say(f"Wrote {options['output']}")
