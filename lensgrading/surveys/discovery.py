"""From the paths that an admin gives to tiles or cutouts, and the reason for all that is left."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from lensgrading.errors import InputError
from lensgrading.surveys.fileset import Extension, FileSet
from lensgrading.surveys.footprint import has_wcs
from lensgrading.surveys.grouping import Group, common_name, group_files
from lensgrading.surveys.names import j_name
from lensgrading.surveys.pixels import Pixels
from lensgrading.surveys.recognition import FITS_SUFFIX, TABLE_SUFFIX, File, Plane, recognise
from simulation.survey import SIMULATED_KEY, SURVEY_NAMES, Role, Survey, built_in_survey

MAX_CUTOUT_SIDE = 2_048
CUTOUT_TOLERANCE, TILE_TOLERANCE = 1.0, 300.0  # arcsec between the centres of bands
FILES_TO_GUESS_FROM = 20


@dataclass
class Discovery:
    survey: Survey
    found: list[FileSet] = field(default_factory=list)
    ignored: list[tuple[Path, str]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    simulated: bool = False


def list_files(paths: Sequence[Path]) -> list[Path]:
    """The files given and those anywhere under the folders given, hidden ones aside."""
    return list(dict.fromkeys(file for path in paths for file in _files_under(path)))


def _files_under(path: Path) -> Iterator[Path]:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    root = path.absolute()
    for file in sorted(root.rglob("*")) if root.is_dir() else [root]:
        hidden = any(part.startswith(".") for part in file.relative_to(root).parts)
        if not hidden and (file.is_file() or not file.exists()):
            yield file


def guess_survey(paths: Sequence[Path]) -> Survey:
    """The one built-in survey whose bands or names the files carry."""
    files = [path for path in list_files(paths) if FITS_SUFFIX.search(path.name)]
    sample = files[:: max(1, len(files) // FILES_TO_GUESS_FROM)]
    surveys = [built_in_survey(name) for name in SURVEY_NAMES]
    matches = [
        survey
        for survey in surveys
        if any(_is_of_survey(file) for file in _recognise_all(sample, Discovery(survey)))
    ]
    if len(matches) != 1:
        raise InputError(
            f"{paths[0]}: cannot tell the survey; choose {' or '.join(SURVEY_NAMES)} with --survey"
        )
    return matches[0]


def _is_of_survey(file: File) -> bool:
    survey = file.survey
    named = file.tile or file.name.casefold().startswith(survey.acronym.casefold())
    return bool(named) or any(p.band and p.unit.first(survey.header.band) for p in file.planes)


def discover_tiles(paths: Sequence[Path], survey: Survey, given: Path | None = None) -> Discovery:
    """A `given` catalogue stands in for any that lie among the tiles."""
    discovery = Discovery(survey)
    files = _recognise_all(paths, discovery)
    unused = [file for file in files if file.is_catalogue]
    catalogues = [] if given else unused
    images = [file for file in files if file.planes]
    for group in group_files(images, lambda f: f.tile or (f.path.parent, f.common_stem), TILE_TOLERANCE):
        name = next((file.tile for file in group if file.tile), common_name(group))
        try:
            tile = _assemble(name, group, discovery)
            _check_tile(tile, group, survey)
        except InputError as error:
            discovery.problems.append(str(error))
            continue
        catalogue = _catalogue_for(name, group, catalogues)
        unused = [file for file in unused if file is not catalogue]
        discovery.found.append(
            msgspec.structs.replace(tile, catalogue=str(catalogue.path) if catalogue else "")
        )
    discovery.ignored += [(file.path, "no tile takes this catalogue") for file in unused]
    discovery.ignored = [entry for entry in discovery.ignored if not given or entry[0] != given.absolute()]
    return _finish(discovery, paths)


def discover_cutouts(paths: Sequence[Path], survey: Survey) -> Discovery:
    discovery = Discovery(survey)
    files = _recognise_all(paths, discovery)
    discovery.ignored += [(file.path, "a catalogue") for file in files if file.is_catalogue]
    images = [file for file in files if file.planes]
    groups = group_files(images, _cutout_key, CUTOUT_TOLERANCE)
    for name, group in zip(_distinct_names(groups), groups, strict=True):
        try:
            _check_cutout(group)
            discovery.found.append(_assemble(name, _unless_misnamed(group), discovery))
        except InputError as error:
            discovery.problems.append(str(error))
    return _finish(discovery, paths)


def _cutout_key(file: File) -> tuple[Path, str]:
    many_bands = len({plane.band for plane in file.planes if plane.role == "image"}) > 1
    return file.path.parent, file.name if many_bands else file.common_stem


def _recognise_all(paths: Sequence[Path], discovery: Discovery) -> list[File]:
    files, listed = [], list_files(paths)
    given, present = {path.absolute() for path in paths}, set(listed)
    for path in listed:
        if path.suffix in (".gz", ".fz") and path.with_suffix("") in present:
            discovery.ignored.append((path, "its unpacked copy is used"))
        elif path in given or FITS_SUFFIX.search(path.name) or TABLE_SUFFIX.search(path.name):
            try:
                file = recognise(path, discovery.survey)
                _ = file.footprint  # a broken WCS is this file's problem alone
            except InputError as error:
                discovery.problems.append(str(error))
                continue
            files.append(file)
            discovery.simulated |= any(plane.unit.first((SIMULATED_KEY,)) is True for plane in file.planes)
            if file.ignored_because:
                discovery.ignored.append((path, file.ignored_because))
        else:
            discovery.ignored.append((path, "not a FITS file"))
    return files


def _finish(discovery: Discovery, paths: Sequence[Path]) -> Discovery:
    discovery.found.sort(key=lambda files: files.name)
    if not discovery.found and not discovery.problems:
        reasons = "".join(f"\n{path}: {why}" for path, why in discovery.ignored[:5])
        discovery.problems.append(f"{', '.join(map(str, paths))}: no usable FITS image found{reasons}")
    return discovery


def _assemble(name: str, group: Group, discovery: Discovery) -> FileSet:
    survey = discovery.survey
    chosen: dict[tuple[str, Role], Plane] = {}
    for file in sorted(group, key=_age, reverse=True):
        own = [plane.band for plane in file.planes if plane.role == "image" and plane.band]
        for plane in file.planes:
            band = plane.band or (own[0] if len(own) == 1 else survey.detection_band)
            first = chosen.setdefault((band, plane.role), plane)
            if first.unit.path == file.path:
                continue
            if plane.role != "psf" and not _has_archive_name(file):
                raise InputError(
                    f"{first.unit.path} and {file.path}: both look like the {band} {plane.role} of {name}; "
                    "put the band and sci, wei, rms or msk in each name"
                )
            discovery.ignored.append((file.path, f"{first.unit.path.name} is used instead"))

    bands: dict[str, dict[Role, Extension]] = {band: {} for band in survey.bands if (band, "image") in chosen}
    if not bands:
        raise InputError(f"{group[0].path}: a {group[0].planes[0].role} file without its image")
    for (band, role), plane in chosen.items():
        if band not in bands:
            discovery.ignored.append((plane.unit.path, f"there is no {band} image for this {role}"))
        elif role != "psf" and plane.unit.shape != (image := chosen[band, "image"].unit).shape:
            raise InputError(f"{plane.unit.path}: the {band} {role} differs in size from {image.path.name}")
        else:
            bands[band][role] = Extension(str(plane.unit.path), plane.unit.index)
    return FileSet(name, bands)


def _age(file: File) -> tuple[str, str]:
    return str(file.planes[0].unit.first(("DATE",)) or ""), file.name


def _has_archive_name(file: File) -> bool:
    return bool(file.tile and re.search(file.survey.tile_pattern, file.name, re.IGNORECASE))


def _check_tile(tile: FileSet, group: Group, survey: Survey) -> None:
    for plane in (plane for file in group for plane in file.planes):
        if plane.role == "image" and not has_wcs(plane.unit):
            raise InputError(f"{plane.unit.path}: the image has no celestial WCS")
    if survey.detection_band not in tile.bands:
        raise InputError(f"{tile.paths[0]}: tile {tile.name} has no {survey.detection_band} image")


def _check_cutout(group: Group) -> None:
    for plane in (plane for file in group for plane in file.planes):
        if plane.role == "image" and max(plane.unit.shape) > MAX_CUTOUT_SIDE:
            raise InputError(
                f"{plane.unit.path}: past a cutout's limit of {MAX_CUTOUT_SIDE:,} pixels a side; "
                "import it as a tile"
            )


def _unless_misnamed(group: Group) -> Group:
    """A lone `no_mask.fits` is an image after all if it has negative pixels, as only sky does."""
    file, plane = group[0], group[0].planes[0]
    alone = len(group) == len(file.planes) == 1 and plane.role != "image"
    if alone and (plane.role != "psf" or has_wcs(plane.unit)) and (Pixels.open(plane.unit).stored < 0).any():
        return [replace(file, planes=[replace(plane, role="image")])]
    return group


def _catalogue_for(name: str, group: Group, catalogues: list[File]) -> File | None:
    own = [file for file in catalogues if name in (file.tile, file.common_stem)]
    beside = [file for file in catalogues if not file.tile and file.path.parent == group[0].path.parent]
    return max(own or (beside if len(beside) == 1 else []), key=lambda file: file.name, default=None)


def _distinct_names(groups: list[Group]) -> list[str]:
    """Where names repeat, their folders or else their positions tell the cutouts apart."""
    names = [common_name(group) for group in groups]
    uses = Counter(names)
    folders = [group[0].path.parent.name for group in groups]
    pairs = Counter(zip(folders, names, strict=True))
    for index, (name, folder, group) in enumerate(zip(names, folders, groups, strict=True)):
        if pairs[folder, name] > 1 and group[0].footprint:
            names[index] = f"{name}_{j_name(*group[0].footprint.centre)}"
        elif uses[name] > 1:
            names[index] = f"{folder}_{name}"
    return names
