"""Names from voices and from files."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from recordings import RATE, cut, meeting, noise, solo, write
from tiny_model import save_tiny_model

import diafuse
from diafuse import InputError, ModelError, Result, Turn
from diafuse.api.delivery import Delivery
from diafuse.models.embedder import load_embedder
from diafuse.speakers.embedding import embed_sample
from diafuse.speakers.matching import with_known_names
from diafuse.speakers.scoring import Scale, scale_of
from diafuse.speakers.voices import Voices

ANN, BOB, CY, OTHER = -np.eye(4)


def unit(vector):
    return vector / np.linalg.norm(vector)


def like(voice, cosine, rest=OTHER):
    return cosine * voice + np.sqrt(1 - cosine**2) * rest


def speaking(vectors, labels=None, step=10):
    """A result whose speakers talk for 5 s each, `step` seconds apart."""
    labels = labels or [f"SPEAKER_{number:02}" for number in range(len(vectors))]
    turns = tuple(Turn(step * n, step * n + 5, label) for n, label in enumerate(labels))
    embeddings = {label: tuple(unit(vector)) for label, vector in zip(labels, vectors, strict=True)}
    return Result(turns, method="fused", embeddings=embeddings)


def named(vectors, labels=None, step=10, scale=None, **known):
    """The speakers' names, and the suggestions."""
    voices = Voices({name: unit(vector) for name, vector in known.items()}, scale or Scale())
    result = with_known_names(speaking(vectors, labels, step), voices)
    return [turn.speaker for turn in result.turns], result.suggestions


def test_matches_are_sure_suggested_or_unknown():
    names, suggestions = named([like(BOB, 0.6), like(ANN, 0.45), like(CY, 0.3)], Ann=ANN, Bob=BOB, Cy=CY)
    assert (names, suggestions) == (["Bob", "SPEAKER_01", "SPEAKER_02"], {"SPEAKER_01": "Ann"})


def test_a_suggestion_has_one_note_which_goes_with_it():
    voices = Voices({"Ann": ANN})
    twice = with_known_names(with_known_names(speaking([like(ANN, 0.5)]), voices), voices)
    assert twice.notes == ("SPEAKER_00 may be Ann, but the match is not sure",)
    sure = with_known_names(twice, Voices({"Ann": like(ANN, 0.6)}))
    assert (sure.speakers, sure.suggestions, sure.notes) == (("Ann",), {}, ())


def test_a_name_that_the_user_gives_ends_the_suggestion_and_its_note():
    suggested = with_known_names(speaking([like(ANN, 0.5)]), Voices({"Ann": ANN}))
    done = Delivery(names={"SPEAKER_00": "Bob"}).finish(suggested)
    assert (done.speakers, done.suggestions, done.notes) == (("Bob",), {}, ())


def test_likeness_to_every_voice_is_put_down_to_the_room():
    voices = {f"voice {n}": like(own, 0.8, -np.eye(12)[-1]) for n, own in enumerate(-np.eye(12)[:10])}
    speaker = 0.7 * -np.eye(12)[-1] + 0.25 * -np.eye(12)[0] + 0.67 * -np.eye(12)[10]
    assert named([speaker], only=voices["voice 0"])[0] == ["only"]
    assert named([speaker], **voices)[0] == ["SPEAKER_00"]


def test_a_name_goes_to_the_best_match_only():
    assert named([like(ANN, 0.6, CY), like(ANN, 0.85)], Ann=ANN)[0] == ["SPEAKER_00", "Ann"]


def test_one_voice_in_two_speakers_shares_a_name_unless_they_talk_at_once():
    halves = [like(ANN, 0.9), like(ANN, 0.8)]
    assert named(halves, Ann=ANN)[0] == ["Ann", "Ann"]
    assert named(halves, step=2, Ann=ANN) == (["Ann", "SPEAKER_01"], {})


def test_a_tie_is_only_a_suggestion():
    assert named([1.01 * ANN + BOB], Ann=ANN, Bob=BOB) == (["SPEAKER_00"], {"SPEAKER_00": "Ann"})


def test_names_already_given_stay_and_are_not_given_again():
    assert named([BOB, ANN], ["Ann", "SPEAKER_01"], Ann=ANN, Bob=BOB)[0] == ["Ann", "SPEAKER_01"]


