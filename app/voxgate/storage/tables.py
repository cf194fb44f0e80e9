"""The schema. A column named `sealed` holds only what `Vault.seal` returns."""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    false,
)

SCHEMA_VERSION = "0003"
"""The newest migration's revision. A test checks that the migrations give exactly the tables below."""


class Moment(TypeDecorator[datetime]):
    """An aware time. It is stored as UTC with no zone, so no database's or session's zone can shift it."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


# Ordered by code point on both databases, so that pages agree.
Id = Text().with_variant(Text(collation="C"), "postgresql")
Serial = BigInteger().with_variant(Integer(), "sqlite")

metadata = MetaData()

# One row. Every change takes its lock, advances `revision` and draws a random `stamp`, so one query tells a worker
# whether anything moved. A database that is rolled back uses its revisions again, but never its stamps.
# `next_vault_id` announces a new encryption key, and `rotating` says that rows are sealed with it.
# `model_files` names the files of the active engine, so that a worker with other settings can still run it.
state = Table(
    "state",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("revision", BigInteger, nullable=False),
    Column("engine_version", Text),
    Column("vault_id", Text),
    Column("next_vault_id", Text),
    Column("rotating", Boolean, nullable=False),
    Column("model_files", JSON(none_as_null=True)),
    Column("stamp", BigInteger, nullable=False, server_default="0"),
)

# The spans of time in which the service ran, in order of `id`, whatever the clock did between them.
uptime = Table(
    "uptime",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("started_at", Moment, nullable=False),
    Column("ended_at", Moment, nullable=False),
)

# One row, rewritten to learn whether the database takes writes.
write_probe = Table(
    "write_probe",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("filler", LargeBinary),
)

keys = Table(
    "keys",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("zone", Text),
    Column("digest_prefix", Text, index=True),
    Column("digest", Text, nullable=False),
    Column("configured", Boolean, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("revoked_at", Moment),
)

# `version` and `stamp` are those of the last change. A retired row stays, so that its id is not used again.
subgroups = Table(
    "subgroups",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("version", BigInteger, nullable=False),
    Column("retired", Boolean, nullable=False),
    Column("low_hz", Double, nullable=False),
    Column("high_hz", Double, nullable=False),
    Column("speakers", Integer, nullable=False),
    Column("stamp", BigInteger, nullable=False, server_default="0"),
    Index("ix_subgroups_by_pitch", "retired", "low_hz", "high_hz", "id"),
)

# `voice_revision` is the revision at which the clips last changed. Only ready speakers have a subgroup.
# `active_at` is the time of their last match or enrolment among the events that have expired.
speakers = Table(
    "speakers",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Text),
    Column("search_text", Text, nullable=False),
    Column("subgroup_id", Integer, ForeignKey("subgroups.id"), index=True),
    Column("voice_revision", BigInteger, nullable=False),
    Column("enabled", Boolean, nullable=False),
    Column("valid_until", Moment),
    Column("active_at", Moment),
    Column("created_at", Moment, nullable=False),
    Column("zones", JSON, nullable=False),
    Column("metadata", JSON, nullable=False),
    Column("consent", JSON(none_as_null=True)),
    Index("ix_speakers_search", "id", "search_text"),
)

# How many enabled speakers have each zone, kept up to date so that no request has to count them.
zones = Table(
    "zones",
    metadata,
    Column("name", Id, primary_key=True),
    Column("speakers", Integer, nullable=False),
)

clips = Table(
    "clips",
    metadata,
    Column("id", Id, primary_key=True),
    Column("speaker_id", Id, ForeignKey("speakers.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("position", Integer, nullable=False),
    Column("digest", Text, nullable=False),
    Column("seconds", Double, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
)

# Derived rows are keyed by engine version, so a new engine's are built beside the active ones.
summaries = Table(
    "summaries",
    metadata,
    Column("clip_id", Id, ForeignKey("clips.id", ondelete="CASCADE"), primary_key=True),
    Column("engine_version", Id, primary_key=True),
    Column("speech_seconds", Double, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
)

voiceprints = Table(
    "voiceprints",
    metadata,
    Column("speaker_id", Id, ForeignKey("speakers.id", ondelete="CASCADE"), primary_key=True),
    Column("engine_version", Id, primary_key=True),
    Column("speech_seconds", Double, nullable=False),
    Column("pitch_hz", Double, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
)

# Of recordings that a door must not admit again. One with a `clip_id` is kept for as long as that clip.
fingerprints = Table(
    "fingerprints",
    metadata,
    Column("speaker_id", Id, ForeignKey("speakers.id", ondelete="CASCADE"), primary_key=True),
    Column("id", Id, primary_key=True),
    Column("clip_id", Id, ForeignKey("clips.id", ondelete="SET NULL")),
    Column("created_at", Moment, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
    Index("ix_fingerprints_by_clip", "clip_id", "created_at"),
)

# What could not be used and cannot be rebuilt: a clip that this engine version could not read, which stays stored,
# or, with no `clip_id`, a damaged fingerprint from a door, which is deleted.
set_aside = Table(
    "set_aside",
    metadata,
    Column("speaker_id", Id, ForeignKey("speakers.id", ondelete="CASCADE"), primary_key=True),
    Column("id", Id, primary_key=True),
    Column("clip_id", Id, ForeignKey("clips.id", ondelete="CASCADE"), index=True),
    Column("engine_version", Id),
    Column("created_at", Moment, nullable=False),
)

# Failed tries at a door key. `speaker_id` is the claimed id, which need not exist, or "" for identification.
lockouts = Table(
    "lockouts",
    metadata,
    Column("speaker_id", Id, primary_key=True),
    Column("key_id", Id, primary_key=True),
    Column("failures", Integer, nullable=False),
    Column("wait_seconds", Double, nullable=False),
    Column("locked_until", Moment, nullable=False),
    Column("expires_at", Moment, nullable=False, index=True),
)

# The event that answered each recent request with an Idempotency-Key. Rows last seconds and name nobody.
answered = Table(
    "answered",
    metadata,
    Column("digest", Id, primary_key=True),
    Column("event_id", BigInteger, nullable=False),
    Column("created_at", Moment, nullable=False),
)

# A person appears in `speaker_id` and nowhere else, so erasure has one column to rewrite.
events = Table(
    "events",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("created_at", Moment, nullable=False),
    Column("kind", Text, nullable=False),
    Column("key_id", Id),
    Column("speaker_id", Id),
    Column("zone", Text),
    Column("decision", Text),
    Column("reason", Text),
    Column("score", Double),
    Column("threshold", Double),
    Column("detail", JSON(none_as_null=True)),
    Index("ix_events_by_time", "created_at", "id"),
    Index("ix_events_by_speaker", "speaker_id", "created_at", "id"),
)

# `decision` and `zone` are filters, and `sealed` is the signing key.
webhooks = Table(
    "webhooks",
    metadata,
    Column("id", Id, primary_key=True),
    Column("url", Text, nullable=False),
    Column("decision", Text),
    Column("zone", Text),
    Column("created_at", Moment, nullable=False),
    Column("last_attempt_at", Moment),
    Column("last_error", Text),
    Column("abandoned", BigInteger, nullable=False),
    Column("sealed", LargeBinary, nullable=False),
    Column("paused", Boolean, nullable=False, server_default=false()),
)

# The events that a webhook has yet to receive.
outbox = Table(
    "outbox",
    metadata,
    Column("event_id", BigInteger, ForeignKey("events.id"), primary_key=True),
    Column("webhook_id", Id, ForeignKey("webhooks.id", ondelete="CASCADE"), primary_key=True),
    Column("attempts", Integer, nullable=False),
    Column("due_at", Moment, nullable=False),
    Index("ix_outbox_by_time", "webhook_id", "due_at"),
)

# A column of this name is all it takes for a table to be exported and erased with the person.
PERSONAL_TABLES = tuple(table for table in metadata.sorted_tables if "speaker_id" in table.c)
