"""Files, pipes and arrays come out as the same samples, on the player's clock."""

import io
import os
import struct
import sys
import threading
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest
import soxr
from recordings import RATE, cut, lag, likeness, load, meeting, write

from diafuse.audio.decode import is_media
from diafuse.audio.decode.timestamps import Stamp, place
from diafuse.errors import InputError

PAIR = cut(meeting()[:2], 0, 13)
EXACT = 0.99999


def wav(audio):
    """A plain 16-bit WAV file, whose lengths are at bytes 4 and 40."""
    data, count = np.rint(audio.T * 32768).astype("<i2").tobytes(), len(audio)
    header = b"RIFF", 36 + len(data), b"WAVEfmt ", 16, 1, count, RATE, 2 * count * RATE, 2 * count, 16
    return bytearray(struct.pack("<4sI8sIHHIIHH4sI", *header, b"data", len(data)) + data)


@pytest.mark.parametrize(
    ("name", "codec", "rate", "least"),
    [
        ("u8.wav", "pcm_u8", 16_000, 0.99),
        ("s16.wav", "pcm_s16le", 44_100, 0.999),
        ("extensible.wav", "pcm_s24le", 96_000, 0.999),
        ("s32.wav", "pcm_s32le", 22_051, 0.999),
        ("float.wav", "pcm_f32le", 48_000, 0.999),
        ("double.wav", "pcm_f64le", 16_000, EXACT),
        ("mulaw.wav", "pcm_mulaw", 8_000, 0.95),
        ("a.flac", "flac", 16_000, EXACT),
        ("a.aiff", "pcm_s16be", 22_050, 0.999),
        ("a.mp3", "libmp3lame", 44_100, 0.95),
        ("a.ogg", "vorbis", 32_000, 0.95),
        ("a.opus", "libopus", 48_000, 0.95),
        ("a.m4a", "aac", 16_000, 0.95),
        ("a.mp4", "alac", 32_000, 0.999),
        ("a.mkv", "flac", 48_000, 0.999),
        ("a.webm", "libopus", 48_000, 0.95),
    ],
)
def test_every_format_gives_the_same_samples(tmp_path, name, codec, rate, least):
    recording, audio = load(write(tmp_path / name, PAIR, codec=codec, rate=rate))
    assert recording.samples == pytest.approx(PAIR.shape[1], abs=0.07 * RATE)
    assert min(likeness(audio[n], PAIR[n]) for n in range(2)) > least
    assert recording.notes == ()


def test_wma_is_late_only_by_its_encoder_delay(tmp_path):
    recording, audio = load(write(tmp_path / "a.wma", PAIR, codec="wmav2", rate=44_100))
    assert lag(audio[0], PAIR[0], 2) == pytest.approx(lag(audio[0], PAIR[0], 10), abs=0.1)
    assert abs(lag(audio[0], PAIR[0], 2)) < 0.05 * RATE
    assert recording.notes == ()


def test_rf64_and_nist_sphere(tmp_path):
    fields = (
        f"sample_count -i {PAIR.shape[1]}\nchannel_count -i 2\nsample_rate -i {RATE}\nsample_n_bytes -i 2"
    )
    header = f"NIST_1A\n   1024\n{fields}\nsample_byte_format -s2 01\nsample_coding -s3 pcm\nend_head\n"
    (tmp_path / "a.sph").write_bytes(header.encode().ljust(1024) + wav(PAIR)[44:])
    for path in tmp_path / "a.sph", write(tmp_path / "a.wav", PAIR, options={"rf64": "always"}):
        recording, audio = load(path)
        assert likeness(audio[1], PAIR[1]) > EXACT
        assert (recording.samples, recording.notes) == (PAIR.shape[1], ())


def test_resampling_by_tiles_leaves_no_seams():
    audio = soxr.resample(PAIR[0], RATE, 44_100)
    whole, tiled = soxr.resample(audio, 44_100, RATE), load(audio, sample_rate=44_100)[1][0]
    error = tiled / tiled.std() - whole / whole.std()
    assert np.abs(error[1000:-1000]).max() < 2e-3


