from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from lensgrading.errors import InputError
from lensgrading.management import base
from lensgrading.management.surveys import add_survey_option, choose_survey


class Command(base.Command):
    help = "Measure a finder on known lenses and non-lenses, or on fresh simulations."

    def add_arguments(self, parser: ArgumentParser) -> None:
        paths: dict[str, Any] = {"nargs": "+", "type": Path, "default": [], "metavar": "PATH"}
        parser.add_argument("--lenses", **paths, help="cutouts; each path is reported apart")
        parser.add_argument("--nonlenses", **paths)
        parser.add_argument("--simulated", type=int, default=0, metavar="N", help="non-lenses to simulate")
        add_survey_option(parser)
        parser.add_argument("--weights", type=Path, metavar="FILE", help="by default, the shipped ones")
        parser.add_argument(
            "--output", type=Path, metavar="DIR", help="for plots and sheets of the worst cases"
        )

    def handle(self, **options: Any) -> None:
        lenses, non_lenses, output = options["lenses"], options["nonlenses"], options["output"]
        if bool(lenses) != bool(non_lenses) or not (
            lenses or (options["simulated"] > 0 and options["survey"])
        ):
            raise InputError("Give --lenses with --nonlenses, or --simulated N with --survey, or both")
        from inference.finder import shipped_weights
        from lensgrading.finders.weights import load_finder
        from lensgrading.surveys.evaluation_report import real_report, simulated_report

        survey, _ = choose_survey(options["survey"], lenses + non_lenses)
        finder = load_finder(options["weights"] or shipped_weights(survey.finder))
        if finder.survey.name != survey.finder:
            raise InputError(f"{options['weights']}: these weights are for {finder.survey.name}")
        if output:
            output.mkdir(parents=True, exist_ok=True)
        self.say(f"Weights {finder.identity}")
        for line in real_report(lenses, non_lenses, survey, finder, output) if lenses else ():
            self.say(line)
        for line in (
            simulated_report(options["simulated"], finder, output) if options["simulated"] > 0 else ()
        ):
            self.say(line)
