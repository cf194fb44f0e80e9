"""Enrol one speaker's files: as few requests as the service's limits allow, leaving out only what it refuses."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import TypeVar

from voxgate.cli.importing.plan import Person, Skip
from voxgate.cli.registration import after_audio, before_audio, find_speaker
from voxgate_client import (
    ApiError,
    BadArgument,
    Client,
    Clip,
    Conflict,
    Forbidden,
    InvalidRequest,
    Speaker,
    TooLarge,
    Unavailable,
)
from voxgate_client.audio import read_clip

# Well inside the default limits. A request that a stricter service refuses is halved.
BATCH_CLIPS = 20
BATCH_BYTES = 16 * 2**20
# Long enough for a restart, or for a large gallery's models to be rebuilt.
PATIENCE_SECONDS = 30 * 60

T = TypeVar("T")
Batch = list[tuple[Path, Clip]]


class Stopped(Exception):
    """The import was interrupted, or failed elsewhere."""


@dataclass
class Imported:
    speaker_id: str
    speaker: Speaker | None = None
    """None if no file was accepted."""
    added: int = 0
    already_enrolled: int = 0
    skipped: list[Skip] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Sender:
    client: Client
    stop: Event
    on_files_done: Callable[[int], None]
    on_wait: Callable[[str], None]

    def enroll(self, person: Person) -> Imported:
        result = Imported(person.speaker_id)
        self.patiently(lambda: before_audio(self.client, person.speaker_id, person.details))
        for batch in self._batches(person.files, result):
            self._send(batch, result)
        if speaker := result.speaker:
            result.speaker = self.patiently(lambda: after_audio(self.client, speaker, person.details))
        return result

    def record_refusal(self, speaker_id: str) -> None:
        speaker = self.patiently(lambda: find_speaker(self.client, speaker_id))
        if speaker is not None and speaker.consent is not False:
            self.patiently(lambda: self.client.update_speaker(speaker_id, consent=False))

    def patiently(self, request: Callable[[], T]) -> T:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self.stop.is_set():
            try:
                return request()
            except Unavailable as error:
                if time.monotonic() > deadline:
                    raise
                self.on_wait(error.detail)
                self.stop.wait(min(error.retry_after or 1, PATIENCE_SECONDS))
        raise Stopped

    def _batches(self, files: list[Path], result: Imported) -> Iterator[Batch]:
        batch: Batch = []
        for file in files:
            try:
                clip = Clip(read_clip(file).data)
            except BadArgument as error:
                self._skip([file], str(error), result)
                continue
            held_bytes = sum(len(other.data) for _, other in batch)
            if len(batch) == BATCH_CLIPS or (batch and held_bytes + len(clip.data) > BATCH_BYTES):
                yield batch
                batch = []
            batch.append((file, clip))
        yield batch

    def _send(self, batch: Batch, result: Imported) -> None:
        if not batch:
            return
        try:
            enrolled = self.patiently(lambda: self.client.enroll(result.speaker_id, *(clip for _, clip in batch)))
        except (Conflict, Forbidden, InvalidRequest, TooLarge) as error:
            for part in self._salvage(batch, error, result):
                self._send(part, result)
            return
        repeats = sum(warning.code == "duplicate" for warning in enrolled.warnings)
        result.speaker = enrolled
        result.added += len(batch) - repeats
        result.already_enrolled += repeats
        result.warnings += [
            warning.detail.replace(f"Clip {warning.clip}", str(batch[warning.clip - 1][0]), 1)
            if warning.clip
            else f"{result.speaker_id}: {warning.detail}"
            for warning in enrolled.warnings
            if warning.code != "duplicate"
        ]
        self.on_files_done(len(batch))

    def _salvage(self, batch: Batch, error: ApiError, result: Imported) -> list[Batch]:
        """Skip the files that are at fault, and return what is worth sending again."""
        files = [file for file, _ in batch]
        if len(batch) == 1 or isinstance(error, Forbidden):
            self._skip(files, _reason(error), result)
            return []
        if error.code == "different_voice" and len(batch) == 2 and not self._has_voice(result):
            self._skip(files, "These two files are different voices. Remove the one that is not theirs.", result)
            return []
        if error.code == "already_enrolled" and error.clip is None:  # in halves, they might each slip through
            self._skip(files, _reason(error), result)
            return []
        if error.clip is None or isinstance(error, TooLarge):
            return [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
        index = error.clip - 1
        self._skip([files[index]], _reason(error), result)
        return [batch[:index] + batch[index + 1 :]]

    def _has_voice(self, result: Imported) -> bool:
        """With no earlier clip to go by, nothing tells which of two voices is the right one."""
        speaker = result.speaker or self.patiently(lambda: find_speaker(self.client, result.speaker_id))
        return bool(speaker and speaker.enrollments)

    def _skip(self, files: list[Path], reason: str, result: Imported) -> None:
        result.skipped += [Skip(result.speaker_id, file, reason) for file in files]
        self.on_files_done(len(files))


def _reason(error: ApiError) -> str:
    """The service's message, reworded for one skipped file, because the importer goes on to enrol the others."""
    if error.code == "different_voice":
        return "It is not the voice of this speaker's other files. If it is theirs, use `voxgate enroll --force`."
    reason = error.detail.replace(f"Clip {error.clip}", "It", 1).replace(
        "send it with ?force=true", "use `voxgate enroll --force`"
    )
    return reason.replace(", so nothing was enrolled", "").removesuffix(" Nothing was enrolled.")
