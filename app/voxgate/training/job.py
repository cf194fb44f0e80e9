"""What both commands do around their long work."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from threadpoolctl import threadpool_limits

from voxgate.corpus.reader import Recording, by_speaker, read_corpus
from voxgate.errors import SetupError
from voxgate.terminal import note, progress_bar
from voxgate_models.training.progress import Track


@contextmanager
def job(folders: Sequence[Path], speaker_level: int | None, out: Path) -> Iterator[tuple[list[list[Recording]], Track]]:
    """Each speaker's recordings, and a progress bar. One thread, so that results do not depend on the core count."""
    if out.is_dir() or not os.access(out.parent, os.W_OK):
        raise SetupError(f"Cannot write {out}. Give --out a file in a folder that exists.")
    try:
        speakers = by_speaker(each for folder in folders for each in read_corpus(folder, speaker_level))
        note(f"Found {len(speakers)} speakers.")
        with progress_bar() as progress, threadpool_limits(1):
            yield [speakers[name] for name in sorted(speakers)], progress.track
    except (OSError, ValueError) as error:
        raise SetupError(str(error)) from error
