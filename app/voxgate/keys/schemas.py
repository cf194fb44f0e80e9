"""Keys as the API shows them."""

from datetime import datetime
from enum import StrEnum
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from voxgate.text import EVERYONE, Name, Zone


class Role(StrEnum):
    ADMIN = "admin"
    ENROLLER = "enroller"
    DOOR = "door"
    MONITOR = "monitor"


class KeyRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name = Field(min_length=1)
    role: Role
    zone: Zone | None = Field(None, description="A door's one zone, or `*` for everyone enrolled.")

    @model_validator(mode="after")
    def _only_doors_have_zones(self) -> Self:
        if self.role is Role.DOOR:
            if self.zone is None:
                raise ValueError("a door key needs a zone, or '*' to admit everyone enrolled")
        elif self.zone in (None, EVERYONE):
            self.zone = None
        else:
            raise ValueError("only a door key can be limited to a zone; leave the zone out")
        return self


class Key(BaseModel):
    id: str
    name: str
    role: Role
    zone: str | None
    created_at: datetime

    @property
    def is_door(self) -> bool:
        return self.role is Role.DOOR


class NewKey(Key):
    key: str = Field(repr=False, description="The secret, shown this once.")


class KeyList(BaseModel):
    items: list[Key]
