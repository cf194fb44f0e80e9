"""A pretrained speaker network as the encoder."""

from dataclasses import dataclass, replace

from voxgate_models.encoders.encoder import Encoder, Encoding
from voxgate_models.encoders.neural.network import SpeakerNetwork
from voxgate_models.features.augmentation import on_telephone
from voxgate_models.features.windows import Window


@dataclass(frozen=True)
class NeuralEncoder:
    network: SpeakerNetwork
    built_in: Encoder
    """Tells whether a window is speech and how degraded it is, which a speaker network does not."""

    @property
    def identity(self) -> str:
        return f"{self.built_in.identity}+{self.network.identity}"

    def encode(self, window: Window) -> Encoding:
        # The network subtracts each band's mean, which would amplify whatever a resampler has left above 4 kHz.
        samples = on_telephone(window.samples, order=2) if window.band == "narrow" else window.samples
        return replace(self.built_in.encode(window), embedding=self.network.embed(samples))
