"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Id = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def required(name: str, *kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, *kind, nullable=False, **options)


def upgrade() -> None:
    create_bookkeeping()
    create_speakers()
    create_models()
    create_access()
    create_webhooks()
    create_doors()


def create_bookkeeping() -> None:
    state = op.create_table(
        "state",
        required("id", sa.Integer, primary_key=True, autoincrement=False),
        required("revision", sa.BigInteger),
        sa.Column("engine_version", sa.Text),
        sa.Column("vault_id", sa.Text),
        sa.Column("next_vault_id", sa.Text),
        required("rotating", sa.Boolean),
    )
    op.bulk_insert(state, [{"id": 1, "revision": 0, "rotating": False}])
    write_probe = op.create_table(
        "write_probe",
        required("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("filler", sa.LargeBinary),
    )
    op.bulk_insert(write_probe, [{"id": 1}])


def create_speakers() -> None:
    op.create_table(
        "subgroups",
        required("id", sa.Integer, primary_key=True, autoincrement=False),
        required("version", sa.BigInteger, index=True),
        required("retired", sa.Boolean),
        required("low_hz", sa.Double),
        required("high_hz", sa.Double),
        required("speakers", sa.Integer),
        sa.Index("ix_subgroups_by_pitch", "retired", "low_hz", "high_hz", "id"),
    )
    op.create_table(
        "speakers",
        required("id", Id, primary_key=True),
        sa.Column("name", sa.Text),
        required("search_text", sa.Text),
        sa.Column("subgroup_id", sa.Integer, sa.ForeignKey("subgroups.id"), index=True),
        required("voice_revision", sa.BigInteger),
        required("enabled", sa.Boolean),
        sa.Column("valid_until", sa.DateTime),
        sa.Column("active_at", sa.DateTime),
        required("created_at", sa.DateTime),
        required("zones", sa.JSON),
        required("metadata", sa.JSON),
        sa.Column("consent", sa.JSON),
        sa.Index("ix_speakers_search", "id", "search_text"),
    )
    op.create_table("zones", required("name", Id, primary_key=True), required("speakers", sa.Integer))
    op.create_table(
        "clips",
        required("id", Id, primary_key=True),
        required("speaker_id", Id, sa.ForeignKey("speakers.id", ondelete="CASCADE"), index=True),
        required("position", sa.Integer),
        required("digest", sa.Text),
        required("seconds", sa.Double),
        required("created_at", sa.DateTime),
        required("sealed", sa.LargeBinary),
    )


def create_models() -> None:
    op.create_table(
        "summaries",
        required("clip_id", Id, sa.ForeignKey("clips.id", ondelete="CASCADE"), primary_key=True),
        required("engine_version", Id, primary_key=True),
        required("speech_seconds", sa.Double),
        required("sealed", sa.LargeBinary),
    )
    op.create_table(
        "voiceprints",
        required("speaker_id", Id, sa.ForeignKey("speakers.id", ondelete="CASCADE"), primary_key=True),
        required("engine_version", Id, primary_key=True),
        required("speech_seconds", sa.Double),
        required("pitch_hz", sa.Double),
        required("sealed", sa.LargeBinary),
    )


def create_doors() -> None:
    op.create_table(
        "fingerprints",
        required("speaker_id", Id, sa.ForeignKey("speakers.id", ondelete="CASCADE"), primary_key=True),
        required("id", Id, primary_key=True),
        sa.Column("clip_id", Id, sa.ForeignKey("clips.id", ondelete="SET NULL")),
        required("created_at", sa.DateTime),
        required("sealed", sa.LargeBinary),
        sa.Index("ix_fingerprints_by_clip", "clip_id", "created_at"),
    )
    op.create_table(
        "lockouts",
        required("speaker_id", Id, primary_key=True),
        required("key_id", Id, primary_key=True),
        required("failures", sa.Integer),
        required("wait_seconds", sa.Double),
        required("locked_until", sa.DateTime),
        required("expires_at", sa.DateTime, index=True),
    )
    op.create_table(
        "answered",
        required("digest", Id, primary_key=True),
        required("event_id", sa.BigInteger),
        required("created_at", sa.DateTime),
    )


def create_access() -> None:
    op.create_table(
        "keys",
        required("id", Id, primary_key=True),
        required("name", sa.Text),
        required("role", sa.Text),
        sa.Column("zone", sa.Text),
        sa.Column("digest_prefix", sa.Text, index=True),
        required("digest", sa.Text),
        required("configured", sa.Boolean),
        required("created_at", sa.DateTime),
        sa.Column("revoked_at", sa.DateTime),
    )
    op.create_table(
        "events",
        required("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        required("created_at", sa.DateTime),
        required("kind", sa.Text),
        sa.Column("key_id", Id),
        sa.Column("speaker_id", Id),
        sa.Column("zone", sa.Text),
        sa.Column("decision", sa.Text),
        sa.Column("reason", sa.Text),
        sa.Column("score", sa.Double),
        sa.Column("threshold", sa.Double),
        sa.Column("detail", sa.JSON),
        sa.Index("ix_events_by_time", "created_at", "id"),
        sa.Index("ix_events_by_speaker", "speaker_id", "created_at", "id"),
    )


def create_webhooks() -> None:
    op.create_table(
        "webhooks",
        required("id", Id, primary_key=True),
        required("url", sa.Text),
        sa.Column("decision", sa.Text),
        sa.Column("zone", sa.Text),
        required("created_at", sa.DateTime),
        sa.Column("last_attempt_at", sa.DateTime),
        sa.Column("last_error", sa.Text),
        required("abandoned", sa.BigInteger),
        required("sealed", sa.LargeBinary),
    )
    op.create_table(
        "outbox",
        required("event_id", sa.BigInteger, sa.ForeignKey("events.id"), primary_key=True),
        required("webhook_id", Id, sa.ForeignKey("webhooks.id", ondelete="CASCADE"), primary_key=True),
        required("attempts", sa.Integer),
        required("due_at", sa.DateTime),
        sa.Index("ix_outbox_by_time", "webhook_id", "due_at"),
    )
