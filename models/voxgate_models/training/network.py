"""Train the time-delay network, with PyTorch, to name the voice and to undo what was done to it."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from voxgate_models.arrays import Indices
from voxgate_models.frontend import MEL_COUNT, MELS, log_mels
from voxgate_models.tdnn import DILATIONS, ENTRY_FRAMES, ENTRY_STRIDE, GatedLayer, Layer, Tdnn, network_input
from voxgate_models.training.intonation import pitch_shifts
from voxgate_models.training.material import Harshness, Material

WIDTH, UNITS, EMBEDDING = 192, 512, 192  # wider is more accurate, and costs every request
BATCH, NARROW, FRAMES = 128, 26, 100  # crops a step, those of them in the telephone band, and their length
HARSHNESS = Harshness(room=0.6, noise=0.7, colour_db=7.0)
MARGIN, SHARPNESS = 0.15, 30.0  # of the additive-margin softmax
RESTORATION_WEIGHT = 30.0
LEAST_FRAMES = 200  # a voice with fewer would be learnt by its words, unless most of the corpus is as short


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear, self.norm = nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs)

    def forward(self, *parts: Tensor) -> Tensor:
        inputs = torch.cat(parts, dim=2)
        return functional.relu(self.norm(self.linear(inputs.flatten(0, 1)))).reshape(*inputs.shape[:2], -1)

    def folded(self) -> Layer:
        gain, shift = _affine(self.norm)
        return _layer(self.linear.weight * gain[:, None], shift)


class _Stage(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.block, self.gate = _Block(inputs, WIDTH), nn.Linear(WIDTH, 2 * WIDTH)

    def forward(self, *parts: Tensor) -> Tensor:
        hidden = self.block(*parts)
        gain, shift = self.gate(hidden.mean(dim=1, keepdim=True)).chunk(2, dim=2)
        return torch.addcmul(shift, hidden, 2 * torch.sigmoid(gain))

    def folded(self) -> GatedLayer:
        return GatedLayer(self.block.folded(), _layer(self.gate.weight, self.gate.bias))


class _Network(nn.Module):
    """`Tdnn` with batch normalisation, which is folded into the weights afterwards."""

    def __init__(self) -> None:
        super().__init__()
        self.entry, self.top = _Stage(ENTRY_FRAMES * MEL_COUNT), _Block(WIDTH, UNITS)
        self.middle = [_Stage(3 * WIDTH) for _ in DILATIONS]
        self.registered = nn.ModuleList(self.middle)
        self.pooled_norm, self.embedding_norm = nn.BatchNorm1d(2 * UNITS), nn.BatchNorm1d(EMBEDDING, affine=False)
        self.embed = nn.Linear(2 * UNITS, EMBEDDING, bias=False)
        self.restore_frame = nn.Linear(UNITS, ENTRY_STRIDE * MEL_COUNT)
        self.restore_clip = nn.Linear(UNITS, MEL_COUNT)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """(n, T, MEL_COUNT) to embeddings, and corrections to all frames but the first and last."""
        steps = inputs.shape[1] - ENTRY_FRAMES + 1
        hidden = self.entry(*(inputs[:, at : at + steps : ENTRY_STRIDE] for at in range(ENTRY_FRAMES)))
        for distance, block in zip(DILATIONS, self.middle, strict=True):
            padded = functional.pad(hidden, (0, 0, distance, distance))
            hidden = hidden + block(padded[:, : -2 * distance], hidden, padded[:, 2 * distance :])
        units = self.top(hidden)
        mean, square = units.mean(dim=1).float(), (units * units).mean(dim=1).float()
        pooled = self.pooled_norm(torch.cat([mean, (square + 1e-4).sqrt()], dim=1))
        corrections = self.restore_frame(units).reshape(len(inputs), -1, MEL_COUNT) + self.restore_clip(mean)[:, None]
        return self.embedding_norm(self.embed(pooled).float()), corrections.float()

    def folded(self) -> Tdnn:
        (gain, shift), (out_gain, out_shift) = _affine(self.pooled_norm), _affine(self.embedding_norm)
        embed = self.embed.weight * out_gain[:, None]
        return Tdnn(
            self.entry.folded(),
            {str(distance): block.folded() for distance, block in zip(DILATIONS, self.middle, strict=True)},
            self.top.folded(),
            _layer(embed * gain, embed @ shift + out_shift),
            _layer(self.restore_frame.weight, self.restore_frame.bias),
            _layer(self.restore_clip.weight, self.restore_clip.bias),
        )


def train_network(material: Material, steps: int, ticks: Iterable[int], rng: np.random.Generator) -> Tdnn:
    """ticks: `range(steps)`, perhaps through a progress bar."""
    torch.manual_seed(int(rng.integers(2**31)))
    network = _Network()
    ample = np.flatnonzero(material.lengths >= min(LEAST_FRAMES, np.median(material.lengths)))
    likelihoods = material.lengths[ample] / material.lengths[ample].sum()
    prototypes = nn.Parameter(0.05 * torch.randn(len(ample), EMBEDDING))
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
        drawn = rng.choice(len(ample), BATCH, p=likelihoods)
        voices, (inputs, wanted) = torch.from_numpy(drawn), _batch(material, ample[drawn], rng)
        with torch.autocast("cpu", torch.bfloat16):
            embeddings, corrections = network(inputs)
            cosines = (functional.normalize(embeddings) @ functional.normalize(prototypes).T).float()
        cosines[torch.arange(BATCH), voices] -= MARGIN * min(1, step / (0.3 * steps))
        naming = functional.cross_entropy(SHARPNESS * cosines, voices)
        torch.autograd.backward(naming + RESTORATION_WEIGHT * _restoration_loss(corrections - wanted))
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
    return network.folded()


def _batch(material: Material, voices: Indices, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """A degraded crop of each voice, and the corrections that would make it clean."""
    places, shifts = material.places(voices, FRAMES, rng), pitch_shifts(BATCH, rng)
    heard = log_mels(material.degraded(places, HARSHNESS, rng)) @ shifts
    wanted = network_input(log_mels(material.clean(places)) @ shifts, "wide") - network_input(heard, "wide")
    inputs = np.concatenate([network_input(heard[:NARROW], "narrow"), network_input(heard[NARROW:], "wide")])
    return torch.from_numpy(inputs), torch.from_numpy(wanted[:, 1:-1])


def _restoration_loss(errors: Tensor) -> Tensor:
    """Mostly on each frame's shape, since the GMM cares little for its level."""
    in_band = torch.ones(BATCH, 1, MEL_COUNT)
    in_band[:NARROW] = 0
    in_band[:NARROW, :, MELS["narrow"]] = 1
    errors = errors * in_band
    return functional.smooth_l1_loss(errors - 0.7 * errors.mean(dim=2, keepdim=True), 0 * errors.detach(), beta=0.2)


def _affine(norm: nn.BatchNorm1d) -> tuple[Tensor, Tensor]:
    assert norm.running_mean is not None and norm.running_var is not None
    gain = (norm.running_var + norm.eps).rsqrt() * (norm.weight if norm.affine else 1)
    return gain, (norm.bias if norm.affine else 0) - gain * norm.running_mean


def _layer(weights: Tensor, bias: Tensor) -> Layer:
    return Layer(weights.detach().T.contiguous().numpy(), bias.detach().numpy())
