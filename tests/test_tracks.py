"""A track for each speaker: what is in it, and where it is written."""

import unicodedata
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from recordings import RATE, cut, meeting, noise, write
from scipy.signal import butter, sosfiltfilt

import diafuse
from diafuse import InputError, Result, Turn
from diafuse.audio.recording import open_recording
from diafuse.runtime import Runtime
from diafuse.separation.frames import HOP, envelope, samples_of, spectrum_of
from diafuse.separation.signals import separate
from diafuse.separation.writing import track_paths
from diafuse.simulate.mixing import convolve
from diafuse.simulate.room import Room

SECONDS = 14
TURNS = (Turn(0.0, 9.0, "Ann"), Turn(6.0, 13.0, "Bob"))
RESULT = Result(TURNS, end=SECONDS)
OVERLAP = (6.2, 8.8)


@pytest.fixture(scope="module")
def dry():
    """(speakers, samples): two of the example's voices, at the times of TURNS."""
    voices = np.zeros((2, SECONDS * RATE), np.float32)
    cut(voices[0], 0, 9)[:] = cut(meeting()[0], 56.6, 65.6)
    cut(voices[1], 6, 13)[:] = cut(meeting()[0], 19, 26)
    return voices * 0.03 / voices.std(axis=1, keepdims=True)


def in_a_room(dry, microphones):
    """Each speaker's image, (speakers, microphones, samples), and their noisy mixture."""
    room, rng = Room(np.array([5.0, 4, 3]), 0.3, np.array(microphones)), np.random.default_rng(0)
    seats = np.array([[[1.5, 2, 1.2]], [[3, 3, 1.2]]])
    paths = [room.responses(rng, seat)[0] for seat in seats]
    images = np.stack([convolve(*each)[:, : dry.shape[1]] for each in zip(dry, paths, strict=True)])
    return images, images.sum(axis=0) + noise(images.shape[1:], 3e-4)


def circle(count):
    return [[2.5 + 0.1 * np.cos(a), 2 + 0.1 * np.sin(a), 0.8] for a in 2 * np.pi * np.arange(count) / count]


def save(audio, folder, result=RESULT, sample_rate=RATE, **options):
    return diafuse.save_tracks(result, folder, audio=audio, sample_rate=sample_rate, **options)


def tracks_of(*arguments, **options):
    return np.stack([soundfile.read(path)[0] for path in save(*arguments, **options).values()])


def purity(sound, references, span):
    """Decibels by which the best-fitting reference, at any gain, stands above what else the sound holds."""
    sound, references = cut(sound, *span), np.atleast_2d(cut(references, *span))
    shares = (references @ sound) ** 2 / (np.square(references).sum(axis=1) * (sound @ sound))
    return 10 * np.log10(shares.max() / max(1 - shares.max(), 1e-9))


@pytest.mark.parametrize("microphones", [4, 12])
def test_an_array_parts_overlapping_speakers(dry, tmp_path, microphones):
    images, mixture = in_a_room(dry, circle(microphones))
    for track, own in zip(tracks_of(mixture, tmp_path), images, strict=True):
        best = max(purity(channel, image, OVERLAP) for channel, image in zip(mixture, own, strict=True))
        assert purity(track, own, OVERLAP) > best + 6


def test_the_signals_for_recognition_lose_the_other_speaker(dry):
    images, mixture = in_a_room(dry, circle(4))
    with open_recording(mixture, sample_rate=RATE) as recording:
        signals = np.hstack(list(separate(RESULT, recording, 0, Runtime(1))))
    for signal, own, other in zip(signals, images, images[::-1], strict=True):
        assert purity(signal, own, OVERLAP) > purity(signal, other, OVERLAP) + 20


