"""Stored audio and what the engine derives from it. Every encrypted column is written and read here."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection, bindparam, delete, insert, select

from voxgate.gallery.consent import ConsentRequired, is_consent
from voxgate.storage.tables import clips, speakers, summaries, voiceprints
from voxgate.storage.vault import DamagedData, Vault
from voxgate_models.speakers.summary import ClipSummary
from voxgate_models.speakers.voiceprint import Voiceprint

# Less speech than this makes a model that cannot turn strangers away, so the speaker is not searched.
READY_SECONDS = 5.0

_CONSENT = select(speakers.c.consent).where(speakers.c.id == bindparam("id"))


@dataclass(frozen=True)
class StoredClip:
    id: str
    position: int
    digest: str
    seconds: float
    summary: ClipSummary


@dataclass(frozen=True)
class ReadableClip:
    id: str
    packed_audio: bytes | None
    """None if it is damaged."""
    summary: ClipSummary | None
    """None if it is damaged, or has not been made."""


def as_stored(summary: ClipSummary) -> ClipSummary:
    """The summary as it will be read back, so that training now and training later agree."""
    return ClipSummary.from_bytes(summary.to_bytes())


class VoiceStore:
    """Reads and writes clips, and the summaries and voiceprints of one engine version."""

    def __init__(self, vault: Vault, engine_version: str, *, require_consent: bool = False) -> None:
        self._vault, self.require_consent = vault, require_consent
        self.version = engine_version
        self.damaged: set[str] = set()
        """The speakers whose voiceprints this worker could not load, and has yet to mend."""
        self.voiceprint_of_speaker = (voiceprints.c.speaker_id == speakers.c.id) & (
            voiceprints.c.engine_version == engine_version
        )
        self.summary_of_clip = (summaries.c.clip_id == clips.c.id) & (summaries.c.engine_version == engine_version)
        sealed = select(speakers.c.id, voiceprints.c.sealed).join(voiceprints, self.voiceprint_of_speaker)
        self._members = sealed.where(speakers.c.subgroup_id == bindparam("id")).order_by(speakers.c.id)
        self._speaker = sealed.where(speakers.c.id == bindparam("id"))
        self._ready_speaker = self._speaker.where(speakers.c.subgroup_id.is_not(None))

    def members(self, connection: Connection, subgroup_id: int) -> dict[str, Voiceprint]:
        """A damaged voiceprint is left out and noted in `damaged`, so that it does not stop the search for others."""
        members = {}
        for speaker_id, sealed in connection.execute(self._members, {"id": subgroup_id}):
            try:
                members[speaker_id] = self._voiceprint(speaker_id, sealed)
            except DamagedData:
                self.damaged.add(speaker_id)
        return members

    def voiceprint(self, connection: Connection, speaker_id: str) -> Voiceprint | None:
        row = connection.execute(self._speaker, {"id": speaker_id}).first()
        return None if row is None else self._voiceprint(speaker_id, row.sealed)

    def ready_voiceprint(self, connection: Connection, speaker_id: str) -> Voiceprint | None:
        row = connection.execute(self._ready_speaker, {"id": speaker_id}).first()
        return None if row is None else self._voiceprint(speaker_id, row.sealed)

    def clips_of(self, connection: Connection, speaker_id: str) -> list[StoredClip]:
        """The clips that have a summary by this engine, oldest first."""
        rows = connection.execute(
            select(clips.c.id, clips.c.position, clips.c.digest, clips.c.seconds, summaries.c.sealed)
            .join(summaries, self.summary_of_clip)
            .where(clips.c.speaker_id == speaker_id)
            .order_by(clips.c.position)
        )
        return [
            StoredClip(row.id, row.position, row.digest, row.seconds, self._summary(row.id, row.sealed)) for row in rows
        ]

    def packed_audio(self, connection: Connection, speaker_id: str) -> dict[str, bytes]:
        """Each clip's FLAC by its id, oldest first."""
        rows = connection.execute(
            select(clips.c.id, clips.c.sealed).where(clips.c.speaker_id == speaker_id).order_by(clips.c.position)
        )
        return {clip_id: self._vault.open(sealed, clips, clip_id) for clip_id, sealed in rows}

    def readable_clips(self, connection: Connection, speaker_id: str) -> list[ReadableClip]:
        """All of the speaker's clips, oldest first, passing over whatever is damaged."""
        rows = connection.execute(
            select(clips.c.id, clips.c.sealed, summaries.c.sealed)
            .outerjoin(summaries, self.summary_of_clip)
            .where(clips.c.speaker_id == speaker_id)
            .order_by(clips.c.position)
        )
        found = []
        for clip_id, sealed_audio, sealed_summary in rows:
            audio = summary = None
            with suppress(DamagedData):
                audio = self._vault.open(sealed_audio, clips, clip_id)
            with suppress(DamagedData):
                summary = None if sealed_summary is None else self._summary(clip_id, sealed_summary)
            found.append(ReadableClip(clip_id, audio, summary))
        return found

    def add_clip(self, connection: Connection, speaker_id: str, clip: StoredClip, packed_audio: bytes) -> None:
        if self.require_consent and not is_consent(connection.scalar(_CONSENT, {"id": speaker_id})):
            raise ConsentRequired(
                f"{speaker_id!r} has no consent on record, so nothing was enrolled. Set their `consent` first."
            )
        row = {"id": clip.id, "position": clip.position, "digest": clip.digest, "seconds": clip.seconds}
        sealed = self._vault.seal(packed_audio, clips, clip.id)
        connection.execute(
            insert(clips), row | {"speaker_id": speaker_id, "created_at": datetime.now(UTC), "sealed": sealed}
        )
        self.add_summary(connection, clip.id, clip.summary)

    def add_summary(self, connection: Connection, clip_id: str, summary: ClipSummary) -> None:
        sealed = self._vault.seal(summary.to_bytes(), summaries, clip_id, self.version)
        row = {"clip_id": clip_id, "engine_version": self.version, "speech_seconds": float(summary.speech_seconds)}
        connection.execute(insert(summaries), row | {"sealed": sealed})

    def add_voiceprint(self, connection: Connection, speaker_id: str, voiceprint: Voiceprint) -> None:
        row = {
            "speaker_id": speaker_id,
            "engine_version": self.version,
            "speech_seconds": float(voiceprint.speech_seconds),
            "pitch_hz": float(voiceprint.pitch_hz),
            "sealed": self._vault.seal(voiceprint.to_bytes(), voiceprints, speaker_id, self.version),
        }
        connection.execute(insert(voiceprints), row)

    def drop_summaries(self, connection: Connection, clip_ids: Sequence[str]) -> None:
        connection.execute(
            delete(summaries).where(summaries.c.clip_id.in_(clip_ids), summaries.c.engine_version == self.version)
        )

    def _voiceprint(self, speaker_id: str, sealed: bytes) -> Voiceprint:
        return Voiceprint.from_bytes(self._vault.open(sealed, voiceprints, speaker_id, self.version))

    def _summary(self, clip_id: str, sealed: bytes) -> ClipSummary:
        return ClipSummary.from_bytes(self._vault.open(sealed, summaries, clip_id, self.version))
