"""What ships about the pinned CAM++: its response to a fixed signal, and the ranges that its int8 form needs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voxgate_models.arrays import RATE, Floats, Samples

SHIPPED = Path(__file__).with_name("campplus.npz")


@dataclass(frozen=True)
class Fingerprint:
    response: Floats  # (D,), of unit length
    activity: list[Floats]  # a packed `layers.Activity` for each convolution

    @classmethod
    def shipped(cls) -> "Fingerprint":
        with np.load(SHIPPED) as arrays:
            return cls(arrays["response"], np.split(arrays["activity"], arrays["ends"][:-1]))

    def save(self, path: Path) -> None:
        ends = np.cumsum([len(values) for values in self.activity])
        np.savez_compressed(path, response=self.response, activity=np.concatenate(self.activity), ends=ends)


def fixed_signal() -> Samples:
    """Four seconds of a gliding buzz in syllables, over a hiss. Changing it means recording the response again."""
    seconds = np.arange(4 * RATE) / RATE
    phase = 2 * np.pi * np.cumsum(140 + 30 * np.sin(4 * seconds)) / RATE
    buzz = sum(np.sin(k * phase) * (1.1 + np.sin(0.7 * k + 9 * seconds)) / k for k in range(1, 41))
    hiss = np.random.RandomState(0).standard_normal(len(seconds))  # the one generator whose stream never changes
    return np.asarray(0.1 * buzz * np.sin(10 * seconds) ** 2 + 0.002 * hiss, np.float32)
