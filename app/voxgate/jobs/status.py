"""What an operator should know of the service: its encoder, a rebuild's progress, and what needs attention."""

from collections.abc import Iterator
from importlib.metadata import version
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import Connection, false, func, select

from voxgate.gallery.set_aside import list_set_aside
from voxgate.jobs.engines import Engines
from voxgate.jobs.rebuild import Progress, progress_of
from voxgate.monitoring.metrics import StoredTotals
from voxgate.storage.state import read_state
from voxgate.storage.tables import speakers, subgroups, webhooks

# The most damaged rows that a warning names. `voxgate check` names them all.
NAMED_ROWS = 20


class StatusWarning(BaseModel):
    code: Literal["encoder_fallback", "damaged_data", "webhooks_paused"]
    detail: str


class Status(BaseModel):
    version: str
    encoder: str = Field(description="The one that answers now: `built-in`, `campplus` or the model file's name.")
    speakers: int
    rebuilding: Progress | None = Field(description="Null unless models are being built for another engine.")
    warnings: list[StatusWarning]


def read_status(engines: Engines, fallback_warning: str | None) -> Status:
    own = engines.own
    with own.repository.database.snapshot() as connection:
        active = read_state(connection).engine_version
        is_own = active == own.engine.version
        is_rebuilding = not is_own and engines.may_replace(active)
        return Status(
            version=version("voxgate"),
            encoder=(own if is_own else engines.answering).encoder,
            speakers=connection.execute(select(func.count()).select_from(speakers)).scalar_one(),
            rebuilding=progress_of(connection, own.repository.voices) if is_rebuilding else None,
            warnings=list(_warnings(connection, fallback_warning)),
        )


def stored_totals(connection: Connection) -> StoredTotals:
    live = select(func.sum(subgroups.c.speakers), func.count()).where(subgroups.c.retired == false())
    ready, leaves = connection.execute(live).one()
    return StoredTotals(int(ready or 0), leaves, len(list_set_aside(connection)))


def _warnings(connection: Connection, fallback_warning: str | None) -> Iterator[StatusWarning]:
    if fallback_warning:
        yield StatusWarning(code="encoder_fallback", detail=fallback_warning)
    if paused := connection.scalars(select(webhooks.c.id).where(webhooks.c.paused).order_by(webhooks.c.id)).all():
        yield StatusWarning(
            code="webhooks_paused",
            detail=f"These webhooks are paused, as all are after a restore: {', '.join(paused)}. "
            'Resume each with PATCH /v1/webhooks/ID and {"paused": false}, or delete it.',
        )
    if damaged := list_set_aside(connection):
        more = f"; and {len(damaged) - NAMED_ROWS} more" if len(damaged) > NAMED_ROWS else ""
        yield StatusWarning(
            code="damaged_data",
            detail=f"These are damaged or unusable, and are set aside: {'; '.join(map(str, damaged[:NAMED_ROWS]))}"
            f"{more}. Delete each such enrollment and enrol more speech. A recording whose fingerprint is lost can "
            "be replayed once. Check the disk, and run `voxgate check`.",
        )
