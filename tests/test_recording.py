"""A recording's name, its options, and reading from it."""

import io
import os

import numpy as np
import pytest
from recordings import RATE, cut, likeness, load, meeting, write, write_each

from diafuse.audio import track
from diafuse.audio.recording import open_recording
from diafuse.errors import InputError
from diafuse.runtime import Runtime

PAIR = cut(meeting()[:2], 0, 13)
EXACT = 0.99999


def test_a_list_of_arrays_is_a_recorder_each():
    recording, _ = load([meeting()[:2], cut(meeting()[2], 7.5)], sample_rate=RATE)
    assert [(c.source, c.index) for c in recording.channels] == [(0, 0), (0, 1), (1, 0)]
    assert [source.offset for source in recording.sources] == pytest.approx([0, 7.5], abs=0.01)


@pytest.mark.parametrize("folder", ["ES2004a", "ES2004a/audio", "ES2004a/Audio Files/wav"])
def test_several_files_are_named_after_their_meeting(tmp_path, folder):
    (tmp_path / folder).mkdir(parents=True)
    assert load(write_each(tmp_path / folder, *cut(PAIR, 0, 2)))[0].name == "ES2004a"


@pytest.mark.parametrize("name", ["a.flac", "a.wav", "a.mp3"])
def test_a_time_range_keeps_the_clock(tmp_path, name):
    recording, audio = load(write(tmp_path / name, meeting()[0]), start=31.5, end=40)
    assert (recording.start, recording.samples, recording.notes) == (31.5, 8.5 * RATE, ())
    assert recording.sources[0].duration == pytest.approx(meeting().shape[1] / RATE, abs=0.01)
    assert likeness(audio[0], cut(meeting()[0], 31.5)) > 0.95


def test_choosing_channels(example):
    recording, audio = load(example, channels=[4, 2], end=5)
    assert [channel.dropped for channel in recording.channels] == ["not chosen", None, "not chosen", None]
    assert likeness(audio[1], meeting()[3]) > EXACT


def test_reading_outside_gives_zeros():
    with open_recording(PAIR + 0.1, sample_rate=RATE) as recording:
        whole, wide = recording.read(0, recording.samples), recording.read(-70_000, recording.samples + 9)
        assert np.array_equal(wide, np.pad(whole, ((0, 0), (70_000, 9))))
        assert np.array_equal(recording.read(63_990, 64_010), whole[:, 63_990:64_010])
        assert not recording.read(10**7, 10**7 + 5).any()


def test_threads_and_the_scratch_file_change_nothing(example, tmp_path, monkeypatch):
    expected = load(example, threads=1)[1]
    monkeypatch.setattr(track, "MEMORY_BYTES", 1 << 20)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with open_recording(example, runtime=Runtime(3)) as recording:
        assert np.array_equal(recording.read(0, recording.samples), expected)
        assert os.name == "nt" or not list(tmp_path.iterdir())  # nothing for a kill to leave behind
    with pytest.raises(ValueError, match="closed"):
        recording.read(0, 1)


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        (PAIR, {"sample_rate": None}, "sample_rate"),
        (PAIR, {"sample_rate": 16}, "16 Hz"),
        (PAIR[None], {}, r"\(channels, samples\)"),
        (PAIR.astype(complex), {}, "complex"),
        (np.zeros((65, 1000)), {}, "65 channels"),
        (np.r_[PAIR[0], np.nan], {}, "NaN"),
        (PAIR, {"channels": [0]}, "1 to 2"),
        (PAIR, {"channels": [3]}, "1 to 2"),
        (PAIR, {"start": 20}, "--start 20"),
        (PAIR, {"start": 5, "end": 5}, "--start 5"),
        (PAIR, {"start": np.nan}, "--start nan"),
        ([], {}, "give a path.*nothing"),
        (None, {}, "give a path.*got NoneType"),
        (7, {}, "got int"),
        ({"array": PAIR}, {}, "got dict"),
        ([0.1, 0.2], {"sample_rate": RATE}, "got a list of float"),
        ([PAIR], {"sample_rate": "16k"}, "sample_rate"),
        ([PAIR, PAIR[None]], {"sample_rate": RATE}, "array 2: the shape"),
        (b"", {}, "the bytes: the file is empty"),
        (b"minutes" * 99, {}, "the bytes: not audio"),
        (io.StringIO("text"), {}, "binary mode"),
        ("a\0b", {}, "null"),
        (["-", "-"], {}, "only once"),
        (["a", "b"], {"offsets": [0]}, "2, not 1"),
        (["a", "b"], {"offsets": [0, 1], "join": True}, "--join"),
        (["a", "b"], {"clock": "c"}, "--clock"),
    ],
)
def test_requests_that_make_no_sense(inputs, options, message):
    with pytest.raises(InputError, match=message):
        load(inputs, **options)
