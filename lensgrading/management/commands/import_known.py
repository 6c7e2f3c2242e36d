from typing import Any

from lensgrading.errors import InputError
from lensgrading.jobs.models import Job, Kind
from lensgrading.management import base
from lensgrading.management.commands import import_measurements


class Command(import_measurements.Command):
    help = "Match a list of known lenses, and say where the search lost them."

    def handle(self, **options: Any) -> None:
        from lensgrading.known.listing import import_known_lenses

        campaign = base.existing_campaign(options["campaign"])
        self.say(import_known_lenses(options["file"], campaign))
        if failures := self.run_jobs(
            [Job.objects.filter(campaign=campaign, kind=Kind.KNOWN_LENSES).latest("pk")]
        ):
            raise InputError("\n".join(failures))
