"""The engines that a worker runs: its own, and during a rebuild the one whose models are still active."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, Self, TypeVar

from voxgate.engine import build_engine, encoder_name, find_engine, is_neural
from voxgate.errors import Unavailable
from voxgate.gallery.cache import GalleryCache
from voxgate.repository import OtherEngineActive, Repository
from voxgate.settings import Settings
from voxgate.storage.state import read_state, recorded_model_files
from voxgate_models.engine import Engine

log = logging.getLogger(__name__)

Result = TypeVar("Result")


class Models(NamedTuple):
    """One engine, with its stored voiceprints and this worker's copy of them."""

    encoder: str
    engine: Engine
    repository: Repository
    gallery: GalleryCache

    @classmethod
    def of(cls, engine: Engine, settings: Settings, repository: Repository) -> Self:
        own = repository.for_engine(engine.version)
        return cls(encoder_name(settings), engine, own, GalleryCache(own.database, own.voices, own.current_state))


class Engines:
    def __init__(self, settings: Settings, *, is_fallback: bool) -> None:
        """`is_fallback` says that the built-in encoder was not asked for, but CAM++ could not be had."""
        self.settings, self._is_fallback = settings, is_fallback
        engine = build_engine(settings)
        self.own = Models.of(engine, settings, Repository.open(settings, engine.version))
        self._previous: Models | None = None
        with suppress(Unavailable):
            self._previous = self._load_previous()

    @property
    def answering(self) -> Models:
        return self._previous or self.own

    def run(self, work: Callable[[Models], Result]) -> Result:
        """Do the work with the active engine. If the switch comes in the middle of it, do it again with the new one."""
        models = self.answering
        try:
            return work(models)
        except OtherEngineActive as other:
            if models is self.own or other.active_version != self.own.engine.version:
                raise
        self.release_previous()
        return work(self.own)

    def release_previous(self) -> None:
        self._previous = None

    def may_replace(self, active_version: str | None) -> bool:
        """A fallback never replaces neural models, which a replica may have made since this one started."""
        return not (self._is_fallback and is_neural(active_version))

    def _load_previous(self) -> Models | None:
        with self.own.repository.database.snapshot() as connection:
            version, recorded = read_state(connection).engine_version, recorded_model_files(connection)
        if version is None or version == self.own.engine.version:
            return None
        if (found := find_engine(self.settings, version, recorded)) is None:
            log.warning("The engine of the stored models cannot run here, so recognition waits for the rebuild")
            return None
        log.info("Answering with the %s encoder until the rebuild ends", encoder_name(found[1]))
        return Models.of(*found, self.own.repository)
