"""Read a CSV or TSV file with a row for each recording, as a program or a spreadsheet saved it."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import webencodings

from voxgate.corpus.recording import SEXES, Recording

# Where a table has several of these headings, the earliest here counts.
SPEAKER_HEADINGS = ("speaker", "speaker_id", "id")
FILE_HEADINGS = ("path", "file", "filename", "file_name", "file_path", "audio", "audio_file")
DELIMITERS = "\t,;|"
MOST_TITLE_LINES = 100

Rows = Iterator[tuple[int, list[str]]]


def read_table(table: Path) -> list[Recording]:
    """Files are named relative to the table's own folder."""
    headings, rows = _below_header(table)
    recordings = [_recording(table, line, headings, cells) for line, cells in rows if _headings(cells) != headings]
    if not recordings:
        raise ValueError(f"{table} has a header but no rows. Add a row for each recording.")
    return recordings


def _below_header(table: Path) -> tuple[list[str], Rows]:
    """The header is the first row that names both columns. Only the right delimiter gives such a row."""
    try:
        text, _ = webencodings.decode(table.read_bytes(), "utf-8", errors="strict")
    except UnicodeDecodeError:
        raise ValueError(f'{table} is not Unicode text. Give a folder, or a table saved as "CSV UTF-8".') from None
    lines = io.StringIO(text, newline="").readlines()
    for (index, line), delimiter in product(enumerate(lines[:MOST_TITLE_LINES]), DELIMITERS):
        cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True))
        headings = _headings(cells)
        if set(headings) & set(SPEAKER_HEADINGS) and set(headings) & set(FILE_HEADINGS):
            if repeated := [heading for heading in headings if heading and headings.count(heading) > 1]:
                raise ValueError(f"{table}, line {index + 1}: two columns are headed {repeated[0]!r}. Rename one.")
            return headings, _rows(table, lines, index + 1, delimiter)
    raise ValueError(f"{table} has no header row with the columns id (or speaker) and file (or path). Add one.")


def _rows(table: Path, lines: list[str], skipped: int, delimiter: str) -> Rows:
    """Strict, or a quote left open would silently swallow every row after it."""
    reader = csv.reader(lines[skipped:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield line, stripped
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"{table}, line {line}: {error}. Look for a quote that is left open.") from error


def _headings(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in cells]


def _recording(table: Path, line: int, headings: list[str], cells: list[str]) -> Recording:
    if any(cells[len(headings) :]):
        raise ValueError(f"{table}, line {line} has more cells than the header. Quote any cell that holds a separator.")
    row = {heading: cell for heading, cell in zip(headings, cells, strict=False) if heading and cell}

    def take(choices: tuple[str, ...]) -> str:
        heading = next(choice for choice in choices if choice in headings)
        if heading not in row:
            raise ValueError(f"{table}, line {line}: the {heading} is empty. Fill it in, or delete the row.")
        return row.pop(heading)

    speaker, file = take(SPEAKER_HEADINGS), take(FILE_HEADINGS)
    session, sex = row.pop("session", None), row.pop("sex", None) or row.get("gender", "")
    return Recording(speaker, table.parent / file.replace("\\", "/"), session, SEXES.get(sex.lower()), row, line)
