"""Look for every kind of fault, changing nothing. The service may be running."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from sqlalchemy import Connection, select

from voxgate.admin.integrity import structure
from voxgate.admin.integrity.models import voice_faults
from voxgate.engine import build_engine, find_engine
from voxgate.errors import SetupError
from voxgate.gallery.cache import GalleryCache
from voxgate.gallery.lookalikes import lookalike_pairs
from voxgate.gallery.voices import VoiceStore
from voxgate.settings import Settings
from voxgate.storage.database import Database
from voxgate.storage.keyring import open_vault
from voxgate.storage.rows import SEALED_TABLES, pages, primary_key_of
from voxgate.storage.state import read_state, recorded_model_files
from voxgate.storage.tables import clips, speakers
from voxgate.storage.vault import DamagedData, Vault
from voxgate_models.engine import Engine


def find_faults(
    database: Database, settings: Settings, track: Callable[[Sequence[str]], Iterable[str]] = iter
) -> Iterator[str]:
    """Yield one line for each fault. `track` is given the speakers' ids, to show progress through them."""
    engine = _engine_of_stored_models(database, settings)
    with database.snapshot() as connection:
        state = read_state(connection)
        vault = open_vault(settings, state)
        voices = VoiceStore(vault, engine.version)
        yield from structure.dangling_rows(connection)
        yield from structure.lost_clips(connection)
        yield from structure.membership_faults(connection, voices)
        yield from structure.tiling_faults(connection)
        yield from structure.zone_faults(connection)
        if settings.require_consent:
            yield from structure.missing_consent(connection)
        speaker_ids = connection.scalars(select(speakers.c.id).order_by(speakers.c.id)).all()
    with database.read() as connection:
        yield from _unreadable_rows(connection, vault)
    for speaker_id in track(speaker_ids):
        try:
            yield from (
                f"Speaker {speaker_id!r}: {fault}" for fault in voice_faults(database, voices, engine, speaker_id)
            )
        except (DamagedData, ValueError) as error:
            yield f"Speaker {speaker_id!r}: cannot be rebuilt. {error}"


def find_lookalikes(database: Database, settings: Settings) -> list[tuple[str, str]]:
    """Pairs of ids that have one voice. These are no faults, since an admin may have allowed them."""
    engine = _engine_of_stored_models(database, settings)
    with database.read() as connection:
        voices = VoiceStore(open_vault(settings, read_state(connection)), engine.version)
    return lookalike_pairs(engine, GalleryCache(database, voices, read_state).latest().gallery)


def _engine_of_stored_models(database: Database, settings: Settings) -> Engine:
    with database.read() as connection:
        version, recorded = read_state(connection).engine_version, recorded_model_files(connection)
    if version and (found := find_engine(settings, version, recorded)):
        return found[0]
    engine = build_engine(settings)
    if version not in (None, engine.version):
        raise SetupError(
            f"The stored models are of engine {version}, and this is {engine.version}. "
            "Use the service's model settings, or let it finish its rebuild."
        )
    return engine


def _unreadable_rows(connection: Connection, vault: Vault) -> Iterator[str]:
    for table in SEALED_TABLES:
        if table is clips:
            continue  # clips are most of the data, and `voice_faults` decrypts each of them anyway
        for page in pages(connection, table):
            for row in page:
                if not vault.is_sound(row["sealed"], table, *primary_key_of(table, row)):
                    yield f"Table {table.name}: row {primary_key_of(table, row)!r} fails its integrity check."
