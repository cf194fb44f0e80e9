"""Train the built-in encoder's network with PyTorch, by an additive-margin softmax over the training voices."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from voxgate_models.arrays import Floats, Indices
from voxgate_models.encoders.built_in import network as served
from voxgate_models.encoders.built_in.network import CONVOLUTIONS, DILATIONS, VARIANCE_FLOOR, Geometry, network_input
from voxgate_models.features.mel import MEL_COUNT, log_mels
from voxgate_models.training.encoder.intonation import pitch_shifts
from voxgate_models.training.encoder.training_set import Augmentation, TrainingSet, in_mixed_bands

WIDTH, UNITS, EMBEDDING = 192, 512, 192  # wider is more accurate, and costs every request
BATCH = 128
# Short crops teach the most for their cost. The last share of the steps takes crops nearer to a real window's length.
SHORT_FRAMES, LONG_FRAMES, LONG_SHARE = 80, 140, 0.15
AUGMENTATION = Augmentation(room=0.6, noise=0.65, colour_db=7.0)
MARGIN, SCALE = 0.15, 30.0  # of the softmax
RESTORATION_WEIGHT = 20.0  # of a second task, undoing the augmentation, which makes the first one easier to learn
LEAST_FRAMES = 250  # a voice with fewer would be learnt by its words, unless most of the corpus is as short
MOST_FRAMES = 3000  # a voice is drawn in proportion to its frames, up to this many


class _Layer(nn.Module):
    """A linear layer with batch normalisation and ReLU."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear, self.norm = nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.norm(self.linear(inputs.flatten(0, 1))).relu_().reshape(*inputs.shape[:2], -1)

    def folded(self) -> served.Linear:
        gain, shift = _affine(self.norm)
        return _linear(self.linear.weight * gain[:, None], shift)


class _Convolution(_Layer):
    """Its kernels are kept as a matrix, which is what the optimiser and the served network need."""

    def __init__(self, channels: int, geometry: Geometry) -> None:
        super().__init__(geometry.kernel[0] * geometry.kernel[1] * channels, geometry.channels)
        self.norm, self.geometry = nn.BatchNorm2d(geometry.channels), geometry

    def forward(self, inputs: Tensor) -> Tensor:
        channels, kernel, stride, padding = self.geometry
        kernels = self.linear.weight.view(channels, *kernel, -1).permute(0, 3, 1, 2)
        maps = functional.conv2d(inputs, kernels, None, stride, padding)
        return self.norm(maps.contiguous(memory_format=torch.channels_last)).relu_()