@pytest.mark.parametrize(
    "name", ["A.WAV", "a.mp3", "a.txt", "bare", "mono vocals.v2.wav", "réunion 会议.wav"]
)
def test_the_name_does_not_matter(tmp_path, name):
    path = write(tmp_path / name, cut(PAIR, 0, 2), codec="flac", format="flac")
    recording, audio = load(path)
    assert likeness(audio[0], PAIR[0]) > EXACT
    assert (recording.name, recording.sources[0].path) == (path.stem, str(path))
    assert is_media(path)


def test_broken_audio_is_media_and_text_is_not(tmp_path):
    for name in "notes.txt", "broken.wav":
        (tmp_path / name).write_text("SPEAKER a 1 0.0 1.0 <NA> <NA> A <NA> <NA>\n")
    assert [is_media(tmp_path / name) for name in ("notes.txt", "broken.wav", ".")] == [False, True, False]


@pytest.mark.parametrize(
    "length", [0, 0xFFFFFFFF, 0xFFFFFF9B, 0x7FFFFFFF, 0x7FFFF000, 0x7FFF0000, 2**30 - 1, 2 * 10**9, 4 * RATE]
)
def test_a_wav_header_that_was_never_finished(tmp_path, length):
    data = wav(PAIR)
    data[4:8] = data[40:44] = length.to_bytes(4, "little")
    (tmp_path / "a.wav").write_bytes(data)
    recording, audio = load(tmp_path / "a.wav")
    assert (recording.samples, recording.notes) == (PAIR.shape[1], ())
    assert likeness(audio[1], PAIR[1]) > EXACT


@pytest.mark.parametrize("length", [None, 0, 0xFFFFFFFF])
def test_wav_files_put_end_to_end(length):
    parts = [wav(cut(PAIR, second, second + 1)) for second in range(13)]
    for part in parts if length is not None else ():
        part[4:8] = part[40:44] = length.to_bytes(4, "little")
    data = b"".join(parts)
    recording, audio = load(data)
    assert (recording.samples, recording.notes) == (PAIR.shape[1], ())
    assert likeness(audio[1], PAIR[1]) > EXACT
    assert likeness(load(data, start=7.5, end=9)[1][0], cut(PAIR[0], 7.5)) > EXACT


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.wav", "pcm_s16le"), ("a.flac", "flac"), ("a.aiff", "pcm_s16be"), ("a.m4a", "alac")],
)
def test_whole_files_of_unlike_rates_put_end_to_end(tmp_path, name, codec):
    parts = [(cut(PAIR, 0, 6), 16_000), (cut(PAIR, 6), 32_000)]
    first, second = (write(tmp_path / name, x, codec=codec, rate=rate).read_bytes() for x, rate in parts)
    recording, audio = load(first + second)
    assert (recording.samples, recording.notes) == (PAIR.shape[1], ())
    assert likeness(audio[0], PAIR[0]) > 0.999


def test_a_wav_of_25_hours_is_refused_before_it_is_read():
    class Endless(io.BytesIO):
        def seek(self, offset, whence=0):
            return 44 + size if whence == os.SEEK_END else super().seek(offset)

    data, size = wav(PAIR[:1]), 25 * 3600 * 2 * RATE
    data[4:8], data[40:44] = (36 + size).to_bytes(4, "little"), size.to_bytes(4, "little")
    with pytest.raises(InputError, match=r"25\.0 hours"):
        load(Endless(data), progress=lambda *_: pytest.fail("decoding began"))


@pytest.mark.parametrize(
    ("name", "codec", "format", "rate"),
    [
        ("a.ulaw", "pcm_mulaw", "mulaw", 8000),
        ("A.ALAW", "pcm_alaw", "alaw", 8000),
        ("a.sln", "pcm_s16le", "s16le", 8000),
        ("a.sln48", "pcm_s16le", "s16le", 48_000),
        ("a.g722", "g722", "g722", 16_000),
        ("with-header.ulaw", "pcm_s16le", "wav", 16_000),
    ],
)
def test_telephony_files_without_a_header(tmp_path, name, codec, format, rate):
    path = write(tmp_path / name, PAIR[0], codec=codec, format=format, rate=rate)
    recording, audio = load(path)
    assert is_media(path)
    assert (recording.samples, recording.notes) == (PAIR.shape[1], ())
    assert likeness(audio[0, round(lag(audio[0], PAIR[0], 9)) :], PAIR[0]) > 0.95


