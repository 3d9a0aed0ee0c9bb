"""Transcription, with a recogniser of tones whose every word is known, and with a real Whisper."""

import json
import subprocess
import sys
from io import BytesIO
from itertools import pairwise

import numpy as np
import pytest
import soundfile
from scipy import signal

import diafuse
from diafuse.dsp.frames import runs
from diafuse.dsp.units import RATE
from diafuse.errors import InputError, ModelError
from diafuse.recognition import Hypothesis, TimedWord
from diafuse.recognition.dereverberation import dereverberate
from diafuse.recognition.residue import without_residue
from diafuse.recognition.signals import Signals, Span
from diafuse.recognition.stretches import CLIP, find_passages, find_stretches
from diafuse.recognition.transcriber import prepare
from diafuse.recognition.words import fit_turns
from diafuse.result import Result
from diafuse.result.text import bare
from diafuse.result.turns import Turn
from diafuse.result.words import Word
from diafuse.runtime import Runtime

STEP = RATE // 100


class Tones:
    """A recogniser to which each tone is a sentence: its frequency. It may skip one, the first time."""

    def __init__(self, skip=None):
        self.skip, self.calls = skip, []

    def recognise(self, clips, language, hints):
        self.calls.append((max(map(len, clips)), language, hints))
        found = [Hypothesis([w for w in self.words(clip) if w.text != self.skip], "xx") for clip in clips]
        self.skip = None
        return found

    def words(self, clip):
        levels = clip[: len(clip) // STEP * STEP].reshape(-1, STEP).std(axis=1)
        for first, last in runs(levels > 0.3 * levels.max()).tolist():
            hertz = np.abs(np.fft.rfft(clip[first * STEP : last * STEP], RATE)).argmax()
            yield TimedWord(f" {round(hertz, -1)}.", first / 100, last / 100, 0.5)


def tones(seconds, said):
    """One channel in which each (start, hertz) lasts 0.4 s."""
    audio = np.random.default_rng(0).normal(0, 1e-3, seconds * RATE).astype(np.float32)
    for start, hertz in said:
        audio[round(start * RATE) :][:6400] += 0.2 * np.sin(2 * np.pi * hertz * np.arange(6400) / RATE)
    return audio


def transcribe(turns, audio, recogniser, start=0.0, **choices):
    result = Result(tuple(sorted(turns)), start=start)
    return diafuse.transcribe(result, asr_model=recogniser, audio=audio, sample_rate=RATE, **choices)


def signals_of(spans, rows):
    return Signals(sorted(spans), "AB", np.array_split(np.array(rows), 5, axis=1), BytesIO())


@pytest.mark.parametrize("seed", range(3))
def test_every_word_returns_once_to_its_time_and_speaker(seed):
    rng, turns, said, now = np.random.default_rng(seed), [], [], 6.0
    for count in rng.permutation([1, 1, 1, 2, 3, 5, 8, 13, 60]):  # the last is longer than a clip
        turns.append(Turn(now, now + 0.7 * count - 0.3, str(rng.choice(list("ABC")))))
        said += [(now + 0.7 * i, 300 + 20 * (len(said) + i), turns[-1].speaker) for i in range(count)]
        now += 0.7 * count + rng.choice([0.0, 2.0])
    recogniser, audio = Tones(), tones(int(now) + 2, [each[:2] for each in said])
    result = transcribe(turns, audio, recogniser, start=5.0 * seed / 2, hints=[" Cori", ""])
    assert [(bare(w.text), w.speaker) for w in result.words] == [(str(hz), who) for _, hz, who in said]
    assert [word.start for word in result.words] == pytest.approx([each[0] for each in said], abs=0.15)
    assert {word.confidence for word in result.words} == {0.5}
    assert result.transcript["language"] == "xx"
    assert all(longest <= CLIP and hints == ("Cori",) for longest, _, hints in recogniser.calls)


def test_a_skipped_reply_is_recognised_again_in_the_language_that_was_found():
    turns = [Turn(1, 1.4, "A"), Turn(3, 3.4, "B"), Turn(5, 5.4, "A")]
    recogniser = Tones(skip=" 500.")
    result = transcribe(turns, tones(7, [(1, 400), (3, 500), (5, 600)]), recogniser)
    assert [(bare(w.text), w.speaker) for w in result.words] == [("400", "A"), ("500", "B"), ("600", "A")]
    assert [language for _, language, _ in recogniser.calls] == [None, "xx"]


def test_no_turns_give_no_words():
    recogniser = Tones()
    assert transcribe([], tones(3, [(1, 400)]), recogniser).words == ()
    assert not recogniser.calls


def test_one_turn_alone():
    done = prepare(Tones(), None, (), Runtime(1)).turn(Turn(60, 62, "A"), tones(2, [(1, 400)]))
    assert [(bare(w.text), w.start, w.speaker) for w in done.words] == [("400", 61, "A")]


def test_speakers_are_recognised_together_only_where_their_signals_are_alike():
    a, b = np.random.default_rng(0).normal(0, 0.03, (2, 20 * RATE))
    b[10 * RATE :] = 0.3 * a[10 * RATE - 40 : -40]  # only one recorder is still on
    times = [(0, 5, "A"), (3, 8, "B"), (11, 16, "A"), (14, 19, "B")]
    spans = [Span(start * RATE, stop * RATE, speaker) for start, stop, speaker in times]
    found = [(s.start // RATE, s.stop // RATE, s.speakers) for s in find_stretches(signals_of(spans, [a, b]))]
    assert found == [(0, 5, {"A"}), (3, 8, {"B"}), (11, 19, {"A", "B"})]


def test_on_one_microphone_all_talk_between_silences_is_recognised_together():
    mix = np.random.default_rng(0).normal(0, 0.03, 20 * RATE)
    times = [(0, 7, "A"), (1, 2, "B"), (7, 10, "B"), (14, 19, "A")]
    signals = signals_of([Span(start * RATE, stop * RATE, who) for start, stop, who in times], [mix, mix])
    found = [(s.start // RATE, s.stop // RATE, s.speakers) for s in find_passages(signals)]
    assert found == [(0, 10, {"A", "B"}), (14, 19, {"A"})]


@pytest.mark.parametrize(
    ("leak", "own", "text", "kept"),
    [
        (0, 1, " Yes", True),
        (0.4, 0.7, " Yes", False),
        (0, 0.2, " Yes", False),
        (0, 0.2, " No", True),
        (0, 0.03, " No", False),
    ],
)
def test_a_word_in_residue_is_dropped_but_two_may_say_the_same(leak, own, text, kept):
    a, b = np.random.default_rng(0).normal(0, 0.03, (2, 3 * RATE))
    signals = signals_of([Span(0, 3 * RATE, speaker) for speaker in "AB"], [a, leak * a + own * b])
    first, second = find_stretches(signals)
    found = {first: [TimedWord(" yes,", 1, 1.4, 0.9)], second: [TimedWord(text, 1.1, 1.5, 0.9)]}
    assert without_residue(found, signals) == {first: found[first], second: found[second] * kept}


@pytest.mark.parametrize("seed", range(20))
def test_each_word_lies_whole_within_a_turn(seed):
    rng = np.random.default_rng(seed)
    turns = [Turn(*pair, "A") for pair in np.sort(rng.uniform(0, 10, 8)).reshape(-1, 2).tolist()]
    words = [Word("word ", *pair, "A") for pair in pairwise(np.sort(rng.uniform(0, 10, 12)).tolist())]
    fitted, (placed,) = fit_turns(turns, [words[:: 1 + seed % 3]])
    for inner in (*placed, *turns):
        assert any(turn.start <= inner.start < inner.end <= turn.end for turn in fitted)
    assert all(a.end <= b.start for a, b in pairwise(fitted))


def test_dereverberation_takes_out_the_late_sound_and_leaves_silence_silent():
    rng = np.random.default_rng(0)
    dry = rng.normal(0, 0.03, 12 * RATE) * np.repeat(rng.random(60) < 0.5, RATE // 5)
    dry = signal.sosfilt(signal.butter(8, 4000, fs=RATE, output="sos"), dry)
    responses = rng.normal(0, 0.03, (4, 4000)) * np.exp(-np.arange(4000) / 1200)
    responses[:, :800], responses[:, 0], responses[3] = 0, 1, 0
    wet = signal.fftconvolve(dry[None], responses)[:, : len(dry)].astype(np.float32)
    clean = dereverberate(wet)
    assert (clean[0] - dry).var() < 0.5 * (wet[0] - dry).var()
    assert not clean[3].any()


def test_without_the_extra_one_line_says_what_to_install(example):
    program = "import sys; sys.modules['faster_whisper'] = None; from diafuse.cli import main; main()"
    arguments = [sys.executable, "-c", program, "run", example, "--transcribe"]
    done = subprocess.run(arguments, capture_output=True, text=True)
    assert done.returncode and not done.stdout
    assert len(done.stderr.splitlines()) == 1 and "[asr]" in done.stderr


@pytest.fixture(scope="module")
def whisper():
    """The smallest Whisper, downloaded and converted once."""
    pytest.importorskip("faster_whisper", reason="needs the asr extra")
    try:
        return prepare("tiny", None, (), Runtime(1)).recogniser
    except ModelError as error:
        pytest.skip(f"needs a Whisper model: {error}")


def test_whisper_on_the_example(whisper, example):
    turns = diafuse.load(example.with_suffix(".rttm"))
    result = diafuse.transcribe(turns, asr_model=whisper, audio=example, hints=["Cori"], threads=1)
    said = {who: "".join(bare(w.text) for w in result.words if w.speaker == who) for who in result.speakers}
    assert result.transcript["language"] == "en"
    for phrase, speaker in [
        ("thegardenopensinthreeweeks", "Linda"),
        ("thatisourrealproblem", "John"),
        ("mybrotherrunsourlocalbrewery", "Cori"),
        ("thatsperfect", "Linda"),  # said during the one before
        ("takemine", "John"),
    ]:
        assert [who for who, text in said.items() if phrase in text] == [speaker]
    truth = json.loads(example.with_suffix(".json").read_bytes())["segments"]
    assert len(result.words) == pytest.approx(sum(len(each["text"].split()) for each in truth), rel=0.06)
    assert next(w.start for w in result.words if bare(w.text) == "wonderful") == pytest.approx(16.8, abs=0.3)


def test_whisper_goes_on_when_it_runs_out_of_tokens(whisper, example, monkeypatch):
    monkeypatch.setattr(whisper._model, "max_length", 50)
    (found,) = whisper.recognise([soundfile.read(example, 10 * RATE, dtype="float32")[0][:, 0]], "en", ())
    text = bare("".join(word.text for word in found.words))
    assert text.startswith("goodmorning") and text.count("left") == text.count("stillneed") == 1
    assert found.words[-1].end > 9


def test_whisper_finds_no_words_in_silence_noise_or_a_tune(whisper):
    noise = np.random.default_rng(0).normal(0, 0.05, 5 * RATE).astype(np.float32)
    tune = tones(5, [(0.5 * beat, 262 * 2 ** (beat * 5 % 12 / 12)) for beat in range(9)])
    assert [each.words for each in whisper.recognise([0 * noise, noise, tune], None, ["Cori"])] == [
        [],
        [],
        [],
    ]


def test_a_cached_model_needs_no_connection(whisper, monkeypatch):
    from diafuse.recognition import loading

    monkeypatch.setattr(loading, "download", lambda *arguments: pytest.fail("went online"))
    assert (loading.find_whisper("tiny") / "model.bin").is_file()


def test_a_folder_that_only_bears_a_sizes_name_is_not_taken_for_the_model(whisper, tmp_path, monkeypatch):
    from diafuse.recognition.loading import find_whisper

    cached = find_whisper("tiny")
    (tmp_path / "tiny").mkdir()
    monkeypatch.chdir(tmp_path)
    assert find_whisper("tiny") == cached


def test_bad_choices_are_refused(whisper, tmp_path):
    for model, language, hints, error, message in [
        ("tiny", "english", (), InputError, "no language 'english'"),
        ("tiny", None, ["Cori"] * 200, InputError, "hints are too long"),
        ("tinny", None, (), ModelError, "tinny: no such recogniser"),
        (tmp_path, None, (), ModelError, "it has no config.json, tokenizer.json, model.bin"),
        (3, None, (), InputError, "not int"),
    ]:
        with pytest.raises(error, match=message):
            prepare(model, language, hints, Runtime(1))
