"""The Python in docs/outputs.md, run on the example meeting."""

import json
import re
import sys
from dataclasses import make_dataclass
from pathlib import Path
from types import SimpleNamespace

import pytest

import diafuse

PAGE = Path(__file__).parent.parent / "docs" / "outputs.md"


@pytest.fixture(scope="module")
def diarized(example):
    return diafuse.diarize(example)


@pytest.fixture
def transcript(example):
    return json.loads(example.with_suffix(".json").read_bytes())


@pytest.fixture
def run(example, diarized, tmp_path, monkeypatch):
    """Run the block that holds some text, in a folder with the example, which is diarized only once."""
    (tmp_path / "examples").symlink_to(example.parent)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(diafuse, "diarize", lambda path: diarized if example.samefile(path) else None)

    def run(text, **names):
        [code] = [
            code for code in re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.S) if text in code
        ]
        exec(code, {"diafuse": diafuse, **names})

    return run


def test_saving_and_converting(run):
    run("diafuse.load")
    assert "<v Linda>Good morning, both.</v>" in Path("minutes.vtt").read_text("utf-8")


def test_the_faster_whisper_recipe(run, transcript, monkeypatch):
    # Shaped as faster-whisper returns them: a generator of dataclasses, and some information.
    word = make_dataclass("Word", ["start", "end", "word"])
    segment = make_dataclass("Segment", ["start", "end", "text", "words"])
    segments = (
        segment(s["start"], s["end"], s["text"], [word(w["start"], w["end"], w["word"]) for w in s["words"]])
        for s in transcript["segments"]
    )
    model = SimpleNamespace(transcribe=lambda path, word_timestamps: (segments, None))
    monkeypatch.setitem(sys.modules, "faster_whisper", SimpleNamespace(WhisperModel=lambda size: model))
    run("faster_whisper")
    assert "] SPEAKER_01: The raised beds are finished." in Path("meeting.txt").read_text("utf-8")


def test_the_whisperx_recipe(run, transcript, capsys):
    run("aligned", aligned=transcript)
    assert capsys.readouterr().out.startswith("SPEAKER_00  Good morning, both.\n")


def test_97_in_100_words_outside_overlap_get_the_right_speaker(example, diarized, transcript):
    reference = diafuse.load(example.with_suffix(".rttm"))
    names = dict(zip(diarized.speakers, reference.speakers, strict=True))  # both are by first appearance
    right = []
    for segment in diarized.rename(names).with_transcript(transcript).transcript["segments"]:
        for word in segment["words"]:
            talking = {t.speaker for t in reference.turns if t.start < word["end"] and word["start"] < t.end}
            if len(talking) == 1:
                right.append(talking == {word["speaker"]})
    assert len(right) > 150
    assert sum(right) / len(right) >= 0.97
