"""Finds the network that a setting names. Importing this needs no extra; loading a network does."""

from pathlib import Path

from voxgate_models.encoders.neural.network import CAMPPLUS, SpeakerNetwork


def load_network(name_or_path: str, download_seconds: float | None = None) -> SpeakerNetwork:
    """Load `campplus`, downloading it the first time, or an ONNX file. Raises ValueError with cause and remedy."""
    try:
        from voxgate_models.encoders.neural import download, export
    except ImportError as error:
        raise ValueError(
            f"A neural model needs the neural extra ({error}). Install it with: pip install '.[neural]'"
        ) from error
    is_pinned = name_or_path == CAMPPLUS
    path = download.fetch(download.CAMPPLUS, download_seconds) if is_pinned else Path(name_or_path).expanduser()
    try:
        content = path.read_bytes()
    except OSError as error:
        raise ValueError(
            f"Cannot read the neural model {path}: {error.strerror}. Give the path of an ONNX file, or '{CAMPPLUS}'."
        ) from error
    try:
        return export.network_of(content)
    except Exception as error:  # ONNX Runtime's and protobuf's errors share no narrower base
        raise ValueError(
            f"{path} is not a usable speaker model: {error}. "
            f"Give a WeSpeaker or 3D-Speaker ONNX file with sherpa-onnx's metadata, or '{CAMPPLUS}'."
        ) from error
