"""Decode clips of any format to the samples that the engine hears."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from numpy.typing import NDArray

from voxgate.audio.channels import ChannelSurvey
from voxgate.audio.container import check_shape, joined_files, open_sound_track, packets, unsupported_encoding
from voxgate.audio.errors import AudioTooLong, EmptyAudio, InvalidAudio, UnsupportedAudio
from voxgate.audio.limits import AudioLimits
from voxgate.audio.lossless import on_grid
from voxgate.audio.resample import resampled
from voxgate.audio.upload import Upload
from voxgate.deadline import check_deadline
from voxgate.errors import InvalidRequest, Problem
from voxgate_models.arrays import RATE, Floats, Samples

BLOCK_VALUES = 2**20  # decoded at a time: bounds memory, whatever the rate and channel count
SURVEY_AFTER_SECONDS = 15  # only a clip that runs past this is worth measuring before the rest is decoded
PADDING_SECONDS = 0.25  # what an encoder may add to a clip that is exactly as long as the limit
MOST_FORMAT_CHANGES = 50  # joined recordings have a few, and each costs a new resampler
LOUDEST_FLOAT = 1e12  # far above unscaled 32-bit samples, and safe to square

Channels = dict[int, Samples]
"""The channel that was asked for, or else one for each different sound, liveliest first. They are numbered from 1."""


class _Allowance(NamedTuple):
    seconds: float
    refusal: str


def decode_all(uploads: Sequence[Upload], limits: AudioLimits, channel: int | None = None) -> list[Channels]:
    """Decode every clip or refuse them all. Blocks. `lossless.pack` holds each channel's samples exactly."""
    clips = []
    seconds_left = limits.request_seconds
    for upload in uploads:
        if limits.clip_seconds <= seconds_left:
            allowance = _Allowance(limits.clip_seconds, f"is longer than {limits.clip_seconds:g} s. Send a part of it.")
        else:
            refusal = f"takes the request past {limits.request_seconds:g} s of audio. Send less in each request."
            allowance = _Allowance(seconds_left, refusal)
        try:
            clips.append(_channels(upload, allowance, channel))
        except Problem as problem:
            problem.clip = upload.number
            raise
        seconds_left -= max(map(len, clips[-1].values())) / RATE
    return clips


def decode_file(path: Path | str) -> Samples:
    """Decode a local file of any length."""
    return _decode(Upload(Path(path).read_bytes(), label=str(path)), _Allowance(math.inf, ""), ChannelSurvey())


def _channels(upload: Upload, allowance: _Allowance, channel: int | None) -> Channels:
    if channel is not None:
        return {channel: _decode(upload, allowance, channel)}
    liveliest = _decode(upload, allowance, survey := ChannelSurvey())
    if len(separate := survey.separate_channels()) == 1:
        return {separate[0]: liveliest}
    return {number: _decode(upload, allowance, number) for number in separate}


def _decode(upload: Upload, allowance: _Allowance, channel: int | ChannelSurvey) -> Samples:
    """One channel by its number, or the liveliest."""
    pieces: list[Samples] = []
    for changes, ((rate_hz, channels, _), frames) in enumerate(groupby(_frames(upload, allowance), _shape)):
        if changes > MOST_FORMAT_CHANGES:
            raise unsupported_encoding(upload)
        check_shape(upload, rate_hz, channels)
        if isinstance(channel, int) and channel > channels:
            raise InvalidRequest(f"channel: {upload.label} has no channel {channel}. Choose from 1 to {channels}.")
        blocks = _blocks(upload, frames, channels)
        mono = (
            block[channel - 1] if isinstance(channel, int) else channel.liveliest(block, rate_hz) for block in blocks
        )
        pieces += resampled(mono, rate_hz)
    if not pieces:
        raise EmptyAudio(f"{upload.label} has a header but next to no samples. Record a few seconds of speech.")
    return on_grid(np.concatenate(pieces))


def _shape(frame: av.AudioFrame) -> tuple[int, int, str]:
    return frame.sample_rate, frame.layout.nb_channels, frame.format.name


def _frames(upload: Upload, allowance: _Allowance) -> Iterator[av.AudioFrame]:
    seconds = 0.0
    for file in joined_files(upload):
        check_deadline()
        try:
            for frame in _frames_of_file(file, allowance):
                seconds += frame.samples / max(frame.sample_rate, 1)
                _check_length(upload, seconds, allowance)
                yield frame
        except UnsupportedAudio:
            if not seconds:  # otherwise the recording was cut off within a later file's header
                raise


def _frames_of_file(upload: Upload, allowance: _Allowance) -> Iterator[av.AudioFrame]:
    """Decoded frames, passing over damaged packets as a player does."""
    seconds, damaged = 0.0, False
    surveyed = math.isinf(allowance.seconds)
    with open_sound_track(upload) as (container, stream):
        decoder = stream.codec_context
        decoder.thread_count = 1
        for packet in packets(container, stream):
            try:
                frames = decoder.decode(packet)
            except av.FFmpegError:
                damaged = True
                continue
            for frame in frames:
                seconds += frame.samples / max(frame.sample_rate, 1)
                yield frame
            if seconds > SURVEY_AFTER_SECONDS and not surveyed:
                _survey(upload, allowance)
                surveyed = True
    if damaged and not seconds:
        raise unsupported_encoding(upload)


def _survey(upload: Upload, allowance: _Allowance) -> None:
    """Refuse an overlong clip by adding up its packets: far quicker than decoding, and truer than its header."""
    with open_sound_track(upload) as (container, stream):
        seconds, tick_seconds = 0.0, float(stream.time_base or 0)
        for packet in packets(container, stream):
            seconds += (packet.duration or 0) * tick_seconds
            _check_length(upload, seconds, allowance)


def _check_length(upload: Upload, seconds: float, allowance: _Allowance) -> None:
    if seconds > allowance.seconds + PADDING_SECONDS:
        raise AudioTooLong(f"{upload.label} {allowance.refusal}")


def _blocks(upload: Upload, frames: Iterable[av.AudioFrame], channels: int) -> Iterator[Floats]:
    """Frames of one shape, joined into blocks at full scale ±1: (C, N)."""
    arrays: list[NDArray[Any]] = []
    values = 0
    for frame in frames:
        try:
            arrays.append(frame.to_ndarray())
        except ValueError as error:  # 64-bit integers
            raise unsupported_encoding(upload) from error
        values += max(arrays[-1].size, 256)  # a tiny frame still holds on to a whole buffer
        if values >= BLOCK_VALUES:
            check_deadline()
            yield _joined(upload, arrays, channels)
            arrays, values = [], 0
    if arrays:
        yield _joined(upload, arrays, channels)


def _joined(upload: Upload, arrays: list[NDArray[Any]], channels: int) -> Floats:
    raw = np.concatenate(arrays, axis=1)
    if len(raw) != channels:
        raw = raw.reshape(-1, channels).T
    if raw.dtype.kind == "f" and not np.abs(raw).max() < LOUDEST_FLOAT:
        raise InvalidAudio(
            f"{upload.label} has samples that are NaN, infinite or far beyond full scale. "
            "Check the program that wrote it, or save it as 16-bit WAV."
        )
    block = raw.astype(np.float32, order="C")
    if raw.dtype.kind == "u":
        block -= 128
    if raw.dtype.kind != "f":
        block *= 2.0 ** (1 - 8 * raw.itemsize)
    return block
