"""How long work reports its progress, without knowing where that is shown."""

from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

Item = TypeVar("Item")


class Track(Protocol):
    def __call__(self, sequence: Sequence[Item], *, description: str) -> Iterable[Item]:
        """Go through the items, showing how far it has come."""
        ...