def test_close_microphones_lose_their_bleed_whatever_their_gains(dry, tmp_path):
    images, mixture = in_a_room(dry, [[1.7, 2, 1.1], [3, 2.8, 1.1]])
    for speaker, track in enumerate(tracks_of(mixture * [[0.1], [1]], tmp_path)):
        own, bleed = images[speaker, speaker], images[1 - speaker, speaker]
        assert purity(track, own, OVERLAP) > 12
        assert purity(track, bleed, OVERLAP) < purity(mixture[speaker], bleed, OVERLAP) - 6


def test_one_channel_is_only_cut_to_the_turns(dry, tmp_path):
    mixture = dry.sum(axis=0, keepdims=True) + noise((1, dry.shape[1]), 1e-3)
    ann, bob = tracks_of(mixture, tmp_path)
    assert len(ann) == len(bob) == mixture.shape[1]
    assert purity(ann, mixture, (0, 9)) > 40 and purity(bob, mixture, (6, 13)) > 40  # across a block's edge
    assert not cut(ann, 9.4).any() and not cut(bob, 0, 5.7).any()


def test_headsets_come_out_no_worse_than_they_went_in(dry, tmp_path):
    images, mixture = in_a_room(dry, [[1.53, 2, 1.2], [3, 2.97, 1.2]])
    mixture = images.sum(axis=0) / 20 + noise(mixture.shape, 1e-5)
    for speaker, track in enumerate(tracks_of(mixture, tmp_path)):
        own = images[speaker, speaker]
        assert purity(track, own, OVERLAP) > purity(mixture[speaker], own, OVERLAP) > 20


def test_a_person_who_is_counted_twice_does_not_cancel_themself(dry, tmp_path):
    images, _ = in_a_room(dry, circle(4))
    mixture = images[0] + noise(images.shape[1:], 3e-4)
    for track in tracks_of(mixture, tmp_path, Result((Turn(0, 6, "A"), Turn(3, 9, "B")), end=SECONDS)):
        assert purity(track, mixture, (3, 6)) > 20


@pytest.mark.parametrize(
    "formats",
    [
        [(48_000, "PCM_24"), (44_100, "PCM_16")],
        [(16_000, "PCM_16"), (96_000, "FLOAT")],
        [(8_000, "PCM_16"), (16_000, "PCM_24")],
    ],
)
def test_isolated_tracks_pass_through_untouched(dry, tmp_path, formats):
    """Between turns too, with their noise, DC offset and clipping."""
    files = [tmp_path / "b.wav", tmp_path / "a.wav"]
    for file, voice, (rate, subtype) in zip(files, dry, formats, strict=True):
        audio = soxr.resample(6 * voice, RATE, rate)
        soundfile.write(file, (audio + noise(len(audio), 1e-4) + 0.01).clip(-1, 1), rate, subtype)
    paths = diafuse.save_tracks(RESULT, tmp_path / "tracks", audio=files[::-1]).values()
    for path, file, (rate, subtype) in zip(paths, files, formats, strict=True):
        assert (soundfile.info(path).samplerate, soundfile.info(path).subtype) == (rate, subtype)
        assert np.array_equal(soundfile.read(path)[0], soundfile.read(file)[0])


@pytest.mark.parametrize("rate", [8_000, 44_100])
def test_a_track_has_its_microphones_band_level_and_timing(dry, tmp_path, rate):
    """Each voice is given sibilants above 8 kHz, if the rate has room for them."""
    images, _ = in_a_room(dry, [[1.7, 2, 1.1], [3, 2.8, 1.1]])
    images = np.stack([soxr.resample(image.T / 8, RATE, rate).T for image in images])
    if rate > RATE:
        treble = sosfiltfilt(butter(8, 4000, "high", fs=rate, output="sos"), images)
        images += treble * np.cos(2 * np.pi * 15_000 / rate * np.arange(images.shape[2]))
    mixture = images.sum(axis=0)[:, :-1] + noise((2, images.shape[2] - 1), 1e-5)
    ann, bob = (soundfile.read(path)[0] for path in save(mixture, tmp_path, sample_rate=rate).values())
    assert len(ann) == len(bob) == mixture.shape[1]
    for track, microphone, (start, stop) in [(ann, mixture[0], (1, 5)), (bob, mixture[1], (10, 13))]:
        span = slice(start * rate, stop * rate)
        for order in (0, 4):  # the second is mostly the top of the band
            assert (
                np.diff((track - microphone)[span], order).std()
                < 0.1 * np.diff(microphone[span], order).std()
            )
    overlap = slice(6 * rate, 9 * rate)
    assert (ann - images[0, 0, :-1])[overlap].std() < 0.7 * images[1, 0, overlap].std()


