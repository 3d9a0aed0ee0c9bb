"""The Python entry points."""

import ast
import inspect
import os
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile
from threadpoolctl import threadpool_info

import diafuse
from diafuse.methods.outcome import Outcome
from diafuse.methods.published import mvbic
from diafuse.options import METHODS


def test_importing_is_light_and_turns_telemetry_off():
    code = (
        "import os, sys, diafuse.cli.app; print('numpy' in sys.modules, os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-c", code], text=True, env=environment) == "False 1\n"


def test_every_public_name_is_documented():
    for name in diafuse.__all__:  # in the source, as a dataclass makes up a `__doc__` of its own
        [definition] = ast.parse(inspect.getsource(getattr(diafuse, name))).body
        assert ast.get_docstring(definition), name
        inspect.signature(getattr(diafuse, name).__init__ if name[0].isupper() else getattr(diafuse, name))


def test_every_keyword_of_diarize_is_described():
    described = re.findall(r"\w+", " ".join(re.findall(r"^ +([\w, ]+):", diafuse.diarize.__doc__, re.M)))
    assert set(inspect.signature(diafuse.diarize).parameters) <= set(described)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "magic"}, "choose from fused"),
        ({"speakers": 0}, "from 1 up"),
        ({"threads": 1.5}, "whole number"),
        ({"min_speakers": 3, "max_speakers": 2}, "conflict"),
        ({"speakers": 5, "max_speakers": 2}, "conflict"),
        ({"speech": [(2, 1)]}, "pairs of seconds"),
        ({"speech": "regions.uem"}, "pairs of seconds"),
        ({"name": " "}, "some text"),
        ({"streams": []}, "at least one"),
        ({"streams": ["mfcc", "mfcc"]}, "only once"),
        ({"streams": ["pitch"]}, "unknown stream"),
        ({"streams": [len]}, "needs a `name`"),
        ({"weighting": "best"}, "unknown weighting"),
        ({"weighting": "entropy"}, "icsi"),
        ({"weighting": "balanced", "method": "icsi"}, "only the fused"),
        ({"weighting": {"mfcc": float("nan")}}, "from 0 up"),
        ({"weighting": {"mfcc": 0}}, "above 0"),
        ({"weighting": {"delay": 1}, "streams": ["mfcc"]}, "unknown stream"),
    ],
)
def test_options_are_checked_before_the_audio_is_touched(options, cause):
    with pytest.raises(diafuse.InputError, match=cause):
        diafuse.diarize("absent.wav", **options)


def test_the_weighting_that_a_result_reports_can_be_asked_for(clip):
    result = diafuse.diarize(clip, end=10)
    assert result.weighting == "balanced"
    assert diafuse.diarize(clip, end=10, weighting=result.weighting) == result


def test_turns_are_shifted_clipped_and_named_by_first_appearance(clip, monkeypatch):
    turns = [diafuse.Turn(3, 99, "a", 0.75), diafuse.Turn(-1, 2, "z"), diafuse.Turn(50, 60, "outside")]
    embeddings = {"a": np.array([1.0, 0]), "z": np.array([0, 1.0]), "outside": np.array([1.0, 0])}
    monkeypatch.setattr(mvbic, "run", lambda *_: Outcome(turns, "equal", embeddings=embeddings))
    result = diafuse.diarize(clip, method="mvbic", start=10, end=15)
    assert result.turns == (diafuse.Turn(10, 12, "SPEAKER_00"), diafuse.Turn(13, 15, "SPEAKER_01"))
    assert [turn.confidence for turn in result.turns] == [None, 0.75]
    assert result.embeddings == {"SPEAKER_00": (0, 1), "SPEAKER_01": (1, 0)}


@pytest.mark.parametrize("method", METHODS)
def test_the_thread_count_changes_nothing_and_nothing_is_printed(clip, method, tmp_path, capfd):
    one, three = (diafuse.diarize(clip, method=method, threads=threads) for threads in (1, 3))
    one.save(tmp_path / "result.json")
    assert one.turns and one == three == diafuse.load(tmp_path / "result.json")
    assert capfd.readouterr() == ("", "")


def test_an_array_bytes_and_a_file_object_give_the_turns_of_their_file(clip):
    audio, rate = soundfile.read(clip, dtype="int16")
    from_array = diafuse.diarize(audio.T, sample_rate=rate, method="mvbic")
    with clip.open("rb") as file:
        for given in (clip, clip.read_bytes(), file):
            assert diafuse.diarize(given, method="mvbic").turns == from_array.turns
    recorders = diafuse.diarize([audio[:, 0], audio[:, 1:].T], sample_rate=rate, method="mvbic", end=5)
    assert len(recorders.sources) == 2 and recorders.turns
    with pytest.raises(diafuse.InputError):
        diafuse.diarize(42, method="mvbic")


def test_beamform_never_replaces_an_input_however_they_are_listed(clip, tmp_path):
    (own := tmp_path / "own.wav").write_bytes(clip.read_bytes())
    with pytest.raises(diafuse.InputError, match="also an input"):
        diafuse.beamform(tmp_path.glob("*.wav"), own, force=True)


def test_blas_has_one_thread_until_the_last_of_concurrent_calls_ends(clip):
    def counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    if (before := counts()) <= {1}:
        pytest.skip("this BLAS has no threads to limit")
    first_began, second_began, during = threading.Event(), threading.Event(), set()

    def wait_for_second(*_):
        first_began.set()
        assert second_began.wait(60)

    def outlast_first(*_):
        second_began.set()
        first.result(60)
        during.update(counts())

    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(diafuse.diarize, clip, method="mvbic", end=5, progress=wait_for_second)
        assert first_began.wait(60)
        diafuse.diarize(clip, method="mvbic", end=5, progress=outlast_first)
        assert during == {1} and counts() == before


def test_turns_lie_within_known_speech_which_a_method_gets_on_its_own_clock(clip, monkeypatch):
    def run(recording, options, *_):
        assert options.speech == ((0, 2), (3, 5))
        return Outcome([diafuse.Turn(1, 4, "a")], "equal")

    monkeypatch.setattr(mvbic, "run", run)
    speech = [(14, 99), diafuse.Turn(13, 14.5, "anyone"), (0, 1), (5, 12)]
    result = diafuse.diarize(clip, method="mvbic", start=10, end=15, speech=speech, name="ES2004a")
    assert [(turn.start, turn.end) for turn in result.turns] == [(11, 12), (13, 14)]
    assert result.name == "ES2004a"


@pytest.mark.parametrize("method", METHODS)
def test_cancelling_stops_a_call_in_the_stage_that_it_is_in(clip, method):
    cancel, stages = threading.Event(), set()

    def progress(stage, done):
        if stage != "decoding":
            stages.add(stage)
            cancel.set()

    with pytest.raises(diafuse.Cancelled):
        diafuse.diarize(clip, method=method, progress=progress, cancel=cancel)
    assert len(stages) == 1
