"""Votes from a table of id, grader and grade. A file is taken whole or not at all."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from django.db import transaction

from lensgrading.accounts.models import User
from lensgrading.campaigns.candidates import nominate
from lensgrading.campaigns.models import Campaign, Candidate, Member, Role
from lensgrading.grading.models import Vote
from lensgrading.grading.rule import Grade
from lensgrading.grading.voting import IDS_PER_QUERY, recount
from lensgrading.results.writers import unguarded
from lensgrading.surveys.table import CONTROL_CHARACTER, Table, read_table

COLUMNS = {
    "id": ("id", "object_id", "source_id", "candidate"),
    "grader": ("grader", "user", "username", "classifier"),
    "grade": ("grade", "vote"),
}
MAX_NAME = 150


@dataclass(frozen=True)
class Ballot:
    row: int
    source_id: str
    grader: str
    grade: str


@dataclass
class Outcome:
    added: int = 0
    repeated: int = 0
    replaced: int = 0
    differing: int = 0
    new_graders: int = 0
    ungraded: int = 0

    def __str__(self) -> str:
        parts = [
            f"{self.added:,} votes added, {self.repeated:,} already there, {self.new_graders:,} new graders."
        ]
        if self.ungraded:
            parts.append(f"{self.ungraded:,} rows have no grade.")
        if self.replaced:
            parts.append(f"{self.replaced:,} grades replaced.")
        if self.differing:
            parts.append(
                f"{self.differing:,} differ from an earlier vote, which stands (see import_votes --replace)."
            )
        return " ".join(parts)


def import_votes(path: Path, campaign: Campaign, *, replace: bool = False) -> Outcome:
    table = read_table(path, COLUMNS)
    ballots = _read_ballots(table)
    with transaction.atomic():
        campaign = campaign.locked()
        candidates = _candidates_for(ballots, table, campaign)
        seats, new_graders = _seats_for(ballots, campaign)
        outcome = Outcome(
            new_graders=new_graders, ungraded=table.texts(table.find(COLUMNS["grade"]) or 0).count("")
        )
        earlier = {
            (candidate, grader): (pk, grade)
            for pk, candidate, grader, grade in Vote.objects.filter(grader__in=set(seats.values()))
            .values_list("pk", "candidate", "grader", "grade")
            .iterator()
        }
        new, changed = [], defaultdict(list)
        for ballot in ballots:
            candidate, grader = candidates[ballot.source_id], seats[ballot.grader.casefold()]
            pk, grade = earlier.get((candidate, grader), (None, None))
            if pk is None:
                new.append(Vote(candidate_id=candidate, grader_id=grader, grade=ballot.grade))
                earlier[candidate, grader] = 0, ballot.grade  # another row may name it by an alias
            elif grade == ballot.grade:
                outcome.repeated += 1
            elif replace:
                changed[ballot.grade].append(pk)
            else:
                outcome.differing += 1
        outcome.added = len(Vote.objects.bulk_create(new, IDS_PER_QUERY, ignore_conflicts=True))
        for grade, pks in changed.items():
            for start in range(0, len(pks), IDS_PER_QUERY):
                outcome.replaced += Vote.objects.filter(pk__in=pks[start : start + IDS_PER_QUERY]).update(
                    grade=grade
                )
        recount(campaign, campaign.candidates.all())
    return outcome


def _read_ballots(table: Table) -> list[Ballot]:
    columns = [table.texts(table.find(aliases) or 0) for aliases in COLUMNS.values()]
    ballots: dict[tuple[str, str], Ballot] = {}
    grades = set(Grade.values)
    for row, (source_id, grader, written) in enumerate(zip(*columns, strict=True)):
        if not written:
            continue  # a sheet that lists every candidate, of which some are not graded yet
        grade, grader = written.casefold().removesuffix(" lens"), " ".join(unguarded(grader).split())
        if grade not in grades:
            raise table.error(row, f"the grade “{written}” is not sure, maybe or no")
        if not 0 < len(grader) <= MAX_NAME or CONTROL_CHARACTER.search(grader):
            raise table.error(row, f"the grader needs a name of 1 to {MAX_NAME} characters")
        ballot = Ballot(row, unguarded(source_id), grader, grade)
        first = ballots.setdefault((ballot.source_id, grader.casefold()), ballot)
        if first.grade != grade:
            raise table.error(
                row, f"{grader} grades {source_id} {grade}, but {first.grade} on {table.place(first.row)}"
            )
    return list(ballots.values())


def _candidates_for(ballots: list[Ballot], table: Table, campaign: Campaign) -> dict[str, int]:
    """A source that someone has graded becomes a candidate, whatever the finder thought."""
    ids = list({ballot.source_id for ballot in ballots})
    found: dict[str, int] = {}
    for start in range(0, len(ids), IDS_PER_QUERY):
        some = ids[start : start + IDS_PER_QUERY]
        sources = dict(campaign.aliases.filter(survey_id__in=some).values_list("survey_id", "source"))
        sources |= campaign.sources.filter(survey_id__in=some).values_list("survey_id", "pk")
        nominate(campaign.sources.filter(pk__in=sources.values(), candidate=None))
        candidates = dict(Candidate.objects.filter(source__in=sources.values()).values_list("source", "pk"))
        found |= {survey_id: candidates[source] for survey_id, source in sources.items()}
    if unknown := [ballot for ballot in ballots if ballot.source_id not in found]:
        rounded = re.fullmatch(r"-?\d([.,]\d+[eE]\+\d+|\d{14}0+)", unknown[0].source_id)
        hint = "; a spreadsheet may have rounded it, so keep that column as text" if rounded else ""
        message = f"“{campaign.name}” has no source with the id “{unknown[0].source_id}”{hint}"
        raise table.error(
            unknown[0].row, f"{message}. {len(unknown):,} rows are affected; nothing was imported"
        )
    return found


def _seats_for(ballots: list[Ballot], campaign: Campaign) -> tuple[dict[str, int], int]:
    """Names match the campaign's own members only: a namesake elsewhere must not gain access."""
    seats = {member.name.casefold(): member.pk for member in campaign.members.all()}
    names = {ballot.grader.casefold(): ballot.grader for ballot in reversed(ballots)}
    # The site's admins have access already, and would otherwise get a second seat when they grade.
    unseated = User.objects.filter(is_superuser=True).exclude(memberships__campaign=campaign)
    admins = {user.username.casefold(): user for user in unseated}
    new = Member.objects.bulk_create(
        Member(
            campaign=campaign,
            name=name,
            user=admins.get(key),
            role=Role.ADMIN if key in admins else Role.GRADER,
        )
        for key, name in names.items()
        if key not in seats
    )
    seats |= {member.name.casefold(): member.pk for member in new}
    return {key: seats[key] for key in names}, len(new)
