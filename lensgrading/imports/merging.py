"""Adding sources to a campaign so that each object appears once, with its best stamp."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from django.db import transaction
from scipy.spatial import KDTree

from lensgrading.campaigns.candidates import copy_priorities
from lensgrading.campaigns.models import Alias, Campaign, Source
from lensgrading.surveys.catalogue import POSITION_ID, SAME_OBJECT, position_id
from lensgrading.surveys.sky import ARCSEC, separation, unit_vectors

CHUNK = 2_000  # sources per transaction, so that graders never wait long
REPLACED_FIELDS = (
    "ra", "dec", "magnitude", "redshift", "photometry", "tile",
    "finder_score", "finder", "skip_reason", "coverage", "noise",
)  # fmt: skip


def same_object(first: Source, second: Source) -> bool:
    """Whether two sources with one id can be one object. Some catalogues count from 1 on each tile."""
    if first.ra is None or first.dec is None or second.ra is None or second.dec is None:
        return True
    return bool(
        separation(unit_vectors(first.ra, first.dec), unit_vectors(second.ra, second.dec)) < SAME_OBJECT
    )


def is_better(new: Source, old: Source) -> bool:
    """Scored beats unscored; then more usable pixels win, and then less noise."""
    if (new.finder_score is None) != (old.finder_score is None):
        return old.finder_score is None
    if abs(new.coverage - old.coverage) > 0.01:
        return new.coverage > old.coverage
    return new.noise is not None and old.noise is not None and new.noise < 0.9 * old.noise


class Merger:
    """Merges the sources of one catalogue, which are distinct however close they lie."""

    def __init__(self, campaign: Campaign, incoming: Sequence[Source]) -> None:
        self.campaign = campaign
        self.incoming = sorted(incoming, key=lambda source: (source.dec is None, source.dec))
        self.placed = [source for source in self.incoming if source.dec is not None]
        self.tree = KDTree(_vectors(self.placed))
        self.by_id = {source.survey_id: source for source in incoming}
        survey = campaign.survey
        self.radius = max(0.3, 0.75 * survey.bands[survey.detection_band].seeing)  # arcsec

    def run(self, progress: Callable[[float], None]) -> Counter[str]:
        outcomes: Counter[str] = Counter()
        for start in range(0, len(self.incoming), CHUNK):
            with transaction.atomic():
                self.campaign.locked()
                outcomes += self._merge(self.incoming[start : start + CHUNK])
            progress(min(1, (start + CHUNK) / len(self.incoming)))
        return outcomes

    def _merge(self, chunk: list[Source]) -> Counter[str]:
        ids = [source.survey_id for source in chunk]
        named = {old.survey_id: old for old in self.campaign.sources.filter(survey_id__in=ids)}
        nearby = self._matched_by_position(chunk)
        added, replacing, replaced, aliases, renamed = [], [], [], [], []
        for new in chunk:
            namesake = named.get(new.survey_id)
            old = namesake if namesake and same_object(new, namesake) else nearby.get(new.survey_id)
            if old is None:
                added.append((new, _qualified(new) if namesake else new.survey_id))
                continue
            if not namesake:
                other_id = new.survey_id
                # An id made up at detection gives way to the survey's own.
                if POSITION_ID.fullmatch(old.survey_id) and not POSITION_ID.fullmatch(other_id):
                    old.survey_id, other_id = other_id, old.survey_id
                    renamed.append(old)
                aliases.append(Alias(campaign=self.campaign, source=old, survey_id=other_id))
            has_no_pixels = old.tile_id is None and not old.from_cutout
            if new.tile_id and (has_no_pixels or old.tile_id == new.tile_id or is_better(new, old)):
                replacing.append((new, old.survey_id))
                replaced.append(old.pk)
        Source.objects.bulk_update(renamed, ["survey_id"], batch_size=200)
        Alias.objects.bulk_create(aliases, ignore_conflicts=True)
        self._store(added + replacing)
        copy_priorities(replaced, stamp_is_current=False)
        return Counter(new=len(added), known=len(chunk) - len(added))

    def _matched_by_position(self, chunk: list[Source]) -> dict[str, Source]:
        """Known sources under other ids, each paired with the incoming one that is nearest to it."""
        decs = [source.dec for source in chunk if source.dec is not None]
        if not decs:
            return {}
        margin = self.radius / 3600
        strip = self.campaign.sources.filter(
            from_cutout=False, dec__range=(decs[0] - margin, decs[-1] + margin)
        )
        rows = np.array(strip.values_list("pk", "ra", "dec"), float).reshape(-1, 3)
        distances, nearest = self.tree.query(
            unit_vectors(rows[:, 1], rows[:, 2]), distance_upper_bound=self.radius * ARCSEC
        )
        # Farthest first, so that the closest of several has the last word.
        close = [index for index in np.argsort(-distances) if np.isfinite(distances[index])]
        known = Source.objects.in_bulk([int(rows[index, 0]) for index in close])
        matches = {}
        for index in close:
            old = known[int(rows[index, 0])]
            if not (old.survey_id in self.by_id and same_object(old, self.by_id[old.survey_id])):
                matches[self.placed[nearest[index]].survey_id] = old
        return matches

    def _store(self, sources: list[tuple[Source, str]]) -> None:
        rows = [
            Source(
                campaign=self.campaign,
                survey_id=survey_id,
                **{name: getattr(source, name) for name in REPLACED_FIELDS},
            )
            for source, survey_id in sources
        ]
        Source.objects.bulk_create(
            rows,
            update_conflicts=True,
            unique_fields=["campaign", "survey_id"],
            update_fields=REPLACED_FIELDS,
        )


def _qualified(source: Source) -> str:
    """The id of a source whose own id is taken by another object."""
    return f"{source.survey_id}@{position_id(source.ra or 0, source.dec or 0)}"


def _vectors(sources: Sequence[Source]) -> np.ndarray:
    return unit_vectors(*np.array([(source.ra, source.dec) for source in sources], float).reshape(-1, 2).T)
