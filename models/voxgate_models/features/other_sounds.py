"""Find loud sounds that are not speech, so that they neither count as speech nor set the level that speech must reach.

Only what is plainly something else is marked: speech in noise or in a room often has no pitch that can be found.
"""

import numpy as np
from scipy import ndimage

from voxgate_models.arrays import Frames, Mask, unit
from voxgate_models.features.mel import TELEPHONE_MELS
from voxgate_models.features.voice_activity import widened

ABOVE_FLOOR = 4.0  # a sound has this many times the power of the recording's floor
STEADY_FRAMES = 3  # a tone keeps the shape of its spectrum this long, which a voice never quite does,
STEADY_COSINE = 0.999  # to this cosine
LEAST_VOICED_FRAMES = 8  # with fewer in the whole recording, it is a whisper, and having no pitch means nothing
VOICED_SHARE = 0.12  # of its power; a sound with less in voiced frames is a consonant, a cough or a bang
CONSONANT_FRAMES = 25  # it is a consonant if it lies this near to a voiced sound,
CONSONANT_POWER = 2.0  # and has at most this many times the power of the loud voiced frames
FAR_OFF_POWER = 0.03  # speech that stays below this share of the recording's loud speech is far off,
FAR_OFF_FRAMES = 51  # if it does so for this long around a frame


def other_sounds(power: Frames, is_voiced: Mask) -> Mask:
    """The frames of tones, chimes, bangs and coughs. power: (T, MEL_COUNT); is_voiced and the result: (T,)."""
    if len(power) <= 2 * CONSONANT_FRAMES:
        return np.zeros(len(power), bool)
    energy = power[:, TELEPHONE_MELS].sum(axis=1)
    is_sound = energy > ABOVE_FLOOR * np.partition(energy, len(energy) // 20)[len(energy) // 20]
    is_tone = _tones(power, is_sound)
    return is_tone | _unvoiced_sounds(energy * ~is_tone, is_sound & ~is_tone, is_voiced & is_sound & ~is_tone)


def far_off(speech_power: Frames) -> Mask:
    """Which speech frames are from the next room, or are the other side of a call leaking through: (T,)."""
    energy = speech_power[:, TELEPHONE_MELS].sum(axis=1)
    if len(energy) < 2 * FAR_OFF_FRAMES:
        return np.zeros(len(energy), bool)
    loud = np.partition(energy, 9 * len(energy) // 10)[9 * len(energy) // 10]
    is_faint: Mask = ndimage.maximum_filter1d(energy, FAR_OFF_FRAMES) < FAR_OFF_POWER * loud
    return is_faint


def _tones(power: Frames, is_sound: Mask) -> Mask:
    shapes = unit(np.sqrt(power[:, TELEPHONE_MELS.start :]))
    starts = (np.vecdot(shapes[STEADY_FRAMES:], shapes[:-STEADY_FRAMES]) > STEADY_COSINE) & is_sound[:-STEADY_FRAMES]
    # Two more frames on either side, in which the tone starts and stops.
    covered: Mask = np.convolve(starts, np.ones(STEADY_FRAMES + 5))[2:-2] > 0
    return covered


def _unvoiced_sounds(energy: Frames, is_sound: Mask, is_voiced: Mask) -> Mask:
    if np.count_nonzero(is_voiced) < LEAST_VOICED_FRAMES:
        return np.zeros_like(is_sound)
    starts = np.flatnonzero(np.diff(is_sound, prepend=~is_sound[0]))  # of each sound and each gap between sounds
    lengths = np.diff(starts, append=len(is_sound))
    has_voice = np.add.reduceat(energy * is_voiced, starts) > VOICED_SHARE * np.add.reduceat(energy, starts)
    is_speech = np.repeat(has_voice, lengths)
    if not is_speech.any():
        return is_speech
    is_near = np.logical_or.reduceat(widened(is_speech, CONSONANT_FRAMES), starts)
    is_weak = np.maximum.reduceat(energy, starts) < CONSONANT_POWER * energy[is_speech].max()
    return np.repeat(is_sound[starts] & ~has_voice & ~(is_near & is_weak), lengths)
