"""Reading transcripts, and giving their words speakers."""

import copy
import json
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diafuse import formats
from diafuse.errors import InputError
from diafuse.result import Result, Source
from diafuse.result.turns import Turn
from diafuse.transcript.utterances import by_segment, by_turn

TWO = Result((Turn(0, 2, "A"), Turn(2.2, 4, "B")), end=4)
DIALOGUE = [("A", "Shall we start?"), ("B", "Yes, please.")]
WORDS = [("Shall", 0.2, 0.8), ("we", 0.8, 1.2), ("start?", 1.2, 1.9), ("Yes,", 2.3, 3), ("please.", 3, 3.8)]


def segment(words, space=" "):
    listed = [{"word": space + word, "start": start, "end": end} for word, start, end in words]
    text = " ".join(word for word, _, _ in words)
    return {"start": words[0][1], "end": words[-1][2], "text": space + text, "words": listed}


def said(result):
    return [(utterance.speaker, utterance.text) for utterance in by_segment(result)]


def all_words(document):
    return [word for segment in document["segments"] for word in segment["words"]]


def cpp(text, start, end, **more):
    return {"text": text, "offsets": {"from": start, "to": end}, **more}


TOKENS = [cpp("[_BEG_]", 0, 0), cpp(" Sh", 200, 500), cpp("all", 500, 800), cpp(" we", 800, 1200)]
TOKENS += [cpp(" start", 1200, 1900), cpp("?", 1900, 2300), cpp(" Yes", 2300, 3000), cpp(",", 3000, 3000)]
TOKENS += [cpp(" please", 3000, 3800), cpp(".", 3800, 3900), cpp("[_TT_200]", 4000, 4000)]
WHOLE = " Shall we start? Yes, please."
FILES = {
    "whisper.json": {"text": WHOLE, "segments": [segment(WORDS)], "language": "en"},
    "faster-whisper.json": [segment(WORDS[:3]) | {"words": None}, segment(WORDS[3:]) | {"words": None}],
    "whisperx.json": {"segments": [segment(WORDS, "")], "word_segments": segment(WORDS, "")["words"]},
    "openai-api.json": {
        "segments": [{"start": 0, "end": 4, "text": WHOLE}],
        "words": [{"word": word.strip("?,."), "start": start, "end": end} for word, start, end in WORDS],
    },
    "strings.json": [{"start": "0.0", "end": "4.0", "text": WHOLE}],
    "cpp.json": {"transcription": [cpp(" Shall we start?", 0, 2000), cpp(" Yes, please.", 2000, 4000)]},
    "cpp-full.json": {"transcription": [cpp(WHOLE, 0, 4000, tokens=TOKENS)]},
    "one-cue.srt": "1\n00:00:00,000 --> 00:00:04,000\nShall we start?\nYes, please.",
    "windows.SRT": "\ufeff1\r\n00:00:00,000 --> 00:00:02,000 X1:0\r\n{\\an8}<i>Shall we</i>\r\n\r\nstart?\r\n"
    "2\r\n0:00:02.2-->0:00:04\r\n[SPEAKER_07]: Yes, please.\r\n\r\n\r\n",
    "named.vtt": "WEBVTT - a title\nKind: captions\n\nSTYLE\n::cue {}\n\n"
    "first\n00:00.000 --> 00:02.000 line:0\n"
    "<v.loud Speaker 1>Shall <00:00.800><c>we</c> start&#63;\n\nNOTE not said\n\n"
    "id\n00:02.200 --> 00:04.000\nYes, please.",
}


@pytest.mark.parametrize("name", FILES)
def test_every_kind_of_transcript_gives_the_same_dialogue(tmp_path, name):
    content = FILES[name]
    (tmp_path / name).write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    result = TWO.with_transcript(tmp_path / name)
    assert said(result) == DIALOGUE
    written = json.loads(formats.dumps(result, "whisperx"))
    assert [word["speaker"] for word in all_words(written)] == list("AAABB")
    assert written["word_segments"] == all_words(written)
    result.save(tmp_path / "result.json")
    assert formats.load(tmp_path / "result.json") == result


def test_unknown_keys_survive_and_the_callers_data_is_untouched():
    document = {"segments": [segment(WORDS) | {"id": 3, "speaker": "old"}], "mine": {"a": [1]}}
    document["segments"][0]["words"][0]["score"] = 0.5
    document["word_segments"] = [word | {"only_here": 1} for word in all_words(document)]
    before = copy.deepcopy(document)
    written = json.loads(formats.dumps(TWO.with_transcript(document), "whisperx"))
    assert document == before
    for word, speaker in zip(all_words(before) + before["word_segments"], "AAABB" * 2, strict=True):
        word["speaker"] = speaker
    before["segments"][0]["speaker"] = "A"
    assert written == before


def test_a_generator_of_dataclasses_with_numpy_numbers_is_a_transcript():
    @dataclass
    class Segment:
        start: float
        end: float
        text: str
        score: float

    result = TWO.with_transcript(Segment(np.float32(0), np.float64(4), WHOLE, np.nan) for _ in range(1))
    assert said(result) == DIALOGUE
    assert result.transcript["segments"][0]["score"] is None


@pytest.mark.parametrize(
    "words",
    [
        [*WORDS[:2], ("start?", 2.25, 2.6), ("Yes,", 2.6, 3), WORDS[4]],  # wholly in the next turn
        [*WORDS[:2], ("start?", 1.2, 1.5), ("Yes,", 1.5, 1.95), WORDS[4]],  # wholly in the last one
        [*WORDS[:2], ("start?", 2.15, 2.15), ("Yes,", 2.15, 2.15), WORDS[4]],  # of no length, in the gap
        [*WORDS[:2], ("start?", None, None), ("Yes,", None, 3), WORDS[4]],
    ],
)
def test_words_at_the_edge_of_a_turn_stay_with_their_sentence(words):
    assert said(TWO.with_transcript([segment(words)])) == DIALOGUE