@pytest.mark.parametrize(("turn_down", "floor"), [(None, 0), (20, 0.1), (0, 1)])
def test_between_turns_a_track_fades_to_silence_or_is_turned_down(dry, tmp_path, turn_down, floor):
    mixture = soxr.resample(dry.sum(axis=0), RATE, 22_050)
    mixture += noise(len(mixture), 1e-3)
    path = save(mixture, tmp_path, sample_rate=22_050, turn_down=turn_down)["Ann"]
    gains = soundfile.read(path)[0] / mixture
    assert np.allclose(gains[: 9 * 22_050], 1) and np.allclose(gains[round(9.4 * 22_050) :], floor)
    assert np.abs(np.diff(gains)).max() < 1 / 800  # no edge is shorter than 36 ms


@pytest.mark.parametrize("turn_down", [-3, float("nan"), "6"])
def test_turning_down_takes_only_decibels(dry, tmp_path, turn_down):
    with pytest.raises(InputError, match="turn-down"):
        save(dry, tmp_path, turn_down=turn_down)


@pytest.mark.parametrize(
    ("parts", "options", "lead"),
    [
        (1, {"start": 1.23456, "end": 12}, 0),
        (1, {"offsets": [2.5]}, 110_250),
        (2, {"join": True}, 0),
    ],
)
def test_a_track_lies_on_the_results_clock_to_the_sample(dry, tmp_path, parts, options, lead):
    audio = (soxr.resample(dry.sum(axis=0), RATE, 44_100) * 32767).astype(np.int16)
    audio[::50_000] = -32768
    files = [tmp_path / f"{number}.flac" for number in range(parts)]
    for file, part in zip(files, np.split(audio, [300_001][: parts - 1]), strict=True):
        soundfile.write(file, part, 44_100)
    with open_recording(files, **options) as opened:
        span = {"start": opened.start, "end": opened.start + opened.samples / RATE}
        result = Result((Turn(3, 9, "Ann"),), sources=opened.sources, channels=opened.channels, **span)
    track = soundfile.read(diafuse.save_tracks(result, tmp_path)["Ann"], dtype="int16")[0][lead:]
    first, last = round(options.get("start", 0) * 44_100), options.get("end", SECONDS) * 44_100
    assert len(track) == last and np.array_equal(track[first + 1 :], audio[first + 1 : last])
    assert not track[: max(first - 1, 0)].any()


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.booleans(), min_size=1, max_size=12), st.integers(-2 * HOP, 14 * HOP))
def test_the_envelope_is_what_overlap_add_leaves_of_kept_frames(kept, first):
    ones = SimpleNamespace(read=lambda start, stop: np.ones((1, stop - start), np.float32))
    frames = np.flatnonzero([*kept, True])
    expected = np.pad(samples_of(spectrum_of(ones, frames)[:, 0], frames), (HOP, 0))[first + 2 * HOP :]
    assert np.allclose(
        envelope(np.array([*kept, True]), first / HOP, 1 / HOP, 3000), expected[:3000], atol=1e-3
    )


