"""Choose among a recording's channels: the best one if they carry the same sound, and each of them if they do not."""

import numpy as np

from voxgate_models.arrays import Floats

LEVEL_WINDOW_SECONDS = 0.03
SAME_SOUND = 0.8  # channels whose levels rise and fall together with this correlation carry the same sound
LEAST_LIVELINESS = 1e-3  # of the liveliest channel's; one with less is dead, or holds only hum or hiss
MOST_SEPARATE = 4  # each is decoded and heard by itself


class ChannelSurvey:
    """Follows each channel's level as blocks of audio pass through. Channels are numbered from 1."""

    def __init__(self) -> None:
        self._levels: list[Floats] = []
        self._liveliness = np.zeros(1)

    def liveliest(self, block: Floats, rate_hz: int) -> Floats:
        """From a block (C, N), the channel whose level has varied most so far: (N,).

        An average would cancel channels in opposite phase and add a dead channel's noise. Speech comes and goes,
        whereas hum, hiss and an offset are steady however loud they are.
        """
        (channels, length), window = block.shape, round(LEVEL_WINDOW_SECONDS * rate_hz)
        if channels != len(self._liveliness):
            self._levels, self._liveliness = [], np.zeros(channels)
        if channels > 1 and length >= window:
            self._levels.append(block[:, : length - length % window].reshape(channels, -1, window).std(axis=2))
            self._liveliness += self._levels[-1].var(axis=1) * length
        samples: Floats = block[self._liveliness.argmax()]
        return samples

    def separate_channels(self) -> list[int]:
        """One channel for each different sound, liveliest first."""
        best, *others = np.argsort(-self._liveliness, kind="stable").tolist()
        kept = [best]
        for channel in others:
            if self._liveliness[channel] > LEAST_LIVELINESS * self._liveliness[best]:
                levels = np.concatenate([block[[channel, *kept]] for block in self._levels], axis=1)
                if np.corrcoef(levels)[0, 1:].max() < SAME_SOUND:
                    kept.append(channel)
        return [channel + 1 for channel in kept[:MOST_SEPARATE]]