def test_an_interruption_changes_the_speaker_within_a_sentence():
    words = [
        (word, i / 2, i / 2 + 0.45)
        for i, word in enumerate(["So", "I", "was", "just", "no", "we", "can't", "go."])
    ]
    assert said(TWO.with_transcript([segment(words)])) == [("A", "So I was just"), ("B", "no we can't go.")]


def test_a_reply_in_overlap_goes_to_its_short_turn_but_takes_no_word_from_a_sentence():
    result = Result((Turn(0, 9, "A"), Turn(0.7, 1.3, "B"), Turn(3.1, 3.5, "B")))
    words = [*WORDS[:3], ("Mm-hm.", 3, 3.4), ("Good.", 4, 5)]
    assert said(result.with_transcript([segment(words)])) == [DIALOGUE[0], ("B", "Mm-hm."), ("A", "Good.")]


def test_without_punctuation_single_words_follow_the_turns():
    result = Result((Turn(0, 1, "A"), Turn(1, 1.5, "B"), Turn(1.5, 3, "A")))
    words = [("so", 0, 1), ("yes", 1, 1.5), ("we", 1.5, 2), ("go", 2, 3)]
    assert said(result.with_transcript([segment(words)])) == [("A", "so"), ("B", "yes"), ("A", "we go")]


def test_untimed_words_are_spread_over_speech_and_not_silence():
    result = Result((Turn(20, 22, "A"), Turn(22.2, 24, "B")))
    assert said(result.with_transcript([{"start": 0, "end": 24, "text": WHOLE}])) == DIALOGUE


def test_scripts_without_spaces_gain_none():
    result = TWO.with_transcript([{"start": 0, "end": 4, "text": "我们开始吧。好的请开始。"}])
    assert said(result) == [("A", "我们开始吧。"), ("B", "好的请开始。")]


def test_text_corrected_by_hand_wins_over_the_word_list():
    corrected = segment(WORDS) | {"text": "Should we begin? Yes, please."}
    assert said(TWO.with_transcript([corrected])) == [("A", "Should we begin?"), DIALOGUE[1]]


def test_an_excerpt_holds_only_the_words_of_its_span():
    whole = segment(WORDS) | {"translation": "Oui, please."}
    document = {
        "text": WHOLE,
        "summary": "Yes, please.",
        "segments": [whole],
        "word_segments": whole["words"],
    }
    sources = (Source("a.wav", 0, 60),)
    first = Result(TWO.turns[:1], end=2.1, sources=sources).with_transcript(document)
    assert said(first) == DIALOGUE[:1]
    assert "please" not in formats.dumps(first, "json")
    second = Result(TWO.turns[1:], start=2.1, end=60, sources=sources).with_transcript(document)
    assert said(second) == DIALOGUE[1:]
    assert "Shall" not in formats.dumps(second, "json")
    assert "no words from 9 to 60 s" in Result((), start=9, end=60).with_transcript(document).notes[0]


def test_words_where_no_speech_was_found_are_nobodys():
    assert said(Result(()).with_transcript([segment(WORDS)])) == [("UNKNOWN", WHOLE.strip())]


def test_a_transcript_that_outlasts_the_recording_is_noted():
    result = Result(TWO.turns, end=4, sources=(Source("a.wav", 0, 4),))
    assert not result.with_transcript([segment(WORDS)]).notes
    for either in result, TWO:
        late = either.with_transcript([segment([*WORDS, ("Late.", 90, 91)])])
        assert "runs to 91 s, past the end" in late.notes[0]
        assert said(late) == [*DIALOGUE, ("UNKNOWN", "Late.")]


times = st.integers(0, 80).map(lambda tenths: tenths / 10)
any_words = st.lists(st.tuples(st.sampled_from(["a", "be,", "c."]), times | st.none(), times), min_size=1)


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(times, times, st.sampled_from("ABC")), max_size=5),
    st.lists(st.tuples(times, times, any_words), max_size=3),
)
def test_no_word_is_lost_however_odd_the_times(turns, segments):
    result = Result(tuple(sorted(Turn(start, start + length, who) for start, length, who in turns)))
    spoken = result.with_transcript([segment(words) | {"start": a, "end": b} for a, b, words in segments])
    expected = sorted(word for _, _, words in segments for word, _, _ in words)
    assert {word["speaker"] for word in all_words(spoken.transcript)} <= {*result.speakers, "UNKNOWN"}
    for utterances in by_segment(spoken), by_turn(spoken):
        assert sorted(word for utterance in utterances for word in utterance.text.split()) == expected
        assert all(0 <= utterance.start < utterance.end for utterance in utterances)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", '{"text": "hello"}', 'expected "segments"'),
        ("a.json", '{"segments": [{"start": 0, "text": ""}]}', r"`end` - at `\$.segments\[0\]`"),
        (
            "a.json",
            '{"transcription": [{"text": "", "offsets": {"from": "x"}}]}',
            "whisper.cpp's transcript: .*'x'",
        ),
        ("a.json", '{"segments": [', "not valid JSON"),
        ("a.txt", "Shall we start?", "not a transcript with times"),
        (
            "a.srt",
            "1\n00:00:00,0 --> 00:00:01,0\nA\n\n2\n00:00:01,0 -> 00:00:02,0\nB",
            "line 6: expected times",
        ),
    ],
)
def test_a_bad_transcript_is_refused_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        TWO.with_transcript(tmp_path / name)
