import numpy as np

from voxgate_models.arrays import RATE
from voxgate_models.replay.fingerprint import Fingerprint
from voxgate_models.replay.query import ReplayQuery

SECONDS = np.arange(RATE) / RATE
CYCLES = np.cumsum(150 + 30 * np.sin(9 * SECONDS) + 8 * np.sin(31 * SECONDS)) / RATE
VOWEL = np.float32(sum(np.sin(2 * np.pi * harmonic * CYCLES) / harmonic for harmonic in range(1, 20)) / 10)
# The fingerprint that release 0.1 stored for VOWEL. It stands for existing databases, so never regenerate it.
RELEASED = bytes.fromhex(
    "000000000000000000000000000000000000000000000000a87d41abe96169a9ff006929ff002969be14297900ff92d602d6969696969616"
    "be14be14ae11e815c877087f516e116e718e710e6699665927d827d80ff00ff0000000000ff00ff05ba41ba45aa55aa5388778872806f9d7"
    "0114ebfe1555a22a977d82686aaa5dd5feeb5441f7f90668b77e815a916ef906c837d827cc13ceb1ae958e95aad5229d32c5a3dc7bc4b3c8"
    "1f80f7ca57a8f58a55aa55aa00ff40ef287f69e968796969be143c3c9e163c3cfb40692969e9c3c341ebc3c313c6969696929616"
)


def test_the_stored_words_are_those_of_the_first_release():
    now, released = Fingerprint.of(VOWEL).words, Fingerprint.from_bytes(RELEASED).words
    assert len(now) == len(released)
    assert np.bitwise_count(now ^ released).sum() <= 2  # another processor may round a change near zero the other way


def test_a_fingerprint_of_the_first_release_catches_a_reversed_copy():
    assert ReplayQuery.of(VOWEL[::-1]).repeats([Fingerprint.from_bytes(RELEASED)])


def test_a_probe_is_stored_as_an_enrolled_clip_is():
    assert ReplayQuery.of(VOWEL).fingerprint.to_bytes() == Fingerprint.of(VOWEL).to_bytes()


def test_a_fingerprint_holds_neither_level_nor_polarity():
    assert Fingerprint.of(-VOWEL / 16).to_bytes() == Fingerprint.of(VOWEL).to_bytes()
