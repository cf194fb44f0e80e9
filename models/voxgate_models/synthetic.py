"""Made-up voices for tests and the demo: a source-filter synthesiser that babbles syllables."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from voxgate_models.arrays import RATE, Samples

Array = NDArray[Any]

HOP = RATE // 100
FFT_SIZE = 4 * HOP  # a window of two hops, and two more in which the resonances ring out
BINS_HZ = fft.rfftfreq(FFT_SIZE, 1 / RATE).astype(np.float32)
LEVEL = 0.07
NOISE_FLOOR = 2e-4

# A phone is F1, F2 and F3 of a 17.5 cm tract, voicing, nasality, hiss, and the hiss's centre in Hz.
VOWEL_FORMANTS_HZ = [(280, 2250, 2950), (400, 1950, 2550), (530, 1830, 2480), (660, 1700, 2410), (720, 1100, 2440)]
VOWEL_FORMANTS_HZ += [(570, 860, 2410), (440, 1030, 2260), (310, 900, 2240), (620, 1200, 2390), (490, 1350, 1720)]
VOWELS = np.array([(*formants, 1, 0, 0, 4000) for formants in VOWEL_FORMANTS_HZ])
CONSONANTS = np.array(
    [
        (270, 1000, 2200, 0.25, 1, 0, 4000),  # m
        (270, 1600, 2650, 0.25, 1, 0, 4000),  # n
        (350, 1150, 2800, 0.35, 0, 0, 4000),  # l
        (310, 700, 2200, 0.3, 0, 0, 4000),  # w
        (220, 1100, 2200, 0.02, 0, 0.005, 1500),  # b
        (240, 1700, 2600, 0.02, 0, 0.01, 3500),  # d
        (300, 1500, 2600, 0.08, 0, 0.12, 5800),  # z
        (320, 1500, 2600, 0, 0, 0.2, 6200),  # s
        (320, 1850, 2600, 0, 0, 0.25, 3300),  # sh
        (340, 1100, 2200, 0, 0, 0.06, 7000),  # f
    ]
)
PAUSE = np.array((500, 1500, 2500, 0, 0, 0, 4000))


@dataclass(frozen=True)
class Voice:
    """A larynx and a vocal tract."""

    number: int
    pitch_hz: float
    formant_scales: tuple[float, ...]
    high_resonances_hz: tuple[float, ...]
    damping: float
    tilt_hz: float
    breath: float
    nasal_zero_hz: float

    @classmethod
    def numbered(cls, number: int) -> Self:
        """The same voice for the same number. Neighbouring numbers lie far apart in pitch and tract length."""
        rng = np.random.default_rng(number)
        height = (0.15 + number * 0.618034) % 1
        tract = 0.88 + 0.2 * height + 0.16 * (number * 0.414214 % 1)
        return cls(
            number=number,
            pitch_hz=85 * (280 / 85) ** height,
            formant_scales=tuple(tract * rng.uniform(0.88, 1.12, 3)),
            high_resonances_hz=tuple(np.array((3600, 4600, 5650, 6700)) * tract**0.5 + rng.uniform(-380, 380, 4)),
            damping=rng.uniform(0.8, 1.5),
            tilt_hz=150 * 5 ** rng.random(),
            breath=rng.uniform(0.01, 0.06),
            nasal_zero_hz=rng.uniform(750, 1500),
        )

    def say(self, seconds: float, seed: int = 0) -> Samples:
        """Babble for exactly this long. The seed chooses what is said."""
        rng = np.random.default_rng([self.number, seed])
        length = round(seconds * RATE)
        *formants_hz, voicing, nasality, hiss, hiss_hz, semitones = _articulate(length // HOP + 3, rng)
        glottis = _glottis(self.pitch_hz * 2 ** (semitones / 12), self.breath, rng)
        vowels = _at_level(_spectra(glottis) * self._tract(formants_hz, nasality), voicing)
        turbulence = _spectra(rng.standard_normal(len(glottis), dtype=np.float32))
        fricatives = _at_level(turbulence * _resonance(hiss_hz * self.formant_scales[2] ** 0.5, hiss_hz / 3), hiss)
        speech = _overlap_add(vowels + fricatives)[HOP : HOP + length]
        return np.clip(speech + NOISE_FLOOR * rng.standard_normal(length), -1, 1).astype(np.float32)

    def _tract(self, formants_hz: list[Array], nasality: Array) -> Array:
        """Frequency response of glottal tilt, mouth and nose in each frame: (T, bins)."""
        response: Array = 1 / (1 + 1j * BINS_HZ / self.tilt_hz)
        for centre_hz in self.high_resonances_hz:
            response = response * _resonance(np.float32(centre_hz), np.float32(self.damping * centre_hz / 16))
        # A real tract has further resonances above the band, and their skirts lift its upper half.
        response = (response * np.exp((BINS_HZ / 3700) ** 2)).astype(np.complex64)
        for centres_hz, scale in zip(formants_hz, self.formant_scales, strict=True):
            response = response * _resonance(centres_hz * scale, self.damping * (60 + centres_hz / 25 + 70 * nasality))
        notch = 1 / (1 + ((BINS_HZ - self.nasal_zero_hz) / 350) ** 2)
        response *= 1 - 0.9 * nasality[:, None] * notch
        return np.asarray(response)


def _articulate(frames: int, rng: np.random.Generator) -> Array:
    """Glide through random syllables, giving a phone's seven values and the pitch in semitones: (8, frames)."""
    targets: list[Array] = []
    durations: list[int] = []
    while sum(durations) < frames:
        syllables = rng.integers(5, 11)
        for place in range(syllables):
            stress = rng.random()
            semitones = 1 - 2 * place / syllables + 3 * (stress - 0.5)
            vowel = rng.choice(VOWELS) * (*rng.normal(1, 0.03, 3), 0.6 + 0.6 * stress, 1, 1, 1)
            targets += [np.append(rng.choice(CONSONANTS), semitones - 0.5), np.append(vowel, semitones)]
            durations += [int(rng.integers(5, 10)), int(rng.integers(8, 13) + 8 * stress)]
        targets.append(np.append(PAUSE, -1))
        durations.append(int(rng.integers(12, 24)))
    steps = np.repeat(targets, durations, axis=0)[:frames].T
    spans = (9, 9, 9, 5, 5, 3, 3, 17)  # the tongue and the larynx move more slowly than voicing and hiss switch
    tracks = np.array([_smooth(step, span) for step, span in zip(steps, spans, strict=True)], dtype=np.float32)
    tracks[3] *= rng.normal(1, 0.04, frames)  # shimmer
    tracks[7] += rng.normal(0, 0.1, frames)  # jitter
    return tracks


