"""Webhooks as the API takes and shows them, and the message that they receive."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, HttpUrl, StrictBool, field_validator

from voxgate.text import EVERYONE, Zone
from voxgate_models.scoring.verdict import Decision


class WebhookRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    url: HttpUrl
    decision: Decision | None = Field(None, description="Send only this decision.")
    zone: Zone | None = Field(None, description="Send only the decisions for this zone.")

    @field_validator("url")
    @classmethod
    def _holds_no_password(cls, url: HttpUrl) -> HttpUrl:
        if url.username or url.password:
            raise ValueError("leave out the user and password, which would be stored unencrypted; check the signature")
        return url

    @field_validator("zone")
    @classmethod
    def _everyone_is_no_filter(cls, zone: str | None) -> str | None:
        return None if zone == EVERYONE else zone


class WebhookChange(BaseModel):
    model_config = ConfigDict(extra="forbid")

    paused: StrictBool


class Webhook(BaseModel):
    id: str
    url: str
    decision: Decision | None
    zone: str | None
    created_at: datetime
    paused: bool = Field(False, description="Its messages wait, and none is sent. A restore pauses every webhook.")
    pending: int = Field(0, description="Messages that are not delivered yet.")
    abandoned: int = Field(0, description="Messages whose last attempt failed.")
    last_attempt_at: datetime | None = None
    last_error: str | None = Field(None, description="Why the latest attempt failed; null if it succeeded.")


class NewWebhook(Webhook):
    secret: str = Field(repr=False, description="Signs each message. It is shown this once.")


class WebhookList(BaseModel):
    items: list[Webhook]


class DecisionData(BaseModel):
    event_id: str = Field(coerce_numbers_to_str=True)
    kind: Literal["identify", "verify"]
    decision: Decision
    reason: str | None
    speaker_id: str | None
    name: str | None
    metadata: dict[str, Any] | None
    zone: str | None
    key_id: str | None
    key_name: str | None


class Message(BaseModel):
    type: str
    timestamp: datetime
    """Of the decision, however late the message is."""
    data: DecisionData
