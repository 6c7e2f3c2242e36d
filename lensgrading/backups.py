"""Everything that users have stored, in one zip archive that any database can take."""

import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any
from uuid import UUID
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import msgspec
from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import DateTimeField, UUIDField

from lensgrading.bulk import batches, insert_rows
from lensgrading.errors import InputError
from lensgrading.files import replacing
from lensgrading.home import create_home

FORMAT = "backup-1"
FOLDERS = ("demo", "finders", "models", "stamps", "tiles", "uploads")
# Permissions and content types are made anew by every migration, and leases would have lapsed.
LEFT_OUT = {"auth", "contenttypes", "grading.lease"}
BATCH = 5_000


class Manifest(msgspec.Struct):
    format: str
    home: str
    migrations: list[tuple[str, str]]
    tables: dict[str, list[str]]


def back_up(path: Path) -> str:
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(
            f"{path}: {'a folder, not a file' if path.is_dir() else 'its folder does not exist'}"
        )
    models = [
        model
        for model in apps.get_models()
        if not {model._meta.app_label, model._meta.label_lower} & LEFT_OUT
    ]
    tables = {
        model._meta.label_lower: [field.name for field in model._meta.concrete_fields] for model in models
    }
    manifest = Manifest(
        FORMAT, str(settings.HOME), MigrationExecutor(connection).loader.graph.leaf_nodes(), tables
    )
    rows = 0
    with replacing(path) as unfinished:
        unfinished.touch(0o600)  # it holds password hashes and the secret key
        with ZipFile(unfinished, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("manifest.json", msgspec.json.encode(manifest))
            with _snapshot():
                for model, (label, fields) in zip(models, tables.items(), strict=True):
                    with archive.open(f"tables/{label}.jsonl", "w", force_zip64=True) as file:
                        for some in batches(
                            model._base_manager.order_by("pk").values_list(*fields).iterator(BATCH), BATCH
                        ):
                            file.write(msgspec.json.encode(some) + b"\n")
                            rows += len(some)
            # A file is written before its row, so these are all that the snapshot names.
            files = sum(_add(archive, file) for file in _stored_files())
    return f"Wrote {rows:,} rows and {files:,} files to {path}. Tiles in import folders are not in it."


def restore(path: Path) -> str:
    try:
        with ZipFile(path) as archive:
            manifest = msgspec.json.decode(archive.read("manifest.json"), type=Manifest)
            create_home(settings.HOME)
            executor = MigrationExecutor(connection)
            if manifest.format != FORMAT or not set(manifest.migrations) <= set(executor.loader.graph.nodes):
                raise InputError(f"{path}: a later release made this backup; upgrade first")
            _refuse_if_in_use()
            # The rows go into the tables as they then were, and are migrated like any others.
            _migrate_to(manifest.migrations)
            files = [name for name in archive.namelist() if name.startswith("home/")]
            for name in files:
                _extract(archive, name)
            rows = _load(archive, manifest)
    except (BadZipFile, EOFError, KeyError, zlib.error, msgspec.DecodeError) as error:
        raise InputError(f"{path}: not a whole backup ({error})") from error
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    for private in (*settings.HOME.glob("lensgrading.sqlite3*"), *settings.HOME.glob("secret-key")):
        private.chmod(0o600)
    return f"Restored {rows:,} rows and {len(files):,} files."


@contextmanager
def _snapshot() -> Iterator[None]:
    """One moment of the database, which keeps no grader waiting."""
    connection.ensure_connection()
    mode = getattr(connection, "transaction_mode", None)
    connection.transaction_mode = "DEFERRED"  # type: ignore[attr-defined]
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            if connection.vendor == "postgresql":
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
    finally:
        connection.transaction_mode = mode  # type: ignore[attr-defined]


def _stored_files() -> Iterator[Path]:
    yield settings.HOME / "secret-key"
    for folder, _, names in (
        each
        for name in FOLDERS
        for each in os.walk(settings.HOME / name, onerror=_unless_missing, followlinks=True)
    ):
        yield from (Path(folder, name) for name in names if not name.endswith(".view"))


def _unless_missing(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error


def _add(archive: ZipFile, file: Path) -> bool:
    try:
        archive.write(
            file, f"home/{file.relative_to(settings.HOME)}", compress_type=0
        )  # pixels hardly shrink
    except FileNotFoundError:  # one that was being written
        return False
    return True


def _refuse_if_in_use() -> None:
    existing = connection.introspection.table_names()
    for label in ("campaigns.campaign", "accounts.user"):
        model = apps.get_model(label)
        if model._meta.db_table in existing and model._base_manager.exists():
            raise InputError(
                "This database is in use. Restore into a new LENSGRADING_HOME or an empty DATABASE_URL."
            )


def _migrate_to(targets: list[tuple[str, str]]) -> None:
    for backwards in (True, False):
        executor = MigrationExecutor(connection)
        later = [(app, None) for app in executor.loader.migrated_apps - dict(targets).keys()]
        plan = [step for step in executor.migration_plan([*targets, *later]) if step[1] == backwards]
        executor.migrate(targets, plan)


def _extract(archive: ZipFile, name: str) -> None:
    target = Path(os.path.normpath(settings.HOME / name.removeprefix("home/")))
    if not target.is_relative_to(os.path.normpath(settings.HOME)):
        raise BadZipFile(f"{name} leads outside the home")
    target.parent.mkdir(parents=True, exist_ok=True)
    with archive.open(name) as source, target.open("wb") as file:
        shutil.copyfileobj(source, file)


@transaction.atomic
def _load(archive: ZipFile, manifest: Manifest) -> int:
    then = MigrationExecutor(connection).loader.project_state(manifest.migrations).apps
    # Tiles that were uploaded are recorded by their paths in the old home.
    moves = [
        [msgspec.json.encode(f"{home}/{folder}/")[:-1] for home in (manifest.home, settings.HOME)]
        for folder in ("demo", "imports", "uploads")
    ]
    rows = 0
    for label, names in manifest.tables.items():
        model = then.get_model(label)
        model._base_manager.all()._raw_delete(connection.alias)
        types: Any = tuple(_type_of(model._meta.get_field(name)) for name in names)
        decoder = msgspec.json.Decoder(list[tuple[types]])
        with archive.open(f"tables/{label}.jsonl") as file:
            for line in file:
                for old, new in moves if label in ("campaigns.tile", "jobs.job") else ():
                    line = line.replace(old, new)
                insert_rows(model, names, some := decoder.decode(line))
                rows += len(some)
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(
            no_style(), [then.get_model(label) for label in manifest.tables]
        ):
            cursor.execute(statement)
    return rows


def _type_of(field: Any) -> Any:
    return (
        datetime | None if isinstance(field, DateTimeField) else UUID if isinstance(field, UUIDField) else Any
    )
