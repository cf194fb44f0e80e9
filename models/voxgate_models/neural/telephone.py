"""Makes wide-band enrolment and calls over any telephone line alike, before the network hears them.

Compare `embed(received(call))` with `embed(telephone(enrolment))`. The network subtracts each band's mean, which
brings back whatever a gentle filter leaves, so both filters remove everything above 4 kHz: resamplers differ there.
"""

import numpy as np
from scipy import fft

from voxgate_models.arrays import RATE, Samples

LOW_HZ, HIGH_HZ, NYQUIST_HZ = 300, 3400, 4000
# Butterworth orders of the cut below LOW_HZ. Steeper suits lines that cut the bass, and loses what other lines keep.
LINE_ORDER = 4
RECEIVER_ORDER = 2
RINGING_SAMPLES = 400


def telephone(samples: Samples) -> Samples:
    """Wide-band audio as a typical line would carry it."""
    return _band_limited(samples, LINE_ORDER)


def received(samples: Samples) -> Samples:
    """Narrow-band audio with less of what varies from line to line."""
    return _band_limited(samples, RECEIVER_ORDER)


def _band_limited(samples: Samples, order: int) -> Samples:
    size = fft.next_fast_len(len(samples) + RINGING_SAMPLES, real=True)
    hz = np.arange(size * NYQUIST_HZ // RATE, dtype=np.float32) * np.float32(RATE / size)
    bass = (hz / LOW_HZ) ** order
    treble = np.sin(np.pi / 2 * np.minimum((NYQUIST_HZ - hz) / (NYQUIST_HZ - HIGH_HZ), 1)) ** 2
    spectrum = fft.rfft(samples, size)[: len(hz)] * (treble * bass / np.sqrt(1 + bass**2))
    limited: Samples = fft.irfft(spectrum, size)[: len(samples)]
    return limited
