"""The columns that tables can have."""

from dataclasses import dataclass

Cell = str | int | float | None


@dataclass(frozen=True)
class Column:
    name: str
    kind: type
    description: str
    ucd: str
    unit: str | None = None


RANK = Column("rank", int, "Place by score, then finder score, then id", "stat.rank")
FILE = Column("file", str, "Name of the file", "meta.id;meta.file")
IDENTITY = (
    Column("id", str, "The survey's own identifier, or the cutout's file stem", "meta.id;meta.main"),
    Column("name", str, "IAU name", "meta.id"),
    Column("ra", float, "Right ascension (ICRS)", "pos.eq.ra;meta.main", "deg"),
    Column("dec", float, "Declination (ICRS)", "pos.eq.dec;meta.main", "deg"),
)
FINDER = (
    Column("finder_score", float, "The finder's score, from 0 to 1", "stat.probability"),
    Column("skip_reason", str, "Why the source could not be scored", "meta.note"),
)
GRADES = (
    Column("n_sure", int, "Sure votes on the panel", "meta.number"),
    Column("n_maybe", int, "Maybe votes on the panel", "meta.number"),
    Column("n_no", int, "No votes on the panel", "meta.number"),
    Column("score", int, "The sum of the panel's points", "meta.code.qual"),
    Column("status", str, "pending, accepted or rejected; empty if not a candidate", "meta.code.status"),
    Column("n_votes", int, "All votes, those beyond the panel included", "meta.number"),
)
WEIGHTS = Column("finder_weights", str, "The weights that gave the score", "meta.version")

RANKED_TABLE = (RANK, *IDENTITY, *FINDER, *GRADES, WEIGHTS)
SCORE_TABLE = (FILE, *IDENTITY, *FINDER, WEIGHTS)
