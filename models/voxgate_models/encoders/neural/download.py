"""Fetches a pinned model file from Hugging Face, once."""

import hashlib
import threading
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

ANSWER_SECONDS = 5  # for the hub to answer at all; a machine with no way out waits this long at every start


@dataclass(frozen=True)
class Pin:
    repository: str
    revision: str
    filename: str
    sha256: str


CAMPPLUS = Pin(
    repository="csukuangfj/speaker-embedding-models",
    revision="0743f301363dec56491a490f6d6cbc9d67f9a3bf",
    filename="3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
    sha256="aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2",
)


def fetch(pin: Pin, wait_seconds: float | None) -> Path:
    """The checked file in the hub's cache. A cached file needs no network, as its revision is a commit.

    A download that outlasts `wait_seconds` raises, and goes on in the background for the next start to find.
    """
    download: Future[Path] = Future()
    threading.Thread(target=_download, args=(pin, download), name="download", daemon=True).start()
    try:
        path = download.result(wait_seconds)
    except Exception as error:  # the hub raises its own, its HTTP client's and the file system's
        cause = str(error).partition("\n")[0].rstrip(".") if download.done() else f"it took over {wait_seconds:g} s"
        raise ValueError(
            f"Could not download {pin.filename} from the Hugging Face repository {pin.repository}: {cause}. "
            "Check the network and that HF_HOME is writable, or fetch the file elsewhere and give its path."
        ) from error
    if hashlib.sha256(path.read_bytes()).hexdigest() != pin.sha256:
        raise ValueError(
            f"{pin.filename} does not have its pinned SHA-256, so it is damaged or has been replaced. "
            f"Delete {path.resolve()} and start again to download it afresh."
        )
    return path


def _download(pin: Pin, result: Future[Path]) -> None:
    try:
        if not isinstance(try_to_load_from_cache(pin.repository, pin.filename, revision=pin.revision), str):
            # Fails at once where there is no network, whereas the download itself would retry for half a minute.
            url = hf_hub_url(pin.repository, pin.filename, revision=pin.revision)
            get_hf_file_metadata(url, token=False, timeout=ANSWER_SECONDS)
        result.set_result(Path(hf_hub_download(pin.repository, pin.filename, revision=pin.revision, token=False)))
    except Exception as error:
        result.set_exception(error)
