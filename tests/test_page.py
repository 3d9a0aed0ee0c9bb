"""The page as a file: what audio it holds, and what it gives away."""

import base64
import io
import json
import re
import shutil
from dataclasses import replace

import av
import numpy as np
import pytest
import soundfile
import soxr
from scipy.signal import correlate

from diafuse import formats
from diafuse.audio.recording import open_recording
from diafuse.dsp.units import RATE
from diafuse.errors import InputError
from diafuse.result import Channel, Result, Source
from diafuse.result.turns import Turn
from diafuse.runtime import Runtime


def heard(page):
    """The page's audio, or None."""
    mp3 = b"".join(map(base64.b64decode, re.findall(r'class="audio">([^<]*)<', page)))
    if not mp3:
        return None
    with av.open(io.BytesIO(mp3)) as container:
        return np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])


def find(sound, audio):
    """When `sound` comes in `audio`, in seconds, and how alike they are there, from 0 to 1."""
    at = int(correlate(audio, sound, "valid").argmax())
    return at / RATE, np.corrcoef(sound, audio[at : at + len(sound)])[0, 1]


def result_of(paths, **choices):
    with open_recording(paths, runtime=Runtime(1), **choices) as r:
        end = r.start + r.samples / RATE
        return Result((Turn(r.start, end, "A"),), r.name, r.start, end, r.sources, r.channels, notes=r.notes)


@pytest.fixture(scope="module")
def speech(example):
    return soundfile.read(example, frames=40 * RATE, dtype="float32")[0][:, 0]


def part(speech, start, end):
    return speech[round(start * RATE) : round(end * RATE)]


@pytest.fixture
def wav(tmp_path):
    def write(name, audio):
        soundfile.write(tmp_path / name, audio, RATE)
        return tmp_path / name

    return write


def test_the_page_holds_only_the_span_and_the_channels_that_were_diarized(wav, speech):
    path = wav("a.wav", np.column_stack([part(speech, 20, 28), part(speech, 0, 8)]))
    page = formats.dumps(result_of(path, channels=[2], start=2, end=6), "html")
    audio = heard(page)
    assert "contains the audio" in page
    assert len(audio) / RATE == pytest.approx(4, abs=0.1)
    when, likeness = find(part(speech, 3, 5), audio)
    assert when == pytest.approx(1, abs=0.001)
    assert likeness > 0.8  # a mix of the two channels would give 0.7


@pytest.mark.parametrize(
    ("choices", "expected"), [({"join": True}, 5), ({"offsets": [0, 6]}, 7), ({"offsets": [5, 0]}, 1)]
)
def test_files_are_placed_as_they_were_for_the_result(wav, speech, choices, expected):
    paths = [wav("a.wav", part(speech, 0, 4)), wav("b.wav", part(speech, 20, 24))]
    result = result_of(paths, **choices)
    for audio in True, paths[::-1]:
        when, _ = find(part(speech, 21, 23), heard(formats.dumps(result, "html", audio=audio)))
        assert when == pytest.approx(expected, abs=0.001)


def test_audio_follows_the_chosen_clock_also_from_one_of_the_files(wav, speech):
    early, late = wav("early.wav", part(speech, 0, 30)), wav("late.wav", part(speech, 7, 40))
    result = result_of([early, late], offsets=[0, 7], clock=late)
    for audio in True, early, late:
        when, _ = find(part(speech, 21, 23), heard(formats.dumps(result, "html", audio=audio)))
        assert when == pytest.approx(14, abs=0.002)


def test_a_drifting_recorder_stays_on_the_results_clock(wav, speech):
    fast = soxr.resample(part(speech, 4, 40), RATE, RATE * (1 + 200e-6))
    result = result_of([wav("early.wav", part(speech, 0, 30)), wav("late.wav", fast)])
    when, _ = find(part(speech, 34, 36), heard(formats.dumps(result, "html")))
    assert when == pytest.approx(34, abs=0.002)  # the drift alone would make it 0.006 s late


def test_a_saved_result_finds_its_recording_again(wav, speech, tmp_path, monkeypatch):
    path = wav("a.wav", part(speech, 0, 2))
    result_of(path).save(tmp_path / "a.json")
    saved = formats.load(tmp_path / "a.json")
    assert heard(formats.dumps(saved, "html")) is not None

    (tmp_path / "moved").mkdir()
    moved = shutil.move(path, tmp_path / "moved")
    with pytest.raises(InputError, match=r"a\.wav: .*--audio FILE.*--no-audio"):
        formats.dumps(saved, "html")
    assert heard(formats.dumps(saved, "html", audio=moved)) is not None
    monkeypatch.chdir(tmp_path / "moved")
    assert heard(formats.dumps(saved, "html")) is not None