def test_another_librarys_label_is_not_taken_on_trust():
    assert named([BOB, ANN], ["VOICE_001", "VOICE_002"], VOICE_001=ANN)[0] == ["SPEAKER_00", "VOICE_001"]


def test_another_model_has_its_own_scale_or_only_suggests():
    assert named([like(ANN, 0.85)], scale=Scale(0.8, 0.98), Ann=ANN) == (["SPEAKER_00"], {})
    assert named([like(ANN, 0.97)], scale=Scale(0.8, 0.98), Ann=ANN) == (["Ann"], {})
    assert named([ANN], scale=Scale(known=False), Ann=ANN) == (["SPEAKER_00"], {"SPEAKER_00": "Ann"})


def test_a_models_scale_comes_from_its_metadata(tiny, tmp_path):
    assert scale_of(load_embedder(tiny)) == Scale(0.0, 0.7)
    assert not scale_of(load_embedder(save_tiny_model(tmp_path / "bare.onnx", ()))).known
    with pytest.raises(ModelError, match=r"odd\.onnx: its metadata"):
        scale_of(load_embedder(save_tiny_model(tmp_path / "odd.onnx", ("0.5", "high"))))


def test_the_positive_parts_that_version_1_stored_still_name_speakers():
    voices = np.random.default_rng(0).normal(size=(30, 192))
    spoken = (voices[:5, None] + np.random.default_rng(1).normal(size=(5, 3, 192))).clip(0).mean(axis=1)
    known = {f"voice {number}": vector for number, vector in enumerate(voices[2:], 2)}
    assert named(spoken, **known) == (["SPEAKER_00", "SPEAKER_01", "voice 2", "voice 3", "voice 4"], {})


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


def test_audio_without_a_file_is_said_to_have_no_name(reference):
    result = diafuse.name_speakers(reference, name_by_file=True, audio=solo("Linda"), sample_rate=RATE)
    assert result.notes == ("the array: has no file name, so nobody was named after it",)


def test_the_command_names_isolated_tracks(command, tmp_path):
    files = [write(tmp_path / f"{name}.wav", cut(solo(name), 0, 10)) for name in ("John", "Linda")]
    options = "--offsets", "0,0", "--speakers", 2, "--name-by-file", "-o", tmp_path / "r.json"
    assert command("run", *files, *options)[0] == 0
    assert diafuse.load(tmp_path / "r.json").speakers == ("Linda", "John")


def test_voices_need_a_model_and_say_so_before_reading_the_meeting(tmp_path):
    with pytest.raises(ModelError, match="--voices needs the voice model"):
        diafuse.diarize("not even there.wav", voices=tmp_path)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("model") / "tiny.onnx")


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
def earlier(clip, samples, tiny):
    return diafuse.diarize(clip, voices=samples, voice_model=tiny)


def test_samples_name_speakers(earlier):
    assert who(earlier, 3, 8, 14) == ["Linda Lée", "John", "SPEAKER_02"]
    assert all(min(vector) < 0 for vector in earlier.embeddings.values())


def test_samples_name_speakers_with_campplus(clip, samples, voice_model):
    result = diafuse.diarize(clip, voices=samples, voice_model=voice_model)
    assert who(result, 3, 8, 14) == ["Linda Lée", "John", "SPEAKER_02"]


def test_the_meeting_itself_is_no_sample_of_a_person(clip, samples, tiny, tmp_path):
    folder = shutil.copytree(samples, tmp_path / "here")
    (folder / "John.mp3").unlink()
    result = diafuse.diarize(shutil.copy(clip, folder), voices=folder, voice_model=tiny)
    assert who(result, 3, 8, 14) == ["Linda Lée", "SPEAKER_01", "SPEAKER_02"]
    assert "clip" not in result.suggestions.values()
    assert "clip.wav: is this meeting, so it was not taken for one person's voice" in result.notes[-1]


