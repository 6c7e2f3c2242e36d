from argparse import ArgumentParser
from typing import Any

from lensgrading.accounts.links import first_admin, login_path
from lensgrading.accounts.models import User
from lensgrading.errors import InputError
from lensgrading.management import base
from lensgrading.serving import HOST


class Command(base.Command):
    help = "Print a link that signs a user in once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user", nargs="?", help="by default, the first admin")
        parser.add_argument("--port", type=int, default=8000, help="on which the site runs")

    def handle(self, **options: Any) -> None:
        base.prepare_database()
        name = options["user"]
        user = User.objects.filter(username__iexact=name).first() if name else first_admin()
        if user is None:
            raise InputError(f"No user “{name}”")
        self.say(f"http://{HOST}:{options['port']}{login_path(user)}")