def _smooth(track: Array, span: int) -> Array:
    window = np.hanning(span + 2)[1:-1]
    return np.convolve(np.pad(track, span // 2, mode="edge"), window / window.sum(), mode="valid")


def _glottis(pitch_hz: Array, breath: float, rng: np.random.Generator) -> Array:
    """Band-limited pulses, with breath noise that is strongest while the folds are open: (T * HOP,)."""
    pitch = np.interp(np.arange(len(pitch_hz) * HOP) / HOP, np.arange(len(pitch_hz)), pitch_hz)
    phase = (np.cumsum(pitch / RATE) + 0.5) % 1 - 0.5
    lag = (phase * RATE / pitch).astype(np.float32)
    pulses = np.sinc(lag) * np.exp(-np.minimum((lag / 10) ** 2, 30))
    noise = rng.standard_normal(len(pitch), dtype=np.float32) * np.sqrt(pitch / RATE) * (1.5 - 2 * np.abs(phase))
    return np.asarray(pulses - pitch / RATE + breath * noise, dtype=np.float32)


def _resonance(centre_hz: Any, bandwidth_hz: Any) -> Array:
    centre, bandwidth = (np.asarray(hz, dtype=np.float32)[..., None] for hz in (centre_hz, bandwidth_hz))
    return np.asarray(centre**2 / (centre**2 - BINS_HZ**2 + 1j * (bandwidth * BINS_HZ)))


def _spectra(source: Array) -> Array:
    hops = np.append(source, np.zeros(HOP, np.float32)).reshape(-1, HOP)
    window = np.hanning(2 * HOP + 1)[:-1].astype(np.float32)
    return np.asarray(fft.rfft(np.hstack([hops[:-1], hops[1:]]) * window, FFT_SIZE))


def _at_level(spectra: Array, levels: Array) -> Array:
    """Scale each frame so that its loudness follows `levels`, whatever gain the resonances gave it."""
    rms = np.linalg.norm(spectra, axis=1) / HOP / 3**0.5
    return np.asarray(spectra * (LEVEL * levels / _smooth(rms, 3)).astype(np.float32)[:, None])


def _overlap_add(spectra: Array) -> Array:
    pieces = fft.irfft(spectra).reshape(len(spectra), -1, HOP)
    hops = np.zeros((len(spectra) + pieces.shape[1], HOP), np.float32)
    for delay in range(pieces.shape[1]):
        hops[delay : delay + len(spectra)] += pieces[:, delay]
    return hops.ravel()
