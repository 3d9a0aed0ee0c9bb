"""Names from voices and from files."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from recordings import RATE, cut, meeting, noise, solo, write

import diafuse
from diafuse import InputError, ModelError, Result, Turn, batch
from diafuse.speakers.matching import with_known_names
from diafuse.speakers.voices import Voices

ANN, BOB, CY, OTHER = np.eye(4)


def unit(vector):
    return tuple(vector / np.linalg.norm(vector))


def like(voice, cosine, rest=OTHER):
    return cosine * voice + np.sqrt(1 - cosine**2) * rest


def named(vectors, labels=None, step=10, **known):
    """The names of speakers who talk for 5 s each, `step` seconds apart, and the notes."""
    labels = labels or [f"SPEAKER_{number:02}" for number in range(len(vectors))]
    turns = tuple(Turn(step * n, step * n + 5, label) for n, label in enumerate(labels))
    result = Result(turns, method="fused", embeddings=dict(zip(labels, map(unit, vectors), strict=True)))
    result = with_known_names(result, Voices({name: unit(vector) for name, vector in known.items()}))
    return [turn.speaker for turn in result.turns], result.notes


def test_a_stranger_stays_anonymous_and_an_absent_name_unused():
    assert named([like(BOB, 0.8), like(ANN, 0.6)], Ann=ANN, Bob=BOB, Cy=CY) == (["Bob", "SPEAKER_01"], ())


def test_a_name_goes_to_the_best_match_only():
    assert named([like(ANN, 0.78, CY), like(ANN, 0.85)], Ann=ANN)[0] == ["SPEAKER_00", "Ann"]


def test_one_voice_in_two_speakers_shares_a_name_unless_they_talk_at_once():
    halves = [like(ANN, 0.9), like(ANN, 0.8)]
    assert named(halves, Ann=ANN)[0] == ["Ann", "Ann"]
    assert named(halves, step=2, Ann=ANN)[0] == ["Ann", "SPEAKER_01"]


def test_a_tie_names_nobody_and_says_so():
    names, [note] = named([ANN + BOB], Ann=ANN, Bob=BOB)
    assert names == ["SPEAKER_00"] and "both Ann and Bob" in note


def test_names_already_given_stay_and_are_not_given_again():
    assert named([BOB, ANN], ["Ann", "SPEAKER_01"], Ann=ANN, Bob=BOB)[0] == ["Ann", "SPEAKER_01"]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 10**6))
def test_the_order_of_the_voices_changes_nothing(seed):
    vectors = np.random.default_rng(seed).normal(size=(9, 3))
    known = dict(zip("abcd", vectors[5:], strict=True))
    assert named(vectors[:5], **known) == named(vectors[:5], **dict(reversed(known.items())))


def who(result, *times):
    return [next(turn.speaker for turn in result.turns if turn.start < time < turn.end) for time in times]


@pytest.fixture(scope="module")
def reference(example):
    """The example's true turns, under labels that say nothing."""
    return diafuse.load(example.with_suffix(".rttm")).rename({"Linda": "a", "John": "b", "Cori": "c"})


def test_files_name_their_speakers_despite_bleed_and_gains(reference, tmp_path):
    dry = np.stack([solo(name) for name in ("Linda", "John", "Cori")])
    heard = (0.25 + 0.75 * np.eye(3)) @ dry * [[1], [0.1], [0.5]] + noise(dry.shape, 1e-4)
    files = [write(tmp_path / f"{n}.wav", a) for n, a in zip(("Linda", "John v2.1"), heard, strict=False)]
    result = diafuse.name_speakers(reference, name_by_file=True, audio=files)
    assert who(result, 3, 8, 14) == ["Linda", "John v2.1", "c"]  # the third has no microphone


def test_a_shared_file_names_nobody(reference, tmp_path):
    files = write(tmp_path / "studio.wav", solo("Linda", "John")), write(tmp_path / "Cori.wav", solo("Cori"))
    result = diafuse.name_speakers(reference, name_by_file=True, audio=files)
    assert who(result, 3, 8, 14) == ["a", "b", "Cori"]
    assert "studio.wav: holds several speakers" in result.notes[0]


def test_the_command_names_isolated_tracks(command, tmp_path):
    files = [write(tmp_path / f"{name}.wav", cut(solo(name), 0, 10)) for name in ("John", "Linda")]
    options = "--offsets", "0,0", "--speakers", 2, "--name-by-file", "-o", tmp_path / "r.json"
    assert command("run", *files, *options)[0] == 0
    assert diafuse.load(tmp_path / "r.json").speakers == ("Linda", "John")


