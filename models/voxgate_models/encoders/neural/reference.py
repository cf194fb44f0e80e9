"""What ships about the pinned CAM++: its response to a fixed signal, and the ranges that its int8 form needs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voxgate_models.arrays import RATE, Floats, Samples

SHIPPED = Path(__file__).with_name("campplus_reference.npz")


@dataclass(frozen=True)
class Reference:
    response: Floats  # (D,), of unit length
    ranges: list[Floats]  # a packed `layers.Ranges` for each convolution

    @classmethod
    def shipped(cls) -> "Reference":
        with np.load(SHIPPED) as arrays:
            return cls(arrays["response"], np.split(arrays["ranges"], arrays["ends"][:-1]))

    def save(self, path: Path) -> None:
        ends = np.cumsum([len(values) for values in self.ranges])
        np.savez_compressed(path, response=self.response, ranges=np.concatenate(self.ranges), ends=ends)


def fixed_signal() -> Samples:
    """Four seconds of a gliding buzz in syllables, over a hiss. Changing it means recording the response again."""
    seconds = np.arange(4 * RATE) / RATE
    phase = 2 * np.pi * np.cumsum(140 + 30 * np.sin(4 * seconds)) / RATE
    buzz = sum(np.sin(k * phase) * (1.1 + np.sin(0.7 * k + 9 * seconds)) / k for k in range(1, 41))
    hiss = np.random.RandomState(0).standard_normal(len(seconds))  # the one generator whose stream never changes
    return np.asarray(0.1 * buzz * np.sin(10 * seconds) ** 2 + 0.002 * hiss, np.float32)
