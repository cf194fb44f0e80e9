"""Fetches a pinned model file from Hugging Face, once."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import hf_hub_download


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


def fetch(pin: Pin) -> Path:
    """The checked file in the hub's cache. A cached file needs no network, as its revision is a commit."""
    try:
        path = Path(hf_hub_download(pin.repository, pin.filename, revision=pin.revision, token=False))
    except Exception as error:  # the hub raises its own, its HTTP client's and the file system's
        raise ValueError(
            f"Could not download {pin.filename} from the Hugging Face repository {pin.repository}: {error} "
            "Check the network and that HF_HOME is writable, or fetch the file elsewhere and give its path."
        ) from error
    if hashlib.sha256(path.read_bytes()).hexdigest() != pin.sha256:
        raise ValueError(
            f"{pin.filename} does not have its pinned SHA-256, so it is damaged or has been replaced. "
            f"Delete {path.resolve()} and start again to download it afresh."
        )
    return path
