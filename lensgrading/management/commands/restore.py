from typing import Any

from lensgrading.backups import restore
from lensgrading.management.commands import backup


class Command(backup.Command):
    help = "Fill an empty database and home from a backup."

    def handle(self, **options: Any) -> None:
        self.say(restore(options["file"]))
