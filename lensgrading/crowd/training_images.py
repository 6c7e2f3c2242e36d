"""What an admin can ask for: more training images, or a candidate among them."""

from django.db import transaction

from lensgrading.campaigns.models import Campaign, Candidate
from lensgrading.errors import InputError
from lensgrading.files import write_whole
from lensgrading.grading.standings import recount_one
from lensgrading.jobs.dispatch import enqueue, wake_workers
from lensgrading.jobs.models import Job, Kind

MADE_TOGETHER = 200


def order_training_images(campaign: Campaign) -> Job | None:
    """None while there are no stamps to make them from; the first import then orders them."""
    if not campaign.candidates.filter(has_stamp=True).exists():
        return None
    made = campaign.training_images.filter(copy_of=None).count()
    job = enqueue(campaign, Kind.TRAINING_IMAGES, "Making training images", {"up_to": made + MADE_TOGETHER})
    wake_workers([job])
    return job


def order_if_lacking(campaign: Campaign) -> None:
    making = Job.objects.filter(campaign=campaign, kind=Kind.TRAINING_IMAGES).unfinished()
    if (campaign.public or campaign.train_experts) and not (
        campaign.training_images.exists() or making.exists()
    ):
        order_training_images(campaign)


@transaction.atomic
def mark(candidate: Candidate, is_lens: bool | None, text: str = "") -> None:
    """Graders see a copy, whose votes never reach the candidate. None ends that."""
    candidate = Candidate.objects.select_for_update(no_key=True).get(pk=candidate.pk)
    if not candidate.has_stamp:
        raise InputError("This candidate has no stamp yet.")
    # The old copy stays, since skills rest on its votes.
    Candidate.subjects.filter(copy_of=candidate).update(copy_of=None, withdrawn=True)
    if is_lens is not None:
        copy = Candidate.subjects.create(
            campaign=candidate.campaign,
            copy_of=candidate,
            truth=is_lens,
            lesson={
                "text": text
                or ("The experts take this for a lens." if is_lens else "The experts see no lens here.")
            },
            has_stamp=True,
            stamp_bands=candidate.stamp_bands,
        )
        write_whole(copy.stamp_path, candidate.stamp_path.read_bytes())
    recount_one(candidate.campaign, candidate)