def test_a_doubtful_speaker_is_embedded_again_if_the_recording_is_there(earlier, samples, tiny):
    john = embed_sample(samples / "John.mp3", load_embedder(tiny), "John").astype(float)
    rest = unit(np.roll(john, 1) - john * (john @ np.roll(john, 1)))
    blurred = replace(earlier, embeddings={"John": tuple(like(john, 0.4, rest))}).rename(
        {"John": "SPEAKER_09"}
    )
    options = {"voices": samples / "John.mp3", "voice_model": tiny}
    assert who(diafuse.name_speakers(blurred, **options), 8) == ["John"]
    assert who(diafuse.name_speakers(replace(blurred, sources=(), channels=()), **options), 8) == [
        "SPEAKER_09"
    ]


def test_names_carry_to_the_next_meeting(command, earlier, clip, example, tiny, tmp_path):
    folder, saved = tmp_path / "results", tmp_path / "next.json"
    folder.mkdir()
    earlier.rename({"SPEAKER_02": "Cori"}).save(folder / "monday.json")
    shutil.copy(clip, folder / "monday.wav")
    shutil.copy(example.with_suffix(".json"), folder / "transcript.json")
    diafuse.diarize(example, start=33, end=56, voice_model=tiny).save(saved)
    status, _, notes = command(
        "convert", saved, "--voices", folder, "--voice-model", tiny, "-o", tmp_path / "named.json"
    )
    assert status == 0 and "transcript.json: not a diafuse result" in notes
    assert who(diafuse.load(tmp_path / "named.json"), 35, 42, 54) == ["Cori", "Linda Lée", "John"]


def test_a_result_without_embeddings_is_named_from_its_audio(reference, clip, samples, tiny):
    options = {"voices": samples / "John.mp3", "voice_model": tiny}
    assert who(diafuse.name_speakers(reference, audio=clip, **options), 3, 8, 14) == ["a", "John", "c"]
    with pytest.raises(InputError, match="--audio"):
        diafuse.name_speakers(reference, **options)


def test_bad_voices_are_refused_before_reading_the_meeting(earlier, tiny, tmp_path):
    replace(earlier, voice_model="0123").save(tmp_path / "other.json")
    replace(earlier, embeddings={}).save(tmp_path / "bare.json")
    write(tmp_path / "silent.wav", np.zeros(3 * RATE))
    write(tmp_path / "hiss.wav", noise(3 * RATE, 0.01))
    (tmp_path / "broken.wav").write_text("no audio")
    causes = {"absent": "No such file", "bare.json": "no named voice"}
    causes |= {"other.json": "another model", "silent.wav": "speech", "hiss.wav": "speech", "broken.wav": ""}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            diafuse.diarize("not even there.wav", voices=tmp_path / name, voice_model=tiny)


def test_a_result_from_another_model_cannot_be_named(earlier, samples, tiny):
    with pytest.raises(InputError, match="another model"):
        diafuse.name_speakers(replace(earlier, voice_model="0123"), samples / "John.mp3", voice_model=tiny)


def test_a_batch_follows_its_samples_and_does_not_diarize_them(clip, samples, tiny, tmp_path, monkeypatch):
    monkeypatch.setattr("diafuse.batch.scheduling.LocalExecutor", ThreadPoolExecutor)
    voices = tmp_path / "in" / "voices"
    voices.mkdir(parents=True)
    shutil.copy(clip, voices.parent)
    shutil.copy(samples / "John.mp3", voices)
    options = {"voices": voices, "voice_model": tiny, "start": 6.5, "end": 11.5}

    def run():
        done = diafuse.diarize_folder(voices.parent, tmp_path / "out", **options).done
        return done, diafuse.load(tmp_path / "out" / "clip.rttm").speakers

    assert [run(), run()] == [(("clip",), ("John",)), ((), ("John",))]
    (voices / "John.mp3").rename(voices / "Jack.mp3")
    assert run() == (("clip",), ("Jack",))


def test_tracks_never_replace_the_samples(command, clip, samples, tiny, tmp_path):
    sample = write(tmp_path / "John.wav", cut(meeting()[2], 20, 26))
    before = sample.read_bytes()
    options = "--start", 6.5, "--end", 11.5, "--voice-model", tiny
    assert command("run", clip, *options, "--voices", tmp_path, "--tracks", tmp_path)[0] == 0
    assert sample.read_bytes() == before and (tmp_path / "John (2).wav").exists()
