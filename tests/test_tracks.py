"""A track for each speaker: what is in it, and where it is written."""

import shutil
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from recordings import RATE, cut, meeting, noise, write

import diafuse
from diafuse import InputError, Result, Turn, batch
from diafuse.separation.writing import track_paths, write_tracks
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


def tracks_of(audio, folder, result=RESULT, **options):
    paths = diafuse.save_tracks(result, folder, audio=audio, sample_rate=RATE, **options)
    return np.stack([soundfile.read(path)[0] for path in paths.values()])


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


def test_isolated_tracks_come_back_as_they_are(dry, tmp_path):
    for track, own in zip(tracks_of(dry[::-1], tmp_path), dry, strict=True):
        assert purity(track, own, (0, SECONDS)) > 30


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


def test_a_rare_speaker_is_not_clipped(dry, tmp_path):
    """A channel's gain is set by its loudest hundredth, which here is all background."""
    audio = noise((1, 60 * RATE), 1e-3)
    cut(audio, 30, 30.4)[:] += cut(dry[0], 2, 2.4)
    [track] = tracks_of(audio, tmp_path, Result((Turn(30, 30.4, "Ann"),), end=60))
    assert 0.05 < np.abs(track).max() < 0.9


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


def test_a_failure_leaves_earlier_tracks_as_they_were(tmp_path):
    def blocks():
        yield np.zeros((2, 100))
        raise KeyboardInterrupt

    (tmp_path / "a.wav").write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        write_tracks([tmp_path / "a.wav", tmp_path / "b.wav"], 0, blocks())
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.wav": "earlier"}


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
    assert "not a pipe" in command("run", "-", "--tracks", tmp_path)[2]
    assert "is a file" in command("run", clip, "--tracks", labels)[2]


def test_a_missing_recording_is_a_clear_error(clip, tmp_path):
    moved = Path(shutil.copy(clip, tmp_path / "moved.wav"))
    replace(diafuse.diarize(moved, method="mvbic", end=3), turns=TURNS).save(tmp_path / "r.json")
    moved.unlink()
    with pytest.raises(InputError, match="missing or has changed"):
        diafuse.save_tracks(diafuse.load(tmp_path / "r.json"), tmp_path)


def test_a_batch_redoes_missing_tracks(clip, tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "LocalExecutor", ThreadPoolExecutor)

    def done(tracks):
        return diafuse.diarize_folder(clip.parent, tmp_path, method="mvbic", end=4, tracks=tracks).done

    assert [done(False), done(True), done(True)] == [("clip",), ("clip",), ()]
    (tmp_path / "clip.tracks" / "SPEAKER_00.wav").unlink()
    assert done(True) == ("clip",)