def test_naming_a_file_in_a_result_is_not_enough_to_put_it_in_a_page(wav, speech, tmp_path):
    data = json.loads(formats.dumps(result_of(wav("private.wav", part(speech, 0, 2))), "json"))
    path = tmp_path / "received.json"
    data["sources"][0]["checksum"] = "0" * 32
    path.write_text(json.dumps(data))
    with pytest.raises(InputError, match="missing or has changed"):
        formats.dumps(formats.load(path), "html")

    del data["sources"][0]["checksum"]
    path.write_text(json.dumps(data))
    formats.load(path).save(path)  # saving it again must not vouch for it
    assert heard(formats.dumps(formats.load(path), "html")) is None


def test_rttm_gets_a_page_with_audio_only_if_some_is_given(example):
    result = replace(formats.load(example.with_suffix(".rttm")), end=5.0)
    assert "contains no audio" in formats.dumps(result, "html")
    assert len(heard(formats.dumps(result, "html", audio=example))) / RATE == pytest.approx(5, abs=0.1)


def test_a_page_names_no_folder_and_without_audio_holds_no_voice(wav, speech):
    path = wav("a.wav", part(speech, 0, 2))
    result = replace(
        result_of(path),
        embeddings={"A": (0.123456789,)},
        notes=(
            f"{path}: cut off",
            r"no model in /home/Ann Lee/.cache/m.onnx or C:\Users\Ann Lee\m.onnx",
            "../clients/Ann Lee/old.json: not a result",
        ),
    ).with_transcript({"segments": [], "params": {"model": "/home/Ann Lee/base.bin"}})
    [checksum] = re.findall(r'"checksum": "(\w+)"', formats.dumps(result, "json"))
    loud, quiet = formats.dumps(result, "html"), formats.dumps(result, "html", audio=False)
    for page in loud, quiet:
        assert "<li>a.wav: cut off" in page and "<li>old.json: not a result" in page
        assert path.parent.name not in page
        assert "Ann Lee" not in page
    assert "voice embeddings" in loud
    assert [secret in loud for secret in ("0.123456789", checksum)] == [True, True]
    assert [secret in quiet for secret in ("0.123456789", checksum)] == [False, False]
    assert heard(quiet) is None


def test_a_result_of_an_array_gets_a_page_without_audio():
    result = Result((Turn(0, 1, "A"),), end=1, sources=(Source(None, 0, 1),))
    assert "contains no audio" in formats.dumps(result, "html")


def test_an_open_recording_is_used_and_stays_open(wav, speech):
    path = wav("a.wav", part(speech, 0, 4))
    result = result_of(path)
    with open_recording(path) as recording:
        path.unlink()
        when, _ = find(part(speech, 1, 3), heard(formats.dumps(result, "html", audio=recording)))
        assert recording.read(RATE, 2 * RATE).any()
    assert when == pytest.approx(1, abs=0.001)


def test_a_page_holds_a_transcripts_words_and_figures_and_no_other_text():
    strays = {"audio_path": "clients/secret/1.wav", "more": {"in": ["/secret"]}, "secret/key": 1}
    words = [{"word": "and/or", "start": 0, "end": 1, "probability": 0.625} | strays]
    segments = [{"start": 0, "end": 1, "text": "and/or", "id": 7, "words": words} | strays]
    transcript = {"segments": segments, "word_segments": words, "language": "en"} | strays
    page = formats.dumps(Result((Turn(0, 1, "A"),), end=1).with_transcript(transcript), "html")
    assert "secret" not in page
    for kept in '"text":"and/or"', '"probability":[0.625]', '"id":7', '"language":"en"':
        assert kept in page


def test_the_page_says_in_plain_words_how_the_result_was_made():
    result = Result(
        (Turn(0, 1, "A"),),
        sources=(Source("a.wav", 0, 9), Source("b.wav", 2.5, 9)),
        channels=(Channel(0, 0), Channel(0, 1, "silent"), Channel(1, 0)),
        weights={"mfcc": 0.25, "place": 0.75},
        voice_model="abc",
    )
    assert re.findall("<li>(.*?)</li>", formats.dumps(result, "html", audio=False)) == [
        "where in the room each voice comes from (75%)",
        "the sound of each voice (25%)",
        "a voice recognition model, where there was doubt",
        "a.wav: 1 of 2 channels used; channel 2 left out (silent)",
        "b.wav: starts 2.5 s later",
    ]
