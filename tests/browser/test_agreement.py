"""The page's edits and formats give what Python's do."""

import io
import json
import random
from dataclasses import replace
from pathlib import Path

import docx
import pytest

from diafuse import formats
from diafuse.errors import InputError
from diafuse.formats import native
from diafuse.result import Result
from diafuse.result.turns import Turn

from .gestures import download, saved

SHARED = json.loads((Path(__file__).parents[1] / "data" / "edits.json").read_bytes())
TEXTS = ["", "x", "so, x y", "We 好的。 ok", "<b>R&D</b> --> {\\an8}", "a " * 400 + "end."]
NAMES = ["Linda", "John", "Cori", "Ann Lee", "Ann_Lee", "<Zoë: & co>"]
PLAIN = ["txt", "maxqda", "nvivo", "srt", "vtt", "rttm"]

# The saved JSON after each edit, or null where it is refused; then the last result in each format.
RUN = """([text, edits, names]) => {
    const {InputError} = modules["result/checks.js"];
    let result = JSON.parse(text);
    const steps = edits.map((edit) => {
        try {
            result = modules["result/edits.js"].applyEdit(result, edit);
            return modules["formats/native.js"].json(result);
        } catch (error) {
            if (error instanceof InputError) return null;
            throw error;
        }
    });
    return [steps, names.map((name) => modules["formats/plain.js"][name](result))];
}"""


def comparable(data):
    vectors = {name: [round(x, 9) for x in vector] for name, vector in data["embeddings"].items()}
    if "text" in (data["transcript"] or {}):  # the page writes this copy anew even if no word has changed
        data = data | {"transcript": data["transcript"] | {"text": data["transcript"]["text"].split()}}
    return {"suggestions": {}} | data | {"embeddings": vectors}


def test_the_shared_cases(show):
    tab = show(Result(()))
    for case in SHARED["cases"]:
        before = SHARED["results"][case["result"]]
        [after], _ = tab.evaluate(RUN, [json.dumps(before), [case["edit"]], []])
        expected = None if "error" in case else comparable(before | case["expected"])
        assert (after and comparable(json.loads(after))) == expected, case["name"]


def any_edit(chance, result):
    turn, speaker, text = chance.randrange(len(result.turns)), chance.choice(NAMES), chance.choice(TEXTS)
    first = chance.randrange(len(result.words) or 1)
    words = list(range(first, first + chance.randint(1, 12)))
    time = round(result.turns[turn].start + chance.uniform(-1, 4), 4)
    return chance.choice(
        [
            {
                "op": "rename",
                "names": dict(zip(chance.sample(NAMES, 2), chance.sample(NAMES, 2), strict=True)),
            },
            {"op": "assign", "turn": turn, "speaker": speaker},
            {"op": "assign_words", "words": words, "speaker": speaker},
            {"op": "split", "word": first},
            {"op": "split", "turn": turn, "time": time},
            {"op": "join", "turn": turn},
            {"op": "move", "turn": turn, chance.choice(["start", "end"]): time},
            {"op": "add", "start": time, "end": time + 1, "speaker": speaker},
            {"op": "delete", "turn": turn},
            {"op": "retype", "turn": turn, "text": text},
            {"op": "retype", "words": words[:3], "text": text},
        ]
    )


def test_random_edits_and_then_every_text_format(show, meeting):
    tab = show(Result(()))
    for seed in range(12):
        chance, result = random.Random(seed), meeting if seed % 4 else replace(meeting, transcript=None)
        before, edits, expected = native.dumps(result := result.explicit()), [], []
        for _ in range(15):
            edits.append(any_edit(chance, result))
            try:
                result = result.apply(edits[-1])
                expected.append(comparable(json.loads(native.dumps(result))))
            except InputError:
                expected.append(None)
        names = [name for name in PLAIN if result.transcript or not formats.FORMATS[name].needs_transcript]
        steps, texts = tab.evaluate(RUN, [before, edits, names])
        for edit, step, wanted in zip(edits, steps, expected, strict=True):
            assert (step and comparable(json.loads(step))) == wanted, (seed, edit)
        assert texts == [formats.dumps(result, name) for name in names], seed


def paragraphs(file):
    return [
        (paragraph.style.name, [(run.text, run.style.name) for run in paragraph.runs if run.text])
        for paragraph in docx.Document(file).paragraphs
    ]


@pytest.mark.parametrize("has_words", [True, False])
def test_the_menu_saves_each_format_as_python_does(show, meeting, has_words):
    result = meeting.rename({"John": "<Zoë & co>"}) if has_words else Result((Turn(0.0625, 3725.1875, "A"),))
    tab = show(result)
    labels = {"txt": "Plain text", "maxqda": "MAXQDA", "nvivo": "NVivo", "rttm": ".rttm"} | {
        n: f".{n}" for n in ("srt", "vtt") * has_words
    }
    for name, label in labels.items():
        file = download(tab, label)
        assert file.suggested_filename == result.name + formats.FORMATS[name].extension
        assert file.path().read_bytes().decode() == formats.dumps(result, name)
    ours = io.BytesIO(download(tab, "Word").path().read_bytes())
    assert paragraphs(ours) == paragraphs(io.BytesIO(formats.render(result, "docx")))


def test_the_downloaded_result_finds_its_recording_from_anywhere(show, meeting, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = saved(show(meeting, audio=True))
    assert "contains the audio" in formats.dumps(result, "html")
    assert result.transcript["segments"] == meeting.explicit().transcript["segments"]
    assert (result.weights, result.embeddings) == (meeting.weights, meeting.embeddings)
