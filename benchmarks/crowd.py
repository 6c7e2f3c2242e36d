"""Votes that a simulated crowd needs, by Space Warps' SWAP and by our rule, one ingredient at a time.

Completeness and purity are of the candidates that go on to the experts. Votes include training images.
Usage: python -m benchmarks.crowd [FIRST_SEED]
"""

import math
import random
import sys
from dataclasses import dataclass

import numpy as np

from benchmarks.simulated_crowd import Subject, Volunteer, candidates, training_image, turns
from lensgrading.crowd.posterior import CrowdRule, CrowdStatus
from lensgrading.crowd.skill import Skill, training_share

CANDIDATES, SEEDS = 20_000, 3
SWAP = CrowdRule(base_rate=5e-4, reject_below=1e-5, promote_above=1, least_views=4, most_views=30)


@dataclass(frozen=True)
class Method:
    rule: CrowdRule = SWAP
    finder_prior: bool = False
    three_grades: bool = False
    routing: bool = False

    def evidence(self, volunteer: Volunteer, grade: int) -> float:
        if self.three_grades:
            return Skill.of(volunteer.counts).evidence[grade]
        # Sure and Maybe are its Yes. Skill is (right + 1) / (seen + 2).
        on_lenses, on_others = ((sum(row[:2]) + 1) / (sum(row) + 2) for row in volunteer.counts[1:])
        return math.log(on_lenses / on_others if grade < 2 else (1 - on_lenses) / (1 - on_others))


OURS = CrowdRule()
METHODS = {
    "SWAP": Method(),
    "SWAP with the finder's prior": Method(finder_prior=True),
    "Three grades, with a prior on skill": Method(three_grades=True),
    "and our retirement": Method(OURS, three_grades=True),
    "and the finder's prior": Method(OURS, three_grades=True, finder_prior=True),
    "and hard cases to the skilled (the default)": Method(OURS, True, True, True),
}


def run(method: Method, seed: int) -> tuple[float, float, float]:
    chance = random.Random(seed)
    subjects = candidates(CANDIDATES, chance)
    # Open candidates, easy and hard. The last of each is next.
    queues: tuple[list[Subject], list[Subject]] = sorted(subjects, key=lambda each: each.finder_score), []
    survivors, votes = [], 0
    for volunteer in turns(chance):
        if not any(queues):
            break
        if chance.random() < training_share(volunteer.cast):
            image = training_image(chance)
            volunteer.counts[2 - image.is_lens][volunteer.grade(image, chance)] += 1
            votes += 1
        elif subject := _take(queues[::-1] if Skill.of(volunteer.counts).is_skilled else queues, volunteer):
            subject.votes.append((volunteer, volunteer.grade(subject, chance)))
            votes += 1
            evidence = [method.evidence(*vote) for vote in subject.votes]
            belief = method.rule.belief(subject.finder_score if method.finder_prior else None, evidence)
            if belief.crowd_status == CrowdStatus.OPEN:
                queues[method.routing and belief.is_hard].append(subject)
            elif belief.crowd_status != CrowdStatus.REJECTED:
                survivors.append(subject.is_lens)
    return (
        votes / CANDIDATES,
        sum(survivors) / sum(each.is_lens for each in subjects),
        float(np.mean(survivors)),
    )


def _take(queues: tuple[list[Subject], ...], volunteer: Volunteer) -> Subject | None:
    for queue in queues:
        for place in reversed(range(len(queue))):
            if all(voter is not volunteer for voter, _ in queue[place].votes):
                return queue.pop(place)
    return None


def report(name: str, method: Method, first_seed: int) -> None:
    votes, completeness, purity = np.mean([run(method, first_seed + seed) for seed in range(SEEDS)], axis=0)
    print(
        f"{name}: {votes:.2f} votes a candidate, {completeness:.1%} complete, {purity:.1%} pure", flush=True
    )


if __name__ == "__main__":
    for name, method in METHODS.items():
        report(name, method, int(sys.argv[1]) if sys.argv[1:] else 100)
