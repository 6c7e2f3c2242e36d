from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from lensgrading.management import base
from lensgrading.management.surveys import add_survey_option, choose_survey


class Command(base.Command):
    help = "Measure a finder on cutouts of known lenses and non-lenses."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--lenses", nargs="+", type=Path, required=True, metavar="PATH", help="each is reported apart"
        )
        parser.add_argument("--nonlenses", nargs="+", type=Path, required=True, metavar="PATH")
        add_survey_option(parser)
        parser.add_argument("--weights", type=Path, metavar="FILE", help="by default, the shipped ones")

    def handle(self, **options: Any) -> None:
        from inference.finder import Finder, shipped_finder
        from lensgrading.surveys.evaluation import Sample, compare
        from lensgrading.surveys.fitsfile import reading

        survey, _ = choose_survey(options["survey"], options["lenses"] + options["nonlenses"])
        finder = shipped_finder(survey.finder)
        if path := options["weights"]:
            with reading(path, "finder weights"):
                finder = Finder.load(path)
        non_lenses = Sample.of(options["nonlenses"], survey, finder)
        self.say(f"Weights {finder.identity}\nNon-lenses: {non_lenses.passing}")
        for path in options["lenses"]:
            lenses = Sample.of([path], survey, finder)
            self.say("\n  ".join([f"{path}: {lenses.passing}", *compare(lenses, non_lenses)]))
