"""Find and wipe the stray copies of rows that SQLite leaves in its file.

When SQLite rearranges a page of a table or an index, old rows can stay in the gap between the page's cell pointers
and its cells. `secure_delete` does not clear that gap, and no SQL does but VACUUM, which holds up every writer while
it copies the whole file. SQLite never reads a gap, so we write zeros there. The layout is "B-tree Pages" in its
file format document, which does not change between versions.
"""

import os
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from voxgate.storage.files import flush

INTERIOR_KINDS, LEAF_KINDS = (2, 5), (10, 13)
# Any other page in use starts with a page number, whose first byte is 0 or 1 in a file of fewer pages than this.
UNAMBIGUOUS_PAGES = 2**25

# Closing any descriptor of the file would drop the locks that SQLite holds on it in this process, so none is closed.
_descriptors: dict[tuple[int, int], int] = {}


class Stray(NamedTuple):
    page_number: int
    page_hash: int


class PageFile:
    """The database file alone, so the write-ahead log must be empty, and no checkpoint may run, while this is used."""

    def __init__(self, path: Path, page_bytes: int) -> None:
        found = path.stat()
        if (identity := (found.st_dev, found.st_ino)) not in _descriptors:
            _descriptors[identity] = os.open(path, os.O_RDWR)
        self._descriptor, self._page_bytes = _descriptors[identity], page_bytes

    def find_strays(self, roots: Iterable[int]) -> Iterator[Stray]:
        """Walk the trees from these pages. The overflow pages, which hold the audio, are never read."""
        waiting, seen = list(roots), set()
        while waiting:
            if (number := waiting.pop()) in seen:
                continue
            page = self._read(number)
            if page[0] in INTERIOR_KINDS:
                seen.add(number)
                waiting += _children(page)
            gap = _gap(page)
            if page.count(0, gap.start, gap.stop) < len(gap):
                yield Stray(number, hash(page))

    def wipe(self, strays: Iterable[Stray]) -> None:
        """The caller must hold SQLite's write lock. A page may have been put to another use since it was found."""
        is_kind_certain = os.fstat(self._descriptor).st_size < UNAMBIGUOUS_PAGES * self._page_bytes
        for number, page_hash in strays:
            page = self._read(number)
            if (is_kind_certain or hash(page) == page_hash) and (gap := _gap(page)):
                os.pwrite(self._descriptor, bytes(len(gap)), (number - 1) * self._page_bytes + gap.start)
        flush(self._descriptor)

    def _read(self, number: int) -> bytes:
        """Zeros for a page past the file's end."""
        page = os.pread(self._descriptor, self._page_bytes, (number - 1) * self._page_bytes)
        return page.ljust(self._page_bytes, b"\0")


def _gap(page: bytes) -> range:
    """Empty unless this is a page of a tree, with a header that makes sense."""
    kind, _, cells, first_cell_at = struct.unpack_from(">BHHH", page)
    first_cell_at = first_cell_at or 65536
    if kind not in INTERIOR_KINDS + LEAF_KINDS or first_cell_at > len(page):
        return range(0)
    return range((12 if kind in INTERIOR_KINDS else 8) + 2 * cells, first_cell_at)


def _children(page: bytes) -> list[int]:
    (cells,) = struct.unpack_from(">H", page, 3)
    places = (8, *struct.unpack_from(f">{cells}H", page, 12))
    return [int.from_bytes(page[place : place + 4]) for place in places]
