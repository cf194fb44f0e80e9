"""Record the active engine's files, and the clips and fingerprints that are set aside."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

Id = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("state", sa.Column("model_files", sa.JSON(none_as_null=True)))
    op.create_table(
        "set_aside",
        sa.Column("speaker_id", Id, sa.ForeignKey("speakers.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("id", Id, primary_key=True),
        sa.Column("clip_id", Id, sa.ForeignKey("clips.id", ondelete="CASCADE"), index=True),
        sa.Column("engine_version", Id),
        sa.Column("created_at", sa.DateTime, nullable=False),
    )
