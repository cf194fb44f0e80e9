"""The built-in encoder: the network's pooled statistics, read by three linear heads."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from importlib import resources
from pathlib import Path
from typing import Self

from voxgate_models.arrays import unit
from voxgate_models.encoders.built_in.network import Linear, Network, network_input
from voxgate_models.encoders.encoder import Encoding
from voxgate_models.features.mel import log_mels
from voxgate_models.features.windows import Window
from voxgate_models.packing import Packed


@dataclass(frozen=True)
class BuiltInEncoder(Packed):
    network: Network
    projection: Linear
    """To the embedding: the directions in which voices differ most, against how much one voice varies."""
    degradation: Linear
    speech_detectors: Linear
    """The log odds of one person speaking, against each other kind of sound."""

    @classmethod
    def load(cls, path: Path | None = None) -> Self:
        """A file from `voxgate train-background`, or the one that ships."""
        source = path or resources.files("voxgate_models") / "data/background.safetensors"
        try:
            return cls.from_bytes(source.read_bytes())
        except OSError as error:
            raise ValueError(f"Cannot read the background model {source}: {error.strerror}.") from error
        except ValueError as error:
            raise ValueError(
                f"{source} is not a background model for this version of voxgate. Unset VOXGATE_BACKGROUND_MODEL to "
                "use the one that ships, or run `voxgate train-background` and then `voxgate calibrate` again."
            ) from error

    @cached_property
    def identity(self) -> str:
        return hashlib.sha256(self.to_bytes()).hexdigest()[:12]

    def encode(self, window: Window) -> Encoding:
        statistics = self.network.pooled_statistics(network_input(log_mels(window.speech_power), window.band))
        return Encoding(
            embedding=unit(self.projection(statistics)),
            degradation=min(max(self.degradation(statistics).item(), 0.0), 1.0),
            speech_log_odds=float(self.speech_detectors(statistics).min()),
        )
