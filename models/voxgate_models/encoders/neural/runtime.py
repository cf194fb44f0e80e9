"""ONNX Runtime, set up for a service: no telemetry, one thread a call, and memory that does not grow."""

import os

# The runtime reports to its maker unless this is set before it is first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnx
import onnxruntime

from voxgate_models.arrays import Floats, Frames

FATAL_ONLY = 4


class Session:
    """A graph that takes one batch of filter-bank frames. Threads may share it."""

    def __init__(self, model: onnx.ModelProto) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it keeps a plan for every input length that it has met
        options.log_severity_level = FATAL_ONLY  # errors are raised as well as logged
        self._session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        self._input = self._session.get_inputs()[0].name

    def outputs(self, frames: Frames) -> list[Floats]:
        """Every output of the graph for frames (T, BANDS), without the batch axis."""
        return [output[0] for output in self._session.run(None, {self._input: frames[None]})]

    def __call__(self, frames: Frames) -> Floats:
        """The embedding of frames (T, BANDS), at its natural length: (D,)."""
        return self.outputs(frames)[0]
