"""Recorders that start apart, drift and lose audio end up on one clock."""

import numpy as np
import pytest
from recordings import (
    RATE,
    cut,
    drifted,
    lag,
    likeness,
    load,
    meeting,
    noise,
    solo,
    without,
    write,
    write_each,
)

from diafuse.audio.align.turn_taking import STEP, Talk, place
from diafuse.audio.splice import interpolate
from diafuse.audio.track import Scratch, Track
from diafuse.errors import InputError
from diafuse.simulate.conversation import plan_meeting

A, B, C, D = meeting()
SECONDS = len(A) / RATE
ACOUSTIC = 0.008  # seconds that sound takes across the table, which no alignment can know


def assert_steady(found, original, times, within=0.5):
    """One delay against the same microphone's true audio, all the way through."""
    lags = [lag(found, original, at) for at in times]
    assert np.ptp(lags) <= within
    assert abs(lags[0]) < ACOUSTIC * RATE


def test_interpolation_against_a_sine():
    track = Track(Scratch(), 64_000)
    track.put(0, np.sin(0.9 * np.arange(64_000)))
    expected = np.sin(0.9 * (1000.37 + 1.0001 * np.arange(50_000)))
    assert np.abs(interpolate(track, 1000.37, 1.0001, 50_000) - expected).max() < 0.025


def test_a_file_for_each_channel_is_not_shifted(tmp_path):
    rates = {0: 16_000, 1: 44_100, 2: 48_000, 3: 22_050}
    recording, audio = load([write(tmp_path / f"{n}.wav", meeting()[n], rate=rates[n]) for n in (2, 0, 3, 1)])
    assert {(source.offset, source.drift_ppm) for source in recording.sources} == {(0, 0)}
    assert min(likeness(row, meeting()[n]) for row, n in zip(audio, (2, 0, 3, 1), strict=True)) > 0.999
    assert (recording.name, recording.notes) == (tmp_path.name, ())


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0)])
def test_late_starts_and_drift_in_any_order(tmp_path, order):
    paths = write_each(tmp_path, cut(A, 0, 60), drifted(cut(B, 37), 100), -0.1 * drifted(cut(C, 4), -60))
    recording, audio = load([paths[n] for n in order])
    sources, audio = [recording.sources[n] for n in order], audio[list(order)]
    assert [source.offset for source in sources] == pytest.approx([0, 37, 4], abs=ACOUSTIC)
    assert [source.drift_ppm for source in sources] == pytest.approx([0, 100, -60], abs=2)
    assert recording.samples / RATE == pytest.approx(SECONDS, abs=ACOUSTIC)
    assert_steady(audio[0], A, (2, 57), within=0)
    assert_steady(audio[1], B, (40, 53, 66), within=0.7)
    assert_steady(-audio[2], C, (7, 25, 42, 66))
    assert not cut(audio[1], 0, 36.99).any()


def test_ten_minutes_apart(tmp_path):
    earlier = np.tile(D[::-1], 9)[: 600 * RATE]
    recording, _ = load(write_each(tmp_path, drifted(B, 100), np.concatenate([earlier, A])))
    assert [source.offset for source in recording.sources] == pytest.approx([600, 0], abs=ACOUSTIC)
    assert recording.sources[0].drift_ppm == pytest.approx(100, abs=1)


def test_a_chain_of_recorders_and_the_channels_of_one_stay_together(tmp_path):
    paths = write_each(tmp_path, cut(D, 45), cut(A, 0, 30), drifted(cut(meeting()[1:3], 10, 65), 50))
    recording, audio = load(paths)
    assert [source.offset for source in recording.sources] == pytest.approx([45, 0, 10], abs=2 * ACOUSTIC)
    assert lag(audio[2], B, 30) == pytest.approx(lag(audio[3], C, 30), abs=0.04)


@pytest.mark.parametrize(("loser", "seconds"), [(0, 0.2), (1, 0.2), (0, 12), (1, 12)])
def test_a_lost_stretch_is_put_back(tmp_path, loser, seconds):
    takes = [A, drifted(cut(B, 3), 100), drifted(cut(C, 5), -30)]
    takes[loser] = without(takes[loser], 30 - 3 * loser, seconds)
    recording, audio = load(write_each(tmp_path, *takes))
    for found, original in zip(audio, (A, B, C), strict=True):
        # Over a long loss heads move, and a minute of talk cannot tell that from the clock.
        assert_steady(found, original, (7, 26, 32.5 + seconds, 66), within=1 if seconds < 1 else 24)
    [note] = recording.notes
    assert f"mic{loser}.wav: the recorder lost {seconds:.2f} s at " in note
    assert float(note.split()[-2]) == pytest.approx(30, abs=0.5)


def test_times_on_the_clock_of_a_chosen_file(tmp_path):
    late = without(drifted(cut(B, 10), 100), 30, 0.2)
    paths = write_each(tmp_path, A, late)
    recording, audio = load(paths, clock=paths[1])
    assert [source.offset for source in recording.sources] == pytest.approx([-10, 0], abs=ACOUSTIC)
    assert [source.drift_ppm for source in recording.sources] == pytest.approx([-100, 0], abs=1)
    assert recording.start == 0
    assert likeness(audio[1], late) > 0.99999
    assert_steady(audio[0], without(drifted(cut(A, 10), 100), 30, 0.2), (3, 55), within=1)
    assert "10.0 s before" in recording.notes[0]