def test_each_turn_gets_the_microphone_that_records_it_best(dry):
    """Ann moves from the third microphone to the second, which is Bob's. The first is dead."""
    time = np.arange(dry.shape[1]) / RATE
    ann = dry[0] * np.where(time < 4, [[0.1], [1]], [[1], [0.1]])
    bob = np.stack([dry[1], 0.1 * np.roll(dry[1], 40)]) * (time > 9)
    heard = (ann + bob + noise(dry.shape, 1e-4)) * [[1], [0.05]]
    turns = Turn(0, 4, "Ann"), Turn(4, 9, "Ann"), Turn(9, 12.8, "Bob"), Turn(12.8, 13, "Bob")
    result = Result(turns, end=SECONDS)
    channels = diafuse.best_channels(result, audio=np.vstack([0 * dry[0], heard]), sample_rate=RATE)
    assert [(each.source, each.index) for each in channels] == [(0, 2), (0, 1), (0, 1), (0, 1)]


def test_a_call_loses_the_loudspeakers_echo(dry, tmp_path):
    room = dry[0] + 0.4 * np.roll(dry[1], RATE // 10) + noise(dry.shape[1], 1e-4)
    near, far = tracks_of(np.stack([room, dry[1]]), tmp_path)
    assert purity(far, dry[1], OVERLAP) > 30
    assert purity(near, dry[0], OVERLAP) > purity(room, dry[0], OVERLAP) + 6


@pytest.mark.parametrize("dead", range(3))
def test_a_microphone_that_stops_silences_nobody(dry, tmp_path, dead):
    images, mixture = in_a_room(dry, circle(3))
    cut(mixture[dead], 11.5)[:] = 0
    assert purity(tracks_of(mixture, tmp_path)[1], images[1], (11.6, 13)) > 6


def test_odd_turns_still_give_sound(dry, tmp_path):
    """Nobody is ever silent, one speaker is never alone, and another talks after the recording's end."""
    turns = (Turn(0, SECONDS, "Ann"), Turn(6, 9, "Bob"), Turn(20, 21, "Cy"))
    ann, bob, cy = tracks_of(in_a_room(dry, circle(2))[1], tmp_path, Result(turns, end=21))
    assert cut(ann, 1, 5).std() > 0.01 and cut(bob, 6, 9).std() > 0.003 and not cy.any()


def test_a_rare_speaker_keeps_their_level(dry, tmp_path):
    """A channel's gain is set by its loudest hundredth, which here is all background."""
    audio = noise((1, 60 * RATE), 1e-3)
    cut(audio, 30, 30.4)[:] += cut(dry[0], 2, 2.4)
    result = Result((Turn(30, 30.4, "Ann"),), end=60)
    [track] = tracks_of(audio, tmp_path, result)
    assert np.allclose(cut(track, 30, 30.4), cut(audio[0], 30, 30.4), atol=1e-6)
    with open_recording(audio, sample_rate=RATE) as recording:
        signal = np.hstack(list(separate(result, recording, 0, Runtime(1))))
    assert signal.shape == audio.shape and 0.05 < np.abs(signal).max() < 0.9


def test_threads_change_nothing(dry, tmp_path):
    mixture = in_a_room(dry, circle(2))[1]
    assert np.array_equal(*(tracks_of(mixture, tmp_path, threads=count) for count in (1, 3)))


def test_no_speech_gives_no_tracks(tmp_path):
    assert diafuse.save_tracks(Result(()), tmp_path) == {}


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.text("aA/\\.-é\u0301\0\n?", min_size=1) | st.text(min_size=1), max_size=6, unique=True))
def test_any_names_give_distinct_files_in_the_folder(names):
    names = [name for name in [*names, "../x", "NUL", "語" * 200, "\udc80"] if name.strip()]
    paths = track_paths(list(dict.fromkeys(names)), Path("nowhere"), []).values()
    assert {path.parent for path in paths} == {Path("nowhere")}
    assert len({unicodedata.normalize("NFC", path.name).casefold() for path in paths}) == len(set(names))
    assert all(len(path.name.encode()) < 256 and path.name[0] not in ".-" for path in paths)
    assert "NUL.wav" not in {path.name for path in paths}


