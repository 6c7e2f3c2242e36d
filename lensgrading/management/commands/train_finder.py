from argparse import ArgumentParser
from typing import Any

from inference import train_finder
from lensgrading.errors import InputError
from lensgrading.management import base


class Command(base.Command):
    help = "Train a finder on simulations; run it again to resume."

    def add_arguments(self, parser: ArgumentParser) -> None:
        train_finder.add_arguments(parser)

    def handle(self, **options: Any) -> None:
        try:
            train_finder.train(options["survey"], options["output"], options["rounds"], options["seed"])
        except ValueError as error:
            raise InputError(str(error)) from error
