"""Live diarization from Python, and its parts."""

import threading
import time

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

import diafuse
from diafuse import InputError, Live, Result, Turn
from diafuse.live import backlog, recorder
from diafuse.live.changes import Ledger
from diafuse.live.labels import under_labels
from diafuse.methods.fused.online import audio, memory
from diafuse.recognition import Hypothesis, TimedWord

RATE, SECONDS = 16_000, 26


@pytest.fixture(scope="module")
def samples(example):
    return soundfile.read(example, SECONDS * RATE, dtype="int16")[0].T


def run(samples, size=1600, rate=RATE, **options):
    live = Live(rate, len(samples), **options)
    blocks = np.split(samples, range(size, samples.shape[1], size), axis=1)
    return [change for block in blocks for change in live.push(block)] + live.flush(), live.close()


def replay(changes):
    """The turns at the end, having checked the promises that the changes make."""
    turns, final = {}, set()
    for change in changes:
        assert change.id not in final
        assert 0 <= change.start < change.end <= change.at
        turns[change.id] = change.speaker and Turn(change.start, change.end, change.speaker)
        final |= {change.id} if change.final else set()
    assert final == turns.keys()
    return sorted(filter(None, turns.values()))


def test_turns_are_right_and_on_time_though_a_channel_goes_dead(example, samples):
    samples = samples.copy()
    samples[1, round(16.5 * RATE) :] = 0
    changes, result = run(samples)
    assert replay(changes) == list(result.turns)
    assert result.speakers == ("SPEAKER_00", "SPEAKER_01", "SPEAKER_02")
    truth = [t for t in diafuse.load(example.with_suffix(".rttm")).turns if t.start < SECONDS]
    truth = Result(tuple(Turn(turn.start, min(turn.end, SECONDS), turn.speaker) for turn in truth))
    assert diafuse.score(truth, result).der < 15
    assert changes[0].at <= 0.8 + 1


def test_changes_do_not_depend_on_block_sizes_or_types(samples):
    faster = soxr.resample(samples[:2, : 4 * RATE].T, RATE, 44_100).T
    changes, _ = run(faster, 997, 44_100)
    assert changes
    assert run(faster / 32768, 10**6, 44_100)[0] == changes


def test_known_voices_are_named_and_tied_to_their_labels(example, samples, voice_model, tmp_path):
    linda = soundfile.read(example, start=round(39.8 * RATE), stop=round(44.7 * RATE))[0]
    soundfile.write(tmp_path / "Linda.wav", linda, RATE)
    changes, result = run(samples[:, : 10 * RATE], voices=tmp_path, voice_model=voice_model, latency=2)
    assert {(change.speaker, change.label) for change in changes if change.label} == {("Linda", "SPEAKER_00")}
    assert result.speakers == ("Linda", "SPEAKER_01")


@pytest.mark.parametrize("count", [0, 1, 300, 9000])
def test_silence_gives_nothing(count):
    changes, result = run(np.zeros((2, count), np.float32), offline=True)
    assert (changes, result.turns) == ([], ())


@pytest.mark.parametrize(
    ("block", "cause"),
    [(np.zeros((160, 2)), "shape"), (np.full((2, 9), np.nan), "NaN"), (np.zeros((2, 9), int), "int64")],
)
def test_a_bad_block_is_refused_and_the_stream_goes_on(block, cause):
    live = Live(RATE, 2)
    with pytest.raises(InputError, match=cause):
        live.push(block)
    live.push(np.zeros((2, 160)))
    assert live.close().end == 0.01
    with pytest.raises(InputError, match="ended"):
        live.push(np.zeros((2, 160)))


SPANS = st.tuples(st.floats(0, 2.9), st.floats(0.01, 3), st.sampled_from("ab"))


@settings(derandomize=True, max_examples=60)
@given(st.lists(st.lists(SPANS, max_size=4), min_size=1, max_size=10))
def test_final_turns_never_change_whatever_is_decided(steps):
    ledger, changes = Ledger(), []
    for step, spans in enumerate(steps):
        since, until = step / 2, np.inf if step == len(steps) - 1 else (step + 1) / 2
        turns = [Turn(since + start, since + min(start + length, 3), who) for start, length, who in spans]
        changes += ledger.revise(turns, since, until, since + 3)
    assert replay(changes) == sorted(ledger.final)
    assert ledger.talk_time == pytest.approx(Result(tuple(ledger.final)).talk_time)


