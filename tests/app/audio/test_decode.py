import contextlib
import socket

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from tests.app.audio.forms import LOSSLESS, LOSSY, MISTAKES
from tests.support.audio import at_rate, bomb, encoded, pcm16, wav, written
from tests.support.shared import shared
from voxgate.audio.decode import decode_all, decode_file
from voxgate.audio.errors import AudioTooLong, EmptyAudio, UnsupportedAudio
from voxgate.audio.limits import AudioLimits
from voxgate.audio.lossless import pack, unpack
from voxgate.audio.upload import Upload
from voxgate.errors import InvalidRequest, Problem
from voxgate_models.synthetic import Voice

SPEECH = Voice.numbered(0).say(2)
seeded = settings(derandomize=True, deadline=None, database=None)


def decode(data, content_type="", **limits):
    """The liveliest channel."""
    [channels] = decode_all([Upload(data, content_type=content_type)], AudioLimits(**limits))
    return next(iter(channels.values()))


def likeness(decoded, original):
    """Correlation at the best alignment: 1 for the same waveform at any level."""
    return np.abs(signal.correlate(decoded, original)).max() / np.linalg.norm(decoded) / np.linalg.norm(original)


def assert_storable(samples):
    assert samples.dtype == np.float32 and samples.ndim == 1
    assert np.abs(samples).max() <= 1
    assert unpack(pack(samples)).tobytes() == samples.tobytes()


def test_a_plain_wav_is_decoded_bit_for_bit():
    pcm = np.append(pcm16(SPEECH), [-32768, 32767])
    assert np.array_equal(decode(wav(pcm / 32768)) * 32768, pcm)


@pytest.mark.parametrize("name", LOSSLESS)
def test_a_lossless_form_gives_the_same_waveform(name):
    samples = decode(LOSSLESS[name].make(SPEECH), LOSSLESS[name].content_type)
    assert abs(len(samples) - len(SPEECH)) <= 1
    assert likeness(samples, SPEECH) > 0.999
    assert_storable(samples)


@pytest.mark.parametrize("name", LOSSY)
def test_a_lossy_form_gives_nearly_the_same_waveform_at_the_same_level(name):
    samples = decode(LOSSY[name].make(SPEECH), LOSSY[name].content_type)
    assert abs(len(samples) - len(SPEECH)) < 2000
    assert likeness(samples, SPEECH) > 0.95
    assert samples.std() == pytest.approx(SPEECH.std(), rel=0.1)
    assert_storable(samples)


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_is_refused_with_its_cause(name):
    mistake = MISTAKES[name]
    with pytest.raises(Problem, match=mistake.words) as refusal:
        decode(mistake.make(SPEECH), mistake.content_type)
    assert (refusal.value.status, refusal.value.code) == (mistake.status, mistake.code)


@pytest.mark.parametrize("level", [1, 0.03, 0.001])
def test_undeclared_pcm_is_never_taken_for_another_format(level):
    for number in range(10):
        pcm = pcm16(Voice.numbered(number).say(1) * level)
        for data in (pcm.tobytes(), pcm.byteswap().tobytes()):
            with pytest.raises(UnsupportedAudio, match="headerless"):
                decode(data)


def test_recordings_joined_end_to_end_may_differ_in_rate():
    joined = encoded(SPEECH, "adts", "aac", 44100) + encoded(SPEECH, "adts", "aac", 22050)
    assert len(decode(joined)) / 16000 == pytest.approx(4, abs=0.2)


def test_a_long_clip_with_speech_on_one_side_has_no_seams():
    speech = np.tile(SPEECH, 8)
    samples = decode(written(np.stack([0 * speech, speech], axis=1), rate=48000))
    assert np.abs(samples - speech).max() < 0.05


def test_resampling_keeps_the_band_and_folds_nothing_into_it():
    phase = 2 * np.pi * np.arange(48000) / 48000
    spectrum = np.abs(np.fft.rfft(decode(wav(0.4 * np.sin(7000 * phase) + 0.4 * np.sin(9500 * phase), 48000)))) / 8000
    assert spectrum[7000] == pytest.approx(0.4, rel=0.02)
    assert spectrum[16000 - 9500] < 0.001


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile '{target}'\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:2,\n{target}\n#EXT-X-ENDLIST\n",
        "[playlist]\nFile1={target}\n",
        '<MPD profiles="urn:mpeg:dash:profile:isoff-on-demand:2011"><BaseURL>{target}</BaseURL></MPD>',
    ],
    ids=["concat", "hls", "pls", "dash"],
)
def test_a_playlist_is_refused_and_what_it_names_is_left_alone(playlist, tmp_path, monkeypatch):
    (tmp_path / "speech.wav").write_bytes(wav(SPEECH))
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/speech.wav"
        for target in ("speech.wav", tmp_path / "speech.wav", address):
            with pytest.raises(UnsupportedAudio, match="playlist"):
                decode(playlist.format(target=target).encode())
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_clip_may_reach_the_limit_but_not_pass_it():
    assert len(decode(encoded(SPEECH, "adts", "aac"), clip_seconds=2)) >= len(SPEECH)
    with pytest.raises(AudioTooLong, match=r"longer than 1\.5 s"):
        decode(wav(SPEECH), clip_seconds=1.5)


def test_the_clip_that_takes_a_request_past_its_limit_is_named():
    uploads = [Upload(wav(SPEECH), f"Clip {number}") for number in (1, 2, 3)]
    with pytest.raises(AudioTooLong, match="Clip 3 takes the request past 5 s"):
        decode_all(uploads, AudioLimits(request_seconds=5))


