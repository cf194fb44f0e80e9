"""Reads a speaker model as sherpa-onnx exports it, and picks the fastest faithful way to run it."""

import hashlib
import logging
from collections.abc import Callable

import numpy as np
import onnx

from voxgate_models.arrays import RATE, Floats, Frames, unit
from voxgate_models.encoders.neural import campplus
from voxgate_models.encoders.neural.network import CAMPPLUS, FrontEnd, SpeakerNetwork
from voxgate_models.encoders.neural.reference import Reference, fixed_signal
from voxgate_models.encoders.neural.runtime import Session

FRAMEWORKS = ("wespeaker", "3d-speaker")
# Cosines with the recorded response. Exports differ only by float rounding; sound int8 arithmetic gives 0.99 or more.
SAME_WEIGHTS = 0.9999
SOUND_INT8 = 0.98

logger = logging.getLogger(__name__)


def network_of(content: bytes) -> SpeakerNetwork:
    """The network in an ONNX file's bytes."""
    model = parse(content)
    front_end = front_end_of(model)
    exact = Session(model)
    signal = front_end.frames(fixed_signal())
    response = unit(exact(signal))
    exact(signal[: len(signal) // 2])  # a model of one fixed length must fail now and not at the door
    if response.ndim != 1 or not np.isfinite(response).all() or not response.any():
        raise ValueError("it does not answer audio with one embedding")
    known = Reference.shipped()
    if response.shape != known.response.shape or response @ known.response < SAME_WEIGHTS:
        return SpeakerNetwork(hashlib.sha256(content).hexdigest()[:16], front_end, exact)
    return SpeakerNetwork(CAMPPLUS, front_end, _accelerated(model, exact, known, signal))


def parse(content: bytes) -> onnx.ModelProto:
    """The graph, with a clip's last, shorter segment averaged over the frames that it has, as in training.

    Older releases of ONNX Runtime, 1.28 among them, divide by the full width if `count_include_pad` is set.
    """
    model = onnx.load_model_from_string(content)
    for node in model.graph.node:
        attributes = {attribute.name: attribute for attribute in node.attribute}
        if "count_include_pad" in attributes and not ("pads" in attributes and any(attributes["pads"].ints)):
            attributes["count_include_pad"].i = 0
    return model


def front_end_of(model: onnx.ModelProto) -> FrontEnd:
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    for key, allowed in {
        "framework": FRAMEWORKS,
        "sample_rate": (str(RATE),),
        "normalize_samples": ("0", "1"),
        "feature_normalize_type": ("", "global-mean"),
    }.items():
        if (value := metadata.get(key, "")) not in allowed:
            raise ValueError(f"its metadata gives {key} as {value!r}, not {' or '.join(map(repr, allowed))}")
    return FrontEnd(
        full_scale=1 if metadata["normalize_samples"] == "1" else 32768,
        subtracts_mean=metadata.get("feature_normalize_type") == "global-mean",
    )


def _accelerated(
    model: onnx.ModelProto, exact: Session, known: Reference, signal: Frames
) -> Callable[[Frames], Floats]:
    try:
        fast = Session(campplus.quantised(model, known.ranges))
        if not unit(fast(signal)) @ known.response >= SOUND_INT8:
            raise ValueError("its int8 answers differ from the float ones")
    except Exception as error:  # an unforeseen layout can fail in any way, and must cost nothing but speed
        logger.warning("This export of CAM++ runs in floats, at a third of the speed: %s", error)
        return exact
    return fast