def test_a_time_range_of_several_files(tmp_path):
    paths = write_each(tmp_path, cut(B, 20), A)
    recording, audio = load(paths, start=30, end=40, channels=[1])
    assert (recording.start, audio.shape) == (30, (1, 10 * RATE))
    assert abs(lag(audio[0], cut(B, 30), 4)) < ACOUSTIC * RATE


def test_threads_change_nothing(tmp_path):
    paths = write_each(tmp_path, A, drifted(cut(B, 9), 80))
    assert np.array_equal(load(paths, threads=1)[1], load(paths, threads=4)[1])


def test_audio_that_repeats_is_aligned_once(tmp_path):
    paths = write_each(tmp_path, np.tile(A, 3), drifted(cut(np.tile(B, 3), 8), 40))
    recording, _ = load(paths)
    assert (recording.sources[1].offset, recording.notes) == (pytest.approx(8, abs=ACOUSTIC), ())


def test_a_recorder_in_noise_and_one_that_is_soon_muted(tmp_path):
    muted = cut(C, 2).copy()
    cut(muted, 10)[:] = 0
    paths = write_each(tmp_path, A, cut(B + noise(len(B), B.std()), 11), muted, np.zeros(RATE * 9))
    recording, _ = load(paths)
    assert [source.offset for source in recording.sources] == pytest.approx([0, 11, 2, 0], abs=ACOUSTIC)
    assert [channel.dropped for channel in recording.channels] == [None, None, None, "silent"]


def test_a_loudspeakers_echo_is_no_late_start(tmp_path):
    far = solo("John")
    recording, _ = load(write_each(tmp_path, solo("Linda", "Cori") + 0.3 * np.roll(far, 1280), far))
    assert [source.offset for source in recording.sources] == [0, 0]


@pytest.mark.parametrize("floor", [0, 1e-3])
def test_isolated_tracks_start_together(tmp_path, floor):
    tracks = [solo(name) + noise(len(A), floor, n) for n, name in enumerate(("Linda", "John", "Cori"))]
    recording, _ = load(write_each(tmp_path, *tracks))
    assert [source.offset for source in recording.sources] == [0, 0, 0]
    assert (recording.channel_count, recording.notes) == (3, ())


def conversation(seed, seconds, speakers, heated=False):
    """A track for each person, in which noise stands for their talk: (speakers, samples)."""
    tracks = noise((speakers, seconds * RATE), 1e-4, seed)
    for start, end, speaker in plan_meeting(np.random.default_rng(seed), seconds, speakers, heated):
        cut(tracks[speaker], start, end)[:] *= 1000
    return tracks


def talk(seed, seconds, speakers, heated=False):
    active = np.zeros((speakers, seconds * RATE // STEP), bool)
    for start, end, speaker in plan_meeting(np.random.default_rng(seed), seconds, speakers, heated):
        active[speaker, round(start * RATE / STEP) : round(end * RATE / STEP)] = True
    return [Talk(f"{seed}-{n}", seconds * RATE, each) for n, each in enumerate(active)]


@pytest.mark.parametrize(("late", "early", "within"), [(2, 0, 0), (7.5, 0, 0), (31, 12, 0.5)])
def test_a_guest_who_starts_late_is_placed_by_turn_taking(late, early, within):
    host, guest = conversation(1, 300, 2)
    recording, _ = load([cut(guest, late, 300 - early), host], sample_rate=RATE)
    assert [source.offset for source in recording.sources] == pytest.approx([late, 0], abs=within)
    [note] = recording.notes
    assert note.startswith("array 1: ") and "by its turns" in note


def test_a_late_start_that_is_not_clear_is_remarked_on():
    host, guest = conversation(3, 20, 2)
    recording, _ = load([host, cut(guest, 2)], sample_rate=RATE)
    assert recording.sources[1].offset == 0
    assert "array 2" in recording.notes[0] and "--offsets" in recording.notes[0]


def test_isolated_tracks_full_of_crosstalk_are_one_meeting():
    for seed in range(60):
        starts, _ = place(talk(seed, 120 + 60 * (seed % 4), 2 + seed % 3, heated=True))
        assert not any(starts)


def test_long_isolated_tracks_of_different_meetings_are_refused():
    with pytest.raises(InputError, match="different meetings"):
        place([talk(seed, 1800, 2)[0] for seed in (0, 1)])


def test_consecutive_parts_need_join(tmp_path):
    paths = write_each(tmp_path, cut(meeting(), 0, 35.3), cut(meeting(), 35.3))
    with pytest.raises(InputError, match=r"mic0.wav and .*mic1.wav .*batch.*--join.*--offsets"):
        load(paths)
    recording, audio = load(paths, join=True)
    assert np.allclose(audio, load(meeting())[1], atol=1e-4)
    assert [source.offset for source in recording.sources] == [0, 35.3]
    with pytest.raises(InputError, match="as many channels"):
        load([paths[0], write(tmp_path / "mono.wav", A[:RATE])], join=True)


def test_different_meetings_are_refused_unless_placed_by_hand(tmp_path):
    paths = write_each(tmp_path, A, cut(B, 5), C[::-1])
    with pytest.raises(InputError, match="different meetings"):
        load(paths)
    recording, audio = load(paths, offsets=[-1, 4, 1.5])
    assert [source.offset for source in recording.sources] == [0, 5, 2.5]
    assert likeness(cut(audio[1], 5), cut(B, 5)) > 0.99999
