"""Stamp each change, record the service's uptime, let webhooks be paused, and store a refusal of consent as false."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

# As the service's rule had them when this was written.
REFUSALS = {"no", "n", "false", "f", "0", "off", "nein", "non", "falsch", "faux", "falso"}
REFUSALS |= {"refused", "declined", "denied", "withdrawn", "revoked"}


def upgrade() -> None:
    add_stamps()
    add_uptime()
    op.add_column("webhooks", sa.Column("paused", sa.Boolean, nullable=False, server_default=sa.false()))
    store_refusals_as_false()


def add_stamps() -> None:
    for name in ("state", "subgroups"):
        op.add_column(name, sa.Column("stamp", sa.BigInteger, nullable=False, server_default="0"))
        op.execute(sa.table(name, sa.column("stamp", sa.BigInteger)).update().values(stamp=secrets.randbits(63)))
    op.drop_index("ix_subgroups_version", "subgroups")


def add_uptime() -> None:
    op.create_table(
        "uptime",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("started_at", sa.DateTime, nullable=False),
        sa.Column("ended_at", sa.DateTime, nullable=False),
    )
    # The last event is the last moment at which the service is known to have run.
    op.execute(
        "INSERT INTO uptime (started_at, ended_at) SELECT created_at, created_at FROM events ORDER BY id DESC LIMIT 1"
    )


def store_refusals_as_false() -> None:
    speakers, connection = sa.table("speakers", sa.column("id"), sa.column("consent", sa.JSON)), op.get_bind()
    for speaker_id, consent in connection.execute(sa.select(speakers)).all():
        if isinstance(consent, str) and consent.strip().rstrip(".!").casefold() in REFUSALS:
            connection.execute(speakers.update().where(speakers.c.id == speaker_id).values(consent=False))
