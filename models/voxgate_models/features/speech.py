"""The speech in a recording, and its division into the windows that an encoder reads."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from voxgate_models.arrays import RATE, Floats, Frames, Indices, Mask, Samples
from voxgate_models.features.mel import FRAME_SECONDS, HOP, TELEPHONE_MELS, Band, band_of, mel_power
from voxgate_models.features.other_sounds import far_off, other_sounds
from voxgate_models.features.pitch import HOP as PITCH_HOP
from voxgate_models.features.pitch import pitch_track_hz
from voxgate_models.features.voice_activity import PAUSE_FRAMES, VoiceActivity, widened
from voxgate_models.features.windows import LEAST_FRAMES, Window


@dataclass(frozen=True)
class Speech:
    """Some or all of a recording's speech. The arrays other than `frames` cover the whole recording."""

    frames: Indices
    """The frames that hold this speech."""
    samples: Samples
    power: Frames
    pitch_track_hz: Floats
    """For each frame; zero if it is unvoiced."""
    is_pause: Mask
    """Frames with neither speech nor any other sound."""
    snr_db: float
    band: Band

    @classmethod
    def detected(cls, samples: Samples) -> Self:
        power = mel_power(samples)
        track_hz = np.append(pitch_track_hz(samples), np.float32(0))
        track_hz = track_hz.take(np.arange(len(power)) * HOP // PITCH_HOP, mode="clip")
        ignored = other_sounds(power, is_voiced=track_hz > 0)
        kept = np.flatnonzero(~ignored)
        activity = VoiceActivity.of(power[kept] if len(kept) < len(power) else power)
        frames, is_pause = kept[activity.speech], ~ignored
        is_pause[frames] = False
        frames = frames[~far_off(power[frames])]
        band = band_of(power[frames]) if len(frames) else "wide"
        return cls(frames, samples, power, track_hz, is_pause, activity.snr_db, band)

    @property
    def seconds(self) -> float:
        return len(self.frames) * FRAME_SECONDS

    @property
    def pitches_hz(self) -> Floats:
        track_hz = self.pitch_track_hz[self.frames[:: PITCH_HOP // HOP]]
        return track_hz[track_hz > 0]

    @property
    def level_db(self) -> float:
        return 10 * float(np.log10(self.power[self.frames, TELEPHONE_MELS].mean() + 1e-20))

    @property
    def spans(self) -> list[tuple[float, float]]:
        """The start and end of each phrase, in seconds."""
        phrases = np.split(self.frames, np.flatnonzero(np.diff(self.frames) > PAUSE_FRAMES) + 1)
        return [(int(each[0]) * FRAME_SECONDS, int(each[-1] + 2) * FRAME_SECONDS) for each in phrases if len(each)]

    def own_samples(self) -> Samples:
        """The recording with all but this speech silenced."""
        own = np.zeros_like(self.samples)
        for start, end in self.spans:
            span = slice(round(start * RATE), round(end * RATE))
            own[span] = self.samples[span]
        return own

    def only(self, frames: Indices) -> Self:
        return replace(self, frames=frames)

    def divided(self, seconds: float, most: int = 10**6) -> list[Self]:
        """Into parts with equal amounts of speech, each lasting about this long with the short pauses in it."""
        if not len(self.frames) or self.frames[-1] - self.frames[0] < 1.4 * seconds / FRAME_SECONDS:
            return [self]
        lasts = np.minimum(np.diff(self.frames), PAUSE_FRAMES).sum() * FRAME_SECONDS
        count = max(min(round(lasts / seconds), len(self.frames) // (2 * LEAST_FRAMES), most), 1)
        return [self.only(frames) for frames in np.array_split(self.frames, count)]

    def window(self) -> Window:
        """This speech with the short pauses in and around it, but without long silences or other sounds."""
        start, stop = max(self.frames[0] - PAUSE_FRAMES // 2, 0), self.frames[-1] + PAUSE_FRAMES // 2 + 1
        is_pause = self.is_pause[start:stop]
        is_own = np.zeros_like(is_pause)
        is_own[self.frames - start] = True
        hops = self.samples[start * HOP : (start + len(is_pause)) * HOP].reshape(-1, HOP)
        return Window(
            hops[is_own | is_pause & widened(is_own, PAUSE_FRAMES // 2)].ravel(), self.power[self.frames], self.band
        )