def test_the_offline_result_takes_the_live_labels():
    def result(*turns):
        return Result(tuple(Turn(start, start + 2, who) for start, who in turns), method="fused")

    live = result((0, "SPEAKER_01"), (2, "Ann"), (4, "SPEAKER_00"), (9, "SPEAKER_02"))
    offline = result((0, "SPEAKER_00"), (2, "SPEAKER_01"), (4, "Bo"), (6, "SPEAKER_02"))
    assert under_labels(offline, live, {"SPEAKER_03"}).speakers == ("SPEAKER_01", "Ann", "Bo", "SPEAKER_04")


def test_a_suggested_name_follows_its_speaker_to_the_live_label():
    turns = (Turn(0, 2, "SPEAKER_00"), Turn(2, 4, "SPEAKER_01"))
    note = "{} may be Ann, but the match is not sure".format
    offline = Result(turns, suggestions={"SPEAKER_00": "Ann"}, notes=(note("SPEAKER_00"),))
    live = Result(turns).rename({"SPEAKER_00": "SPEAKER_01", "SPEAKER_01": "SPEAKER_00"})
    done = under_labels(offline, live)
    assert (done.suggestions, done.notes) == ({"SPEAKER_01": "Ann"}, (note("SPEAKER_01"),))


def test_memory_is_bounded_and_keeps_who_spoke_long_ago():
    kept, segments = audio.KeptAudio(1), []
    for index in range(1000):
        kept.append(np.full((1, 30 * 540), index + 1, np.float32))
        segments.append(
            memory.Segment(30 * index, 30 * index + 30, cluster=0 if index < 5 else 1 + index % 9)
        )
        memory.forget(segments)
        kept.keep(memory.spans_of(segments))
    assert len(segments) == memory.MOST_SEGMENTS
    assert sum(each.cluster == 0 for each in segments) == 5
    assert (kept.read(0, 540) == 1).all()
    assert kept.packed().samples < 250 * 30 * 540


def test_a_slow_caller_is_told_and_loses_nothing(monkeypatch):
    monkeypatch.setattr(backlog, "LATE_SECONDS", 0.02)
    waiting, told, sent = backlog.Backlog(1000, 1), threading.Event(), []

    def source():
        while not told.is_set():
            sent.append(np.full((1, 10), len(sent), np.float32))
            time.sleep(0.01)
            yield sent[-1]

    for _ in waiting.fill(source(), waiting.put, lambda note: told.set()):
        assert told.wait(30)
    assert np.array_equal(waiting.take(len(waiting)), np.hstack(sent))


@pytest.mark.parametrize(("kind", "largest", "format"), [("int16", 2**32, "WAV"), ("float32", 999, "RF64")])
def test_a_recording_is_playable_before_it_is_closed(tmp_path, monkeypatch, kind, largest, format):
    monkeypatch.setattr(recorder, "LARGEST_RIFF", largest)
    path, sound = tmp_path / "room.wav", np.arange(3000).reshape(3, -1).astype(kind)
    file = recorder.Recorder(path, RATE, 3)
    for block in np.split(sound, 2, axis=1):
        file.write(block)
    assert soundfile.info(path).format == format
    assert np.array_equal(soundfile.read(path, dtype=kind)[0].T, sound)
    with pytest.raises(InputError, match="never written over"):
        recorder.Recorder(path, RATE, 3)
    file.close()


def test_final_turns_get_their_words(samples):
    class Lengths:
        def recognise(self, clips, language, hints):
            return [Hypothesis([TimedWord(f" {len(clip) // RATE}", 1, 2, 0.9)], "en") for clip in clips]

    changes, result = run(samples[:1, : 3 * RATE], transcribe=True, asr_model=Lengths())
    assert len(replay(changes)) == 1
    assert [(change.text, change.final) for change in changes if change.words is not None] == [("2", True)]
    assert [(word.text.strip(), word.speaker) for word in result.words] == [("2", "SPEAKER_00")]


def test_one_microphone_offered_as_stereo_is_one_microphone(samples):
    assert run(samples[[0, 0], : 2 * RATE])[0] == run(samples[:1, : 2 * RATE])[0]