class _GatedLayer(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.layer, self.gate = _Layer(inputs, WIDTH), nn.Linear(WIDTH, 2 * WIDTH)

    def forward(self, inputs: Tensor) -> Tensor:
        hidden = self.layer(inputs)
        gain, shift = self.gate(hidden.mean(dim=1, keepdim=True)).chunk(2, dim=2)
        return torch.addcmul(shift, hidden, 2 * torch.sigmoid(gain))

    def folded(self) -> served.GatedLayer:
        return served.GatedLayer(self.layer.folded(), _linear(self.gate.weight, self.gate.bias))


class _Network(nn.Module):
    """The served network with two heads for training, and batch normalisation that is later folded into weights."""

    def __init__(self) -> None:
        super().__init__()
        self.convolutions, channels, bins = nn.Sequential(), 2, MEL_COUNT
        for geometry in CONVOLUTIONS:
            self.convolutions.append(_Convolution(channels, geometry))
            channels, bins = geometry.channels, bins // geometry.stride[1]
        self.entry, self.top = _GatedLayer(bins * channels), _Layer(WIDTH, UNITS)
        self.time_delays = nn.ModuleList(_GatedLayer(3 * WIDTH) for _ in DILATIONS)
        self.pooled_norm, self.embedding_norm = nn.BatchNorm1d(2 * UNITS), nn.BatchNorm1d(EMBEDDING, affine=False)
        self.embed = nn.Linear(2 * UNITS, EMBEDDING, bias=False)
        self.restore_frame, self.restore_clip = nn.Linear(UNITS, MEL_COUNT), nn.Linear(UNITS, MEL_COUNT)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """(n, T, MEL_COUNT) to embeddings, and to what would make the middle of each step clean again."""
        maps = torch.stack([inputs, inputs - inputs.mean(dim=1, keepdim=True)], dim=3).permute(0, 3, 1, 2)
        hidden = self.entry(self.convolutions(maps).permute(0, 2, 3, 1).flatten(2))
        for distance, layer in zip(DILATIONS, self.time_delays, strict=True):
            padded = functional.pad(hidden, (0, 0, distance, distance))
            hidden = hidden + layer(torch.cat([padded[:, : -2 * distance], hidden, padded[:, 2 * distance :]], dim=2))
        units = self.top(hidden)
        # Sums, because the gradient of `mean` costs a copy of the whole batch.
        mean, square = (part.sum(dim=1).float() / units.shape[1] for part in (units, units * units))
        pooled = self.pooled_norm(torch.cat([mean, (square + VARIANCE_FLOOR).sqrt()], dim=1))
        corrections = self.restore_frame(units) + self.restore_clip(mean)[:, None]
        return self.embedding_norm(self.embed(pooled).float()), corrections.float()

    def folded(self) -> tuple[served.Network, Floats]:
        convolutions, time_delays = (
            tuple(each.folded() for each in part) for part in (self.convolutions, self.time_delays)
        )
        embed = self.embed.weight * _affine(self.embedding_norm)[0][:, None] * _affine(self.pooled_norm)[0]
        network = served.Network(convolutions, self.entry.folded(), time_delays, self.top.folded())
        return network, embed.detach().T.contiguous().numpy()


def train_network(
    training_set: TrainingSet, steps: int, ticks: Iterable[int], rng: np.random.Generator
) -> tuple[served.Network, Floats]:
    """The network, and the weights of its embedding layer: (2 * UNITS, EMBEDDING).

    ticks: `range(steps)`, perhaps through a progress bar.
    """
    torch.manual_seed(int(rng.integers(2**31)))
    network, lengths = _Network(), training_set.lengths
    voices = np.flatnonzero(lengths >= min(LEAST_FRAMES, np.median(lengths)))
    weights = np.minimum(lengths[voices], MOST_FRAMES)
    prototypes = nn.Parameter(0.05 * torch.randn(len(voices), EMBEDDING))
    matrices, vectors = ([each for each in network.parameters() if each.ndim == ndim] for ndim in (2, 1))
    optimisers = [
        torch.optim.Muon(matrices, 5e-3, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(vectors, 5e-3, weight_decay=0, fused=True),
        torch.optim.AdamW([prototypes], 1e-2, fused=True),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(each, lambda step: min((step + 1) / 50, 1, 0.01 + (1 - step / steps) / 0.7))
        for each in optimisers
    ]
    for step in ticks:
        drawn = rng.choice(len(voices), BATCH, p=weights / weights.sum())
        frames = SHORT_FRAMES if step < (1 - LONG_SHARE) * steps else LONG_FRAMES
        inputs, wanted = _batch(training_set, voices[drawn], frames, rng)
        with torch.autocast("cpu", torch.bfloat16):
            embeddings, corrections = network(inputs)
            cosines = (functional.normalize(embeddings) @ prototypes.T).float() / prototypes.norm(dim=1)
        labels = torch.from_numpy(drawn)
        cosines[torch.arange(BATCH), labels] -= MARGIN * min(1, step / (0.3 * steps))
        restoration = _restoration_loss((corrections - wanted) * (inputs[:, :1] != 0))  # within each crop's band
        torch.autograd.backward(functional.cross_entropy(SCALE * cosines, labels) + RESTORATION_WEIGHT * restoration)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
    return network.folded()


def _batch(training_set: TrainingSet, voices: Indices, frames: int, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """A degraded crop of each voice, and the corrections that would make it clean, at the network's own steps."""
    places, shifts = training_set.places(voices, frames, rng), pitch_shifts(len(voices), rng)
    heard = log_mels(training_set.degraded(places, AUGMENTATION, rng)) @ shifts
    errors = network_input(log_mels(training_set.clean(places)) @ shifts, "wide") - network_input(heard, "wide")
    wanted = (errors[:, 1:-1:2] + errors[:, 2::2]) / 2
    return torch.from_numpy(in_mixed_bands(heard, rng)), torch.from_numpy(wanted)


def _restoration_loss(errors: Tensor) -> Tensor:
    """Mostly on each frame's shape, since its level says little about the voice."""
    return functional.smooth_l1_loss(errors - 0.7 * errors.mean(dim=2, keepdim=True), 0 * errors.detach(), beta=0.2)


def _affine(norm: nn.Module) -> tuple[Tensor, Tensor]:
    """A trained batch normalisation as a gain and a shift."""
    gain = (norm.running_var + norm.eps).rsqrt() * (norm.weight if norm.affine else 1)
    return gain, (norm.bias if norm.affine else 0) - gain * norm.running_mean


def _linear(weights: Tensor, bias: Tensor) -> served.Linear:
    return served.Linear(weights.detach().T.contiguous().numpy(), bias.detach().numpy())