def test_voices_need_a_model_and_say_so_before_reading_the_meeting(tmp_path):
    with pytest.raises(ModelError, match="--voices needs the voice model"):
        diafuse.diarize("not even there.wav", voices=tmp_path)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """Linda and John, from after the clip's end, among files that are no samples."""
    folder = tmp_path_factory.mktemp("voices")
    write(folder / "Linda Lée.wav", np.pad(cut(meeting()[1], 56.6, 65), 20 * RATE))
    write(folder / "John.mp3", cut(meeting()[2], 20, 26))
    write(folder / "SPEAKER_02.wav", cut(meeting()[0], 33.2, 36.6))
    (folder / "._John.mp3").write_text("what macOS leaves")
    (folder / "notes.txt").write_text("who is who")
    return folder


@pytest.fixture(scope="module")
def earlier(clip, samples, voice_model):
    return diafuse.diarize(clip, voices=samples, voice_model=voice_model)


def test_samples_name_speakers(earlier):
    assert who(earlier, 3, 8, 14) == ["Linda Lée", "John", "SPEAKER_02"]


def test_names_carry_to_the_next_meeting(command, earlier, clip, example, voice_model, tmp_path):
    folder, saved = tmp_path / "results", tmp_path / "next.json"
    folder.mkdir()
    earlier.rename({"SPEAKER_02": "Cori"}).save(folder / "monday.json")
    shutil.copy(clip, folder / "monday.wav")
    shutil.copy(example.with_suffix(".json"), folder / "transcript.json")
    diafuse.diarize(example, start=33, end=56, voice_model=voice_model).save(saved)
    status, _, notes = command(
        "convert", saved, "--voices", folder, "--voice-model", voice_model, "-o", tmp_path / "named.json"
    )
    assert status == 0 and "transcript.json: not a diafuse result" in notes
    assert who(diafuse.load(tmp_path / "named.json"), 35, 42, 54) == ["Cori", "Linda Lée", "John"]


def test_a_result_without_embeddings_is_named_from_its_audio(reference, clip, samples, voice_model):
    options = {"voices": samples / "John.mp3", "voice_model": voice_model}
    assert who(diafuse.name_speakers(reference, audio=clip, **options), 3, 8, 14) == ["a", "John", "c"]
    with pytest.raises(InputError, match="--audio"):
        diafuse.name_speakers(reference, **options)


def test_bad_voices_are_refused_before_reading_the_meeting(earlier, voice_model, tmp_path):
    (tmp_path / "empty").mkdir()
    replace(earlier, voice_model="0123").save(tmp_path / "other.json")
    replace(earlier, embeddings={}).save(tmp_path / "bare.json")
    write(tmp_path / "silent.wav", np.zeros(3 * RATE))
    write(tmp_path / "hiss.wav", noise(3 * RATE, 0.01))
    (tmp_path / "broken.wav").write_text("no audio")
    causes = {"absent": "No such file", "empty": "no named voice", "bare.json": "no named voice"}
    causes |= {"other.json": "another model", "silent.wav": "speech", "hiss.wav": "speech", "broken.wav": ""}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            diafuse.diarize("not even there.wav", voices=tmp_path / name, voice_model=voice_model)


def test_a_result_from_another_model_cannot_be_named(earlier, samples, voice_model):
    with pytest.raises(InputError, match="another model"):
        diafuse.name_speakers(
            replace(earlier, voice_model="0123"), samples / "John.mp3", voice_model=voice_model
        )


def test_a_batch_follows_its_samples_and_does_not_diarize_them(
    clip, samples, voice_model, tmp_path, monkeypatch
):
    monkeypatch.setattr(batch, "LocalExecutor", ThreadPoolExecutor)
    voices = tmp_path / "in" / "voices"
    voices.mkdir(parents=True)
    shutil.copy(clip, voices.parent)
    shutil.copy(samples / "John.mp3", voices)
    options = {"voices": voices, "voice_model": voice_model, "start": 6.5, "end": 11.5}

    def run():
        done = diafuse.diarize_folder(voices.parent, tmp_path / "out", **options).done
        return done, diafuse.load(tmp_path / "out" / "clip.rttm").speakers

    assert [run(), run()] == [(("clip",), ("John",)), ((), ("John",))]
    (voices / "John.mp3").rename(voices / "Jack.mp3")
    assert run() == (("clip",), ("Jack",))


def test_tracks_never_replace_the_samples(command, clip, samples, voice_model, tmp_path):
    sample = write(tmp_path / "John.wav", cut(meeting()[2], 20, 26))
    before = sample.read_bytes()
    options = "--start", 6.5, "--end", 11.5, "--voice-model", voice_model
    assert command("run", clip, *options, "--voices", tmp_path, "--tracks", tmp_path)[0] == 0
    assert sample.read_bytes() == before and (tmp_path / "John (2).wav").exists()
