"""Read a tree with a folder for each speaker."""

import logging
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from voxgate.corpus.recording import SEXES, Recording

AUDIO_NAME = re.compile(
    r".*\.(3g[ap2]|aac|e?ac3|aif[cf]?|amr|au|avi|awb|bwf|caf|flac|m4[ab]|mk[av]|mov|mp[234]|mpg|og[agv]|opus|rf64"
    r"|snd|sph|w64|wave?|web[am]|wm[av]|wv)",
    re.IGNORECASE,
)
LITTER = (".", "__MACOSX", "@eaDir", "$RECYCLE.BIN")

# Trees whose names prove which folder is the speaker's.
_LAYOUTS = (
    re.compile(r".*/(?P<speaker>\d+)/(?P<session>\d+)/(?P=speaker)-(?P=session)-\d+\.[^/]+"),  # LibriSpeech
    re.compile(r".*/dr[1-8]/(?P<speaker>(?P<sex>[fm])[a-z]{3}\d)/[^/]+", re.IGNORECASE),  # TIMIT
    re.compile(r".*/(?P<speaker>id\d{5})/(?P<session>[\w-]{11})/\d{5}\.[^/]+"),  # VoxCeleb
)

_log = logging.getLogger(__name__)


def log_loose(file: Path) -> None:
    _log.warning("Skipped %s: it is in no speaker's folder.", file)


def read_folders(root: Path, speaker_level: int | None, on_loose: Callable[[Path], None]) -> list[Recording]:
    """Folders below a speaker's own are taken as recording sessions."""
    files = list(audio_files(root))
    if not files:
        raise ValueError(f"{root} holds no audio files. Give a folder with one folder of recordings for each speaker.")
    if speaker_level is None and (known := _in_known_layout(files)):
        return known
    folders = {file: file.relative_to(root).parts[:-1] for file in files}
    level = _only_possible_level(root, list(folders.values())) if speaker_level is None else speaker_level
    if level < 1:
        raise ValueError(f"--speaker-level is {level}. Count from 1, which is the folders directly inside {root}.")
    loose = [file for file in files if len(folders[file]) < level]
    if len(loose) == len(files):
        raise ValueError(
            f"No audio file in {root} lies in a folder at level {level}. Put each speaker's recordings in a folder "
            "named after them, or list them in a table with the columns id and file."
        )
    for file in loose:
        on_loose(file)
    return [
        Recording(names[level - 1], file, session="/".join(names[level:]) or None)
        for file, names in folders.items()
        if len(names) >= level
    ]


def audio_files(folder: Path, ancestors: tuple[Path, ...] = ()) -> Iterator[Path]:
    """In name order. Follows links, of which subsets of a corpus are often made, but not in circles."""
    real = folder.resolve()
    if real in ancestors:
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith(LITTER):
            continue
        if entry.is_dir():
            yield from audio_files(folder / entry.name, (*ancestors, real))
        elif AUDIO_NAME.fullmatch(entry.name):
            yield folder / entry.name


def _in_known_layout(files: list[Path]) -> list[Recording]:
    for layout in _LAYOUTS:
        labels = [match.groupdict() for file in files if (match := layout.fullmatch(file.absolute().as_posix()))]
        if len(labels) == len(files):
            return [
                Recording(label["speaker"], file, label.get("session"), SEXES.get(label.get("sex", "").lower()))
                for file, label in zip(files, labels, strict=True)
            ]
    return []


def _only_possible_level(root: Path, folders: list[tuple[str, ...]]) -> int:
    """1, unless deeper folders could be the speakers just as well: alice/monday looks no different from staff/alice."""
    names = {1: sorted({path[0] for path in folders if path})}
    for level in range(2, max(map(len, folders)) + 1):
        found = sorted({path[level - 1] for path in folders if len(path) >= level})
        # One name throughout, as in alice/wav and bob/wav, tells nobody apart.
        if len(found) > 1 or len(names[1]) == 1:
            names[level] = found
    if len(names) == 1:
        return 1
    choices = "".join(
        f"\n  --speaker-level {level}  gives {len(found)}: {', '.join(found[:3])}{', ...' * (len(found) > 3)}"
        for level, found in names.items()
    )
    raise ValueError(f"The folders in {root} are nested, so say which of them are the speakers:{choices}")