@pytest.mark.parametrize(("container", "codec"), [("flac", "flac"), ("ogg", "libopus"), ("webm", "libopus")])
def test_a_small_file_that_expands_past_the_limit_is_refused(container, codec):
    with pytest.raises(AudioTooLong, match="600 s"):
        decode(bomb(container, codec, hours=0.2, rate=8000 if codec == "flac" else 48000))


def test_a_local_file_has_no_length_limit(tmp_path):
    (tmp_path / "long.flac").write_bytes(written(np.zeros(16000 * 601, np.float32), "FLAC"))
    assert len(decode_file(tmp_path / "long.flac")) == 16000 * 601


def test_other_projects_files_give_samples_or_a_true_refusal():
    unreadable = ("license", "-be", "-36bit", "-45bit", "-53bit", "-64bit.", "no-data", "incomplete-chunk")
    for path in shared("formats").glob("*/*"):
        if any(mark in path.name.lower() for mark in unreadable):
            with pytest.raises(UnsupportedAudio):
                decode_file(path)
        elif "1234Hz" in path.name:
            with pytest.raises(Problem, match="1234 Hz"):
                decode_file(path)
        elif path.stat().st_size < 200:  # ten samples at most
            with pytest.raises(EmptyAudio):
                decode_file(path)
        else:
            samples = decode_file(path)
            assert samples.any(), path
            assert_storable(samples)
            with contextlib.suppress(soundfile.LibsndfileError):  # a second opinion, where it knows the format
                assert len(samples) / 16000 == pytest.approx(soundfile.info(path).duration, abs=0.06), path


@seeded
@given(
    rate=st.integers(8000, 192000),
    channels=st.integers(1, 8),
    subtype=st.sampled_from(["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW"]),
    tone_hz=st.integers(10, 300).map(lambda tens: 10 * tens),
)
def test_a_tone_keeps_its_pitch_length_and_level(tmp_path_factory, rate, channels, subtype, tone_hz):
    path = tmp_path_factory.getbasetemp() / "tone.wav"
    tone = 0.5 * np.sin(2 * np.pi * tone_hz * np.arange(rate // 10) / rate)
    soundfile.write(path, np.tile(tone[:, None], channels), rate, subtype)
    samples = decode_file(path)
    assert abs(len(samples) - 1600) <= 2
    assert np.abs(np.fft.rfft(samples, 1600)).argmax() * 10 == tone_hz
    assert samples.std() == pytest.approx(tone.std(), rel=0.03)


@seeded
@given(st.lists(st.floats(-(2.0**39), 2.0**39, width=32), min_size=1, max_size=40))
def test_any_finite_float_audio_can_be_stored_exactly(values):
    samples = decode(written(np.float32(values), "WAV", "FLOAT"))
    assert len(samples) == len(values)
    assert samples.any() == any(values)
    assert_storable(samples)


@pytest.mark.parametrize("name", ["wav FLOAT", "flac", "NIST", "mp3", "ogg opus", "fragmented mp4", "mp4 video"])
def test_a_damaged_file_gives_samples_or_a_refusal(name):
    intact = (LOSSLESS | LOSSY)[name].make(SPEECH[:6000])
    places = st.integers(0, 120) | st.integers(0, len(intact) - 1)

    @settings(seeded, max_examples=50)
    @given(st.dictionaries(places, st.integers(0, 255), max_size=6), st.none() | places)
    def check(changes, end):
        damaged = bytearray(intact)
        for place, byte in changes.items():
            damaged[place] = byte
        try:
            assert_storable(decode(bytes(damaged[:end])))
        except Problem as refusal:
            assert refusal.status in (413, 415, 422)

    check()


@seeded
@given(st.binary(max_size=300), st.sampled_from(["", "audio/pcm;rate=", "audio/PCMU;channels="]), st.text(max_size=8))
def test_any_bytes_under_any_type_give_samples_or_a_refusal(data, content_type, ending):
    try:
        assert_storable(decode(data, content_type + ending.encode().decode("latin-1")))
    except Problem as refusal:
        assert refusal.status in (415, 422)


@pytest.mark.parametrize("has_lengths", [True, False])
@pytest.mark.parametrize("rate", [16000, 48000])
def test_wav_files_joined_end_to_end_are_read_whole(rate, has_lengths):
    samples = at_rate(Voice.numbered(1).say(2), rate)
    files = [wav(piece, rate) for piece in np.array_split(samples, 9)]
    files = files if has_lengths else [file[:4] + b"\xff" * 4 + file[8:40] + b"\xff" * 4 + file[44:] for file in files]
    whole = decode(wav(samples, rate))
    assert np.array_equal(decode(b"".join(files)), whole)
    assert np.array_equal(decode(b"".join(files) + files[0][:20]), whole)
    with pytest.raises(AudioTooLong):
        decode(b"".join(files), clip_seconds=1)


def test_channels_are_kept_apart_only_if_they_carry_different_sounds():
    def channels(*sides, channel=None):
        return decode_all([Upload(wav(np.stack(sides, axis=1)))], AudioLimits(), channel)[0]

    one, other = (Voice.numbered(voice).say(4, seed=voice) for voice in (0, 1))
    assert list(channels(-0.5 * np.roll(one, 40), one, 0 * one)) == [2]
    assert set(channels(one, 0.3 * other, 0.8 * one)) == {1, 2}
    assert np.allclose(channels(one, other, channel=2)[2], other, atol=1e-4)
    with pytest.raises(InvalidRequest, match="no channel 3"):
        channels(one, other, channel=3)