def test_inputs_and_links_are_never_written_over(dry, tmp_path):
    recording, precious = write(tmp_path / "Ann.wav", dry), tmp_path / "precious"
    precious.write_text("kept")
    (tmp_path / "Bob.wav").symlink_to(precious)
    before = recording.read_bytes()
    for _ in range(2):
        paths = diafuse.save_tracks(RESULT, tmp_path, audio=recording)
        assert [path.name for path in paths.values()] == ["Ann (2).wav", "Bob (2).wav"]
    assert recording.read_bytes() == before and precious.read_text() == "kept"


def test_only_unedited_tracks_are_replaced_unless_forced(dry, tmp_path):
    def names(**options):
        return [path.name for path in save(dry, tmp_path, **options).values()]

    original = write(tmp_path / "Bob.wav", dry[0]).read_bytes()
    assert names() == names() == ["Ann.wav", "Bob (2).wav"]
    edited = write(tmp_path / "Ann.wav", dry[0] / 2).read_bytes()
    assert names() == ["Ann (2).wav", "Bob (2).wav"]
    assert [(tmp_path / name).read_bytes() for name in ("Ann.wav", "Bob.wav")] == [edited, original]
    assert names(force=True) == ["Ann.wav", "Bob.wav"]


def test_a_failure_leaves_earlier_tracks_as_they_were(dry, tmp_path):
    def interrupt(stage, done):
        if stage == "tracks" and done == 1:
            raise KeyboardInterrupt

    before = {path: path.read_bytes() for path in save(dry, tmp_path).values()}
    with pytest.raises(KeyboardInterrupt):
        save(dry / 2, tmp_path, progress=interrupt)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_run_and_convert_write_the_same_tracks_on_the_results_clock(command, clip, tmp_path):
    saved, first, second = tmp_path / "r.json", tmp_path / "first", tmp_path / "second"
    options = "--start", 8, "--end", 17, "--rename", "SPEAKER_00=../Ann"
    assert command("run", clip, *options, "-o", saved, "--tracks", first)[0] == 0
    assert command("convert", saved, "--exclusive", "--tracks", second)[0] == 0
    files = [{path.name: path.read_bytes() for path in folder.iterdir()} for folder in (first, second)]
    assert files[0] == files[1] and len(files[0]) == len(diafuse.load(saved).speakers)
    sound = soundfile.read(first / "_._Ann.wav")[0]
    assert len(sound) == 17 * RATE and not cut(sound, 0, 8).any()
    assert purity(sound, meeting(), (8.2, 9.5)) > 5


def test_the_recording_is_asked_for_before_anything_is_written(command, clip, tmp_path):
    labels, output = tmp_path / "labels.rttm", tmp_path / "out.csv"
    Result((Turn(1, 6, "Linda"),)).save(labels)
    status, _, error = command("convert", labels, "-o", output, "--tracks", tmp_path)
    assert status == 1 and "--audio" in error and not output.exists()
    assert command("convert", labels, "--audio", clip, "--tracks", tmp_path)[0] == 0
    assert soundfile.info(tmp_path / "Linda.wav").duration == 20
    assert "is a file" in command("run", clip, "--tracks", labels)[2]


def test_a_missing_recording_is_a_clear_error(clip, tmp_path):
    moved = tmp_path / "moved.wav"
    moved.write_bytes(clip.read_bytes()[:-2] + b"\1\1")  # so that no copy is to be found elsewhere
    replace(diafuse.diarize(moved, method="mvbic", end=3), turns=TURNS).save(tmp_path / "r.json")
    moved.unlink()
    with pytest.raises(InputError, match="missing or has changed"):
        diafuse.save_tracks(diafuse.load(tmp_path / "r.json"), tmp_path)