def test_raw_samples_are_refused_with_the_way_out(tmp_path):
    (tmp_path / "a.raw").write_bytes(wav(PAIR[:1])[44:])
    with pytest.raises(InputError, match=r"a\.raw: has no header.*\.sln16"):
        load(tmp_path / "a.raw")


@pytest.mark.parametrize("rate", [16_000, 44_100])
def test_mp3_is_on_time_to_the_sample(tmp_path, rate):
    recording, audio = load(write(tmp_path / "a.mp3", PAIR[0], rate=rate))
    assert recording.samples == PAIR.shape[1]
    assert lag(audio[0], PAIR[0], 2) == pytest.approx(0, abs=0.1)


def test_bytes_and_file_objects(tmp_path):
    path = write(tmp_path / "talk.m4a", PAIR, codec="alac")
    data, expected = path.read_bytes(), load(path)[1]
    unseekable = SimpleNamespace(read=io.BytesIO(data).read)
    with path.open("rb") as file:
        for given in data, bytearray(data), memoryview(data), io.BytesIO(data), unseekable, file:
            recording, audio = load(given)
            assert np.array_equal(audio, expected)
            assert recording.sources[0].path is None
        assert (recording.name, file.closed) == ("talk", False)


@pytest.mark.parametrize("tag", [b"LIST\x04\0\0\0INFO", b"TAG" + bytes(125)])
def test_tags_after_the_samples_are_not_audio(tmp_path, tag):
    (tmp_path / "a.wav").write_bytes(wav(PAIR) + tag)
    assert load(tmp_path / "a.wav")[0].samples == PAIR.shape[1]


@pytest.mark.parametrize(("name", "codec"), [("a.mkv", "flac"), ("a.m4a", "aac")])
def test_every_stream_is_a_microphone(tmp_path, name, codec):
    third = cut(meeting()[2], 0, 13)
    recording, audio = load(write(tmp_path / name, PAIR, third, codec=codec))
    assert [(c.source, c.index, c.dropped) for c in recording.channels] == [(0, n, None) for n in range(3)]
    assert likeness(audio[2], third) > 0.95


@pytest.mark.parametrize(("name", "codec", "count"), [("a.wav", "pcm_s16le", 32), ("a.mkv", "pcm_s16le", 9)])
def test_more_than_eight_channels(tmp_path, name, codec, count):
    audio = np.stack([cut(meeting()[n % 4], 1 + n, 3 + n) for n in range(count)])
    found = load(write(tmp_path / name, audio, codec=codec))[1]
    assert min(likeness(found[n], audio[n]) for n in range(count)) > 0.999


@pytest.mark.parametrize(("name", "codec"), [("a.mkv", "flac"), ("a.mp4", "alac"), ("a.ts", "ac3")])
def test_audio_that_starts_after_the_picture(tmp_path, name, codec):
    recording, audio = load(write(tmp_path / name, PAIR, codec=codec, rate=32_000, delay=4.9, video=True))
    assert lag(cut(audio[0], 4.9), PAIR[0], 3) == pytest.approx(0, abs=0.01 * RATE)
    assert not cut(audio, 0, 4.8).any()
    assert recording.notes == ()


def test_a_picture_that_outlasts_the_sound_is_no_damage(tmp_path):
    assert load(write(tmp_path / "a.mkv", cut(PAIR, 0, 1), codec="flac", video=True))[0].notes == ()


