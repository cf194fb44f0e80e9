"""Data classes of arrays and numbers, to bytes and back. The bytes are safetensors: plain arrays, never code."""

from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, Self, get_args, get_origin, get_type_hints

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

HALF_PRECISION_FROM = 512  # float arrays this large are stored in 16 bits; smaller ones are counts and constants

Tree = dict[str, Any]


class Packed:
    """Gives a data class a stored form. Fields are arrays, numbers, or data classes and tuples of these."""

    def to_bytes(self) -> bytes:
        return save(dict(_flattened(self, "")))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        try:
            tree: Tree = {}
            for path, array in load(data).items():
                *parents, name = path.split(".")[1:]
                branch = tree
                for parent in parents:
                    branch = branch.setdefault(parent, {})
                branch[name] = array
            kind: Any = cls
            built: Self = _builder(kind)(tree)
        except (SafetensorError, AttributeError, KeyError, TypeError, ValueError) as error:
            raise ValueError(f"These bytes do not hold a {cls.__name__} of this version of voxgate.") from error
        return built


def _flattened(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, tuple):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for name, part in value.items():
            yield from _flattened(part, f"{path}.{name}")
    else:
        array = np.asarray(value, order="C")
        is_large = array.dtype == np.float32 and array.size >= HALF_PRECISION_FROM
        yield path, array.astype(np.float16) if is_large else array


@cache
def _builder(kind: Any) -> Callable[[Any], Any]:
    """A function from a branch of the tree to a value of type `kind`."""
    if is_dataclass(kind):
        parts = {name: _builder(hint) for name, hint in get_type_hints(kind).items()}
        return lambda branch: kind(**{name: build(branch[name]) for name, build in parts.items()})  # type: ignore[operator]
    if get_origin(kind) is tuple:
        item = _builder(get_args(kind)[0])
        return lambda branch: tuple(item(branch[str(index)]) for index in range(len(branch)))
    if kind in (int, float):
        return kind  # type: ignore[no-any-return]
    return lambda array: array.astype(np.float32) if array.dtype == np.float16 else array
