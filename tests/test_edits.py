"""Edits, by method and by hand in the JSON, keep turns and words in step."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diafuse import formats
from diafuse.errors import InputError
from diafuse.formats import native
from diafuse.result import Result
from diafuse.result.turns import Turn, merged
from diafuse.result.words import Word
from diafuse.transcript.utterances import by_segment, by_turn

# The page's JavaScript is checked against the same cases.
SHARED = json.loads((Path(__file__).parent / "data" / "edits.json").read_bytes())


def parsed(data):
    return native.parse(json.dumps(data), "result.json")


def reads(result):
    return [f"{turn.start:g}-{turn.end:g} {turn.speaker} {turn.text}".strip() for turn in by_turn(result)]


def said(result):
    return [f"{utterance.speaker}: {utterance.text}" for utterance in by_segment(result)]


TALK = parsed(SHARED["results"]["talk"])


@pytest.mark.parametrize("case", SHARED["cases"], ids=lambda case: case["name"])
def test_shared_case(case):
    before = SHARED["results"][case["result"]]
    result = parsed(before)
    if "error" in case:
        with pytest.raises(InputError):
            result.apply(case["edit"])
    else:
        edited = result.apply(case["edit"])
        assert reads(edited) == case["reads"]
        none = {"suggestions": {}}
        assert none | json.loads(native.dumps(edited)) == none | before | case["expected"]
    assert result == parsed(before)


names, indices, times = st.sampled_from("ABCD"), st.integers(0, 9), st.integers(0, 120).map(lambda t: t / 10)
turns, words = st.integers(0, 4), st.lists(indices, min_size=1, max_size=4)
texts = st.sampled_from(["", "x", "x y z", "we 好的"])
ARGUMENTS = [
    ("merge", {"speaker": names, "into": names}),
    ("assign", {"turn": turns, "speaker": names}),
    ("assign_words", {"words": words, "speaker": names}),
    ("split", {"word": indices}),
    ("join", {"turn": turns}),
    ("move", {"turn": turns, "end": times}),
    ("add", {"start": times, "end": times, "speaker": names}),
    ("delete", {"turn": turns}),
    ("retype", {"turn": turns, "text": texts}),
    ("retype", {"words": words, "text": texts}),
]
any_edit = st.one_of(st.fixed_dictionaries({"op": st.just(op), **rest}) for op, rest in ARGUMENTS)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(any_edit, min_size=3, max_size=8))
def test_any_edits_leave_a_result_that_agrees_with_itself_and_reads_back(edits):
    result = TALK
    for edit in edits:
        try:
            edited = result.apply(edit)
        except InputError:
            continue
        if edit["op"] not in ("delete", "retype"):
            assert [word.text for word in edited.words] == [word.text for word in result.words]
        result = edited
    assert {word.speaker for word in result.words} <= set(result.speakers)
    assert [(u.start, u.end, u.speaker) for u in by_turn(result)] == [
        (turn.start, turn.end, turn.speaker) for turn in result.turns
    ]
    assert parsed(json.loads(native.dumps(result))) == result


def test_a_split_cuts_the_subtitle_and_survives_saving():
    result = parsed(json.loads(native.dumps(TALK.split(TALK.turns[0], 1.25))))
    assert said(result)[:2] == ["A: Shall we", "A: start now?"]
    assert said(result.join(0)) == said(TALK)


def test_estimated_times_do_not_shift_when_turns_are_edited():
    result = Result((Turn(0, 4, "A"),)).with_transcript([{"start": 0, "end": 4, "text": "one two six"}])
    assert not any(word.timed for word in result.words)
    assert result.move(0, end=1).words == result.words


def test_confidence_is_kept_but_not_compared():
    assert Turn(0, 1, "A", 0.2) == Turn(0, 1, "A")
    assert merged([Turn(0, 1, "A", 0.2), Turn(1, 4, "A", 0.6), Turn(4, 5, "A")])[0].confidence == 0.5
    assert [turn.confidence for turn in TALK.exclusive().rename({"A": "Z"}).turns] == [0.8, 0.4, 0.6, 0.9]
    assert [turn.confidence for turn in TALK.assign(1, "B").turns] == [0.8, 1, 0.6, None, 0.9]


def test_activity_has_a_row_for_each_speaker():
    result = Result((Turn(0, 0.3, "A"), Turn(0.2, 0.44, "B")), end=0.6)
    assert result.activity(0.1).astype(int).tolist() == [[1, 1, 1, 0, 0, 0], [0, 0, 1, 1, 0, 0]]
    assert Result(()).activity().shape == (0, 0)


def test_overlapping_speakers_each_keep_their_sentence_whole():
    long = [Word(" We", 0, 1, "A", 0.9), Word(" should", 1, 2, "A"), Word(" go.", 2, 3, "A")]
    short = [Word("Not", 0.5, 1.5, "B"), Word("yet.", 1.5, 2.5, "B")]
    result = Result((Turn(0, 3, "A"), Turn(0.5, 2.5, "B"))).with_words([short, [], long], "en")
    assert result.words[0] == Word("We ", 0, 1, "A", 0.9)
    for name in ("txt", "md", "srt", "vtt", "seglst", "whisperx", "csv", "audacity", "textgrid", "eaf"):
        text = formats.dumps(result, name)
        assert 0 < text.index("We should go.") < text.index("Not yet."), name


def segments(data):
    return data["transcript"]["segments"]


BY_HAND = {
    "a turn's speaker": (lambda d: d["turns"][1].update(speaker="D"), "3-5 D Yes, please."),
    "a turn's speaker, to another's": (
        lambda d: d["turns"][0].update(speaker="C"),
        "0-3 C Shall we start now?",
    ),
    "an edge": (
        lambda d: (d["turns"][0].update(end=4.9), d["turns"].pop(1)),
        "0-4.9 A Shall we start now? Yes, please.",
    ),
    "a segment's speaker": (lambda d: segments(d)[1].update(speaker="D"), "6-9 D First, the budget."),
    "a word's speaker": (lambda d: segments(d)[0]["words"][3].update(speaker="B"), "2-5 B now? Yes, please."),
    "a segment's and its words' speaker": (
        lambda d: [item.update(speaker="D") for item in (segments(d)[1], *segments(d)[1]["words"])],
        "6-9 D First, the budget.",
    ),
    "a segment's text": (
        lambda d: segments(d)[1].update(text="Next, our budget."),
        "6-9 A Next, our budget.",
    ),
    "a word": (lambda d: segments(d)[1]["words"][2].update(word=" agenda."), "6-9 A First, the agenda."),
    "a word's case": (
        lambda d: segments(d)[1]["words"][2].update(word=" Budget!"),
        "6-9 A First, the Budget!",
    ),
    "a text, cleared": (lambda d: segments(d)[2].update(text=""), "7-8 C"),
    "a new segment": (
        lambda d: segments(d).append({"start": 10, "end": 11, "text": "Bye now.", "speaker": "B"}),
        "10-11 B Bye now.",
    ),
}


@pytest.mark.parametrize("name", BY_HAND)
def test_every_export_follows_an_edit_by_hand(name):
    change, expected = BY_HAND[name]
    data = json.loads(native.dumps(TALK))
    change(data)
    result = parsed(data)
    assert expected in reads(result)
    assert len(by_turn(result)) == len(result.turns)
    written = json.loads(formats.dumps(result, "whisperx"))
    assert [(w["word"].strip(), w["speaker"]) for w in written["word_segments"]] == [
        (word.text.strip(), word.speaker) for word in result.words
    ]
    assert written["text"].split() == [word.text.strip() for word in result.words]
    assert parsed(json.loads(native.dumps(result))) == result


@pytest.mark.parametrize("name", ["a turn's speaker", "an edge", "a segment's speaker", "a segment's text"])
def test_a_file_without_checksums_follows_too(name):
    change, expected = BY_HAND[name]
    data = json.loads(native.dumps(TALK))
    del data["checksums"]
    assert parsed(data) == TALK
    change(data)
    assert expected in reads(parsed(data))
