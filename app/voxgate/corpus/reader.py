"""The one way in which every command reads a corpus."""

from collections.abc import Callable
from pathlib import Path

from voxgate.corpus.folders import log_loose, read_folders
from voxgate.corpus.recording import Recording, by_speaker
from voxgate.corpus.table import read_table

__all__ = ["Recording", "by_speaker", "read_corpus"]

INDEX_NAMES = ("clips.tsv", "clips.csv")


def read_corpus(
    path: Path, speaker_level: int | None = None, on_loose: Callable[[Path], None] = log_loose
) -> list[Recording]:
    """The recordings in a table of files, or in a folder that holds a folder for each speaker.

    A folder with a clips.tsv or clips.csv is read from that, unless `speaker_level` says how deep the speakers'
    folders lie (1 is directly inside). `on_loose` hears of each audio file that is in no speaker's folder.
    Raises ValueError with the cause and the remedy; never returns nothing.
    """
    try:
        if not path.is_dir():
            return read_table(path)
        indexes = [path / name for name in INDEX_NAMES if (path / name).is_file()]
        if indexes and speaker_level is None:
            return read_table(indexes[0])
        return read_folders(path, speaker_level, on_loose)
    except OSError as error:
        raise ValueError(
            f"Cannot read {error.filename or path}: {error.strerror}. Give a folder or a table that you may read."
        ) from error
