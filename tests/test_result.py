"""The result's methods, and its JSON."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diafuse import formats
from diafuse.errors import DiafuseError, InputError
from diafuse.result import Channel, Result, Source
from diafuse.result.turns import Turn, exclusive, merged, rounded

# Never edit this file: later releases must read it.
VERSION_1 = Path(__file__).parent / "data" / "result-version-1.json"

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
whole_turns = st.lists(
    st.builds(
        lambda t, d, s: Turn(t, t + d, s), st.integers(0, 30), st.integers(0, 9), st.sampled_from("ABC")
    )
)


def seconds(turns):
    return [(second, turn.speaker) for turn in turns for second in range(turn.start, turn.end)]


@quick
@given(whole_turns)
def test_merging_keeps_every_second_once(turns):
    assert sorted(seconds(merged(turns))) == sorted(set(seconds(turns)))


@quick
@given(whole_turns)
def test_exclusive_turns_give_each_second_of_speech_to_one_of_its_speakers(turns):
    kept = seconds(exclusive(turns))
    assert set(kept) <= set(seconds(turns))
    assert [second for second, _ in kept] == sorted({second for second, _ in seconds(turns)})


def test_merging_bridges_only_gaps_that_are_short_enough():
    turns = [Turn(0, 1, "A"), Turn(1.25, 2, "A"), Turn(3, 4, "A")]
    assert merged(turns, gap=0.25) == [Turn(0, 2, "A"), Turn(3, 4, "A")]


def test_rounding_leaves_no_empty_turn_and_no_self_overlap():
    turns = [Turn(0, 1.0001, "A"), Turn(1.0004, 2, "A"), Turn(3.0001, 3.0002, "B")]
    assert rounded(turns) == [Turn(0, 2, "A")]


def test_a_short_reply_inside_a_long_turn_disappears_from_the_exclusive_result():
    turns = (Turn(0, 10, "A"), Turn(4, 4.3, "B"), Turn(9, 12, "C"))
    result = Result(turns, embeddings={"A": (1.0,), "B": (1.0,)})
    assert result.exclusive().turns == (Turn(0, 10, "A"), Turn(10, 12, "C"))
    assert list(result.exclusive().embeddings) == ["A"]
    assert result.talk_time == pytest.approx({"A": 10, "B": 0.3, "C": 3})


def test_two_labels_with_one_name_become_one_speaker():
    turns = (Turn(0, 3, "A"), Turn(2, 6, "B"), Turn(7, 8, "C"))
    embeddings = {"A": (1.0, 0.0), "B": (0.0, 1.0), "C": (0.0, -1.0)}
    result = Result(turns, embeddings=embeddings).rename({"A": "Ann", "B": "Ann"})
    assert result.turns == (Turn(0, 6, "Ann"), Turn(7, 8, "C"))
    assert result.embeddings == {"Ann": pytest.approx((0.6, 0.8)), "C": (0.0, -1.0)}


def test_names_can_be_swapped_and_reach_the_transcript():
    before = formats.load(VERSION_1)
    after = before.rename({"Zoë Lee": "SPEAKER_01", "SPEAKER_01": "Zoë Lee"})
    assert after.speakers == ("SPEAKER_01", "Zoë Lee")
    assert [word["speaker"] for word in after.transcript["segments"][0]["words"]] == list(after.speakers)
    assert before == formats.load(VERSION_1)


@pytest.mark.parametrize(
    ("names", "cause"), [({"B": "Bo"}, "the speakers are 'A'"), ({"A": " "}, "some text")]
)
def test_a_bad_renaming_is_refused(names, cause):
    with pytest.raises(InputError, match=cause):
        Result((Turn(0, 1, "A"),)).rename(names)


def test_the_annotation_keeps_two_speakers_of_the_same_span():
    annotation = Result((Turn(0, 2, "A"), Turn(0, 2, "B"), Turn(3, 4, "A")), "call").to_annotation()
    assert annotation.uri == "call"
    assert annotation.chart() == [("A", 3), ("B", 2)]


def test_the_annotation_names_its_missing_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyannote.core", None)
    with pytest.raises(DiafuseError, match=r"pip install .*\[pyannote\]"):
        Result(()).to_annotation()


def test_the_result_and_rttm_import_without_numpy():
    code = "import sys, diafuse.result, diafuse.formats; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_version_1_opens():
    result = formats.load(VERSION_1)
    assert result == Result(
        turns=(Turn(0.5, 6.0, "Zoë Lee"), Turn(5.5, 12.0, "SPEAKER_01")),
        name="stand-up",
        end=12.5,
        sources=(Source("table.wav", 0.0, 12.5), Source(None, 1.25, 11.0, -42.5)),
        channels=(Channel(0, 0), Channel(0, 1, "silent"), Channel(1, 0)),
        method="fused",
        weighting="mvbic",
        weights={"mfcc": 0.25, "place": 0.75},
        weight_history=({"mfcc": 0.5, "place": 0.5}, {"mfcc": 0.25, "place": 0.75}),
        voice_model="aa3cfc16963a",
        embeddings={"Zoë Lee": (0.6, 0.8), "SPEAKER_01": (1.0, 0.0)},
        notes=("table.wav: cut off at 12.5 s",),
        transcript=json.loads(VERSION_1.read_bytes())["transcript"],
    )
    assert formats.dumps(result, "txt") == "[0:00:04] Zoë Lee: Ready?\n\n[0:00:04] SPEAKER_01: Yes.\n"


def test_version_1_is_what_is_written():
    written = json.loads(formats.dumps(formats.load(VERSION_1), "json"))
    del written["checksums"]
    assert written == json.loads(VERSION_1.read_bytes())


@quick
@given(st.floats(0, 1e5), st.floats(0, 1e3), st.text().filter(str.strip), st.floats(-1, 1))
def test_json_reads_back_exactly(tmp_path_factory, start, duration, name, value):
    result = Result((Turn(start, start + duration, name),), name, embeddings={name: (value,)}, notes=(name,))
    path = tmp_path_factory.getbasetemp() / "exact.json"
    result.save(path)
    assert formats.load(path) == result


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 2', "version 2, and this diafuse reads up to 1; upgrade"),
        ('"version": 1', '"version": true', "version must be a whole number"),
        ('"format": "diafuse",', "", "not a diafuse result"),
        ('"turns"', '"turn"', "missing required field `turns`"),
        ('"start": 5.5', '"start": "5.5"', r"Expected `float`, got `str` - at `\$.turns\[1\].start`"),
        ('"start": 5.5', '"start": NaN', r"\$.turns\[1\].start"),
        ('"end": 12.0', '"end": 1e999', r"\$.turns\[1\].end"),
        ('"start": 5.5', '"start": 13', r"start <= end, got 13.0 and 12.0 - at `\$.turns\[1\]`"),
        ('6.0, "speaker": "Zoë Lee"', '6.0, "speaker": " "', r"blank - at `\$.turns\[0\].speaker`"),
        ('"source": 1', '"source": 2', r"\$.channels\[2\]"),
        ("[1.0, 0.0]", "[1.0]", "one length"),
        ('{"word": " Yes.", ', "{", r"`word` - at `\$.transcript.segments\[0\].words\[1\]`"),
        ('"name"', "name", "not valid JSON.*line 4"),
        pytest.param('"stand-up"', "[" * 100_000, "not valid JSON", id="deep"),
    ],
)
def test_a_damaged_result_is_refused_with_its_cause(tmp_path, old, new, cause):
    path = tmp_path / "damaged.json"
    path.write_text(VERSION_1.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(InputError, match=f"damaged.json: .*{cause}"):
        formats.load(path)