@pytest.mark.parametrize(("name", "codec"), [("a.mkv", "flac"), ("a.webm", "libopus"), ("a.ts", "ac3")])
def test_a_gap_in_the_timestamps_stays_a_gap(tmp_path, name, codec):
    recording, audio = load(write(tmp_path / name, PAIR, codec=codec, rate=48_000, gap=(4, 2)))
    assert lag(audio[0], PAIR[0], 10) == pytest.approx(lag(audio[0], PAIR[0], 1), abs=0.001 * RATE)
    assert not cut(audio, 4.2, 5.9).any()
    assert "missing at 4." in recording.notes[0]


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "libmp3lame"), ("a.opus", "libopus"), ("a.ts", "ac3")])
def test_files_glued_end_to_end_play_through(tmp_path, name, codec):
    parts = [write(tmp_path / name, cut(PAIR, 0, 6), codec=codec, rate=48_000).read_bytes() for _ in range(2)]
    (tmp_path / name).write_bytes(b"".join(parts))
    recording, audio = load(tmp_path / name)
    assert recording.samples == pytest.approx(12 * RATE, abs=0.15 * RATE)
    assert abs(lag(cut(audio[0], 6), PAIR[0], 2)) < 0.1 * RATE
    assert load(tmp_path / name, start=8, end=11)[0].samples == 3 * RATE


def test_a_stream_that_changes_rate_and_channels(tmp_path):
    parts = [(cut(PAIR[0], 0, 6), 32_000), (cut(PAIR, 6, 12), 48_000)]
    data = b"".join(write(tmp_path / "a.ac3", x, codec="ac3", rate=rate).read_bytes() for x, rate in parts)
    (tmp_path / "a.ac3").write_bytes(data)
    audio = load(tmp_path / "a.ac3")[1]
    assert abs(lag(audio[0], PAIR[0], 2)) < 0.01 * RATE
    assert abs(lag(audio[1], PAIR[1], 8)) < 0.06 * RATE


@pytest.mark.parametrize(
    ("times", "starts"),
    [
        ([0, 7, 12], [0, 7, 12]),  # a gap
        ([0, 500, 10], [0, 5, 10]),  # a wrong timestamp, ahead
        ([0, -3, 10], [0, 5, 10]),  # and behind
        ([0, 0, 7], [0, 5, 12]),  # a reset, then a gap
        ([0, 4.9, 9.8], [0, 4.9, 9.8]),  # a sound card that runs fast
        ([4.9, None, 9999], [4.9, 9.9, 14.9]),  # none, and one beyond the end
    ],
)
def test_which_timestamps_are_believed(times, starts):
    assert place([Stamp(time, 5.0) for time in times], latest=1000) == pytest.approx(starts)


def test_standard_input_even_with_the_index_at_the_end(tmp_path, monkeypatch):
    data = write(tmp_path / "a.m4a", PAIR, codec="alac").read_bytes()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    recording, audio = load("-")
    assert likeness(audio[0], PAIR[0]) > EXACT
    assert recording.sources[0].path is None


@pytest.mark.parametrize(
    ("format", "codec"),
    [("aiff", "pcm_s16be"), ("aiff", "pcm_f32be"), ("w64", "pcm_s16le"), ("w64", "pcm_s24le")],
)
def test_a_file_that_was_written_to_a_pipe_has_no_sizes(format, codec):
    piped = io.BytesIO()
    pipe = SimpleNamespace(open=lambda mode: nullcontext(SimpleNamespace(write=piped.write)))
    write(pipe, PAIR, codec=codec, format=format)
    recording, audio = load(piped.getvalue())
    assert (recording.samples, recording.notes) == (PAIR.shape[1], ())
    assert likeness(audio[1], PAIR[1]) > EXACT


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[wav(PAIR)], daemon=True).start()
    assert likeness(load(tmp_path / "pipe")[1][0], PAIR[0]) > EXACT


@pytest.mark.parametrize(
    "array",
    [
        PAIR,
        PAIR.T,
        PAIR.astype(">f8"),
        PAIR * 32768,
        (PAIR * 32768).astype("i2").T,
        (PAIR * 2**31).astype("i4"),
    ],
)
def test_arrays_of_any_type_scale_and_orientation(array):
    before = array.copy()
    assert np.allclose(load(array)[1], load(PAIR)[1], atol=1e-4)
    assert np.array_equal(array, before)


@pytest.mark.parametrize("samples", [0, 1, 100, RATE // 10, RATE])
def test_next_to_no_audio(tmp_path, samples):
    audio = meeting()[:2, RATE : RATE + samples]
    (tmp_path / "a.wav").write_bytes(wav(audio))
    assert load(tmp_path / "a.wav")[0].samples == samples
    assert load([tmp_path / "a.wav"] * 2)[0].samples == samples
    assert load(audio[0])[0].samples == samples
