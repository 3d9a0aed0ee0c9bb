"""Each recogniser's own layout, and subtitles as they are found. A says one sentence, and B the other."""

import json

import pytest

from diafuse import formats
from diafuse.errors import InputError
from diafuse.result import Result
from diafuse.result.turns import Turn
from diafuse.transcript.utterances import by_segment

TURNS = Result((Turn(0, 3, "A"), Turn(68, 70.5, "B")))
FIRST = [("Shall", 0.0, 1.0), ("we", 1.0, 1.3), ("start?", 1.3, 2.9)]
SECOND = [("Yes,", 68.1, 68.6), ("go.", 68.7, 70.4)]
PHRASES, WORDS = [FIRST, SECOND], FIRST + SECOND
DIALOGUE = ["A: Shall we start?", "B: Yes, go."]


def text(words):
    return " ".join(word for word, _, _ in words)


def spoken(word):
    return word.lower().strip("?,.")


def ms(seconds):
    return round(seconds * 1000)


def said(tmp_path, content, name="talk.json", result=TURNS):
    if not isinstance(content, bytes):
        content = (content if isinstance(content, str) else json.dumps(content)).encode()
    (tmp_path / name).write_bytes(content)
    return [f"{u.speaker}: {u.text}" for u in by_segment(result.with_transcript(tmp_path / name))]


def deepgram(words):
    listed = [{"word": spoken(w), "punctuated_word": w, "start": a, "end": b} for w, a, b in words]
    return {"alternatives": [{"transcript": text(words), "words": listed}]}


def assemblyai(words):
    return [{"text": w, "start": ms(a), "end": ms(b), "confidence": 0.9, "speaker": "B"} for w, a, b in words]


def amazon(words):
    items = []
    for word, start, end in words:
        times = {"start_time": str(start), "end_time": str(end)}
        best = {"confidence": "0.9", "content": word.strip("?,.")}
        items.append({"type": "pronunciation", **times, "alternatives": [best]})
        if not word.isalpha():
            items.append({"type": "punctuation", "alternatives": [{"content": word[-1]}]})
    return {"items": items}


def google(words, start="startTime", end="endTime", time=lambda seconds: f"{seconds}s", transcript=True):
    listed = [({start: time(a)} if a else {}) | {end: time(b), "word": w} for w, a, b in words]
    return {"alternatives": [({"transcript": text(words)} if transcript else {}) | {"words": listed}]}


def ticks(start, end):
    return {"offsetInTicks": start * 1e7, "durationInTicks": (end - start) * 1e7}


def iso(start, end):
    return {"offset": f"PT{start // 60:.0f}M{start % 60:.2f}S", "duration": f"PT{end - start:.2f}S"}


def milliseconds(start, end):
    return {"offsetMilliseconds": ms(start), "durationMilliseconds": ms(end - start)}


def azure_batch(words, times, key, spelled):
    best = {"display": text(words), key: [spelled(w) | times(a, b) for w, a, b in words]}
    return times(words[0][1], words[-1][2]) | {"nBest": [best, {"display": "Wrong."}]}


def azure_fast(words):
    listed = [{"text": w} | milliseconds(a, b) for w, a, b in words]
    return milliseconds(words[0][1], words[-1][2]) | {"text": text(words), "words": listed}


def protobuf(seconds):
    return {"seconds": int(seconds), "nanos": ms(seconds % 1) * 10**6}


VERSION_2 = {"results": [google(words, "startOffset", "endOffset") for words in PHRASES]}
WITH_WORD_TIMES = {
    "deepgram": {"metadata": {}, "results": {"channels": [deepgram(WORDS)]}},
    "deepgram, channels": {"results": {"channels": [deepgram(SECOND), deepgram(FIRST)]}},
    "assemblyai": {"text": text(WORDS), "words": assemblyai(WORDS), "utterances": None},
    "assemblyai, sentences": {"sentences": [assemblyai(p)[0] | {"words": assemblyai(p)} for p in PHRASES]},
    "amazon": {"jobName": "talk", "results": amazon(WORDS)},
    "amazon, channels": {"results": {"channel_labels": {"channels": [amazon(SECOND), amazon(FIRST)]}}},
    "google 1": {"results": [google(FIRST), {}, google(SECOND)]},
    "google 1, diarized": {"response": {"results": [*map(google, PHRASES), google(WORDS, transcript=False)]}},
    "google 1, diarized with text": {"results": [*map(google, PHRASES), google(WORDS)]},
    "google 1, python": {"results": [google(p, "start_time", "end_time", protobuf) for p in PHRASES]},
    "google 2": VERSION_2,
    "google 2, batch": {"results": {"gs://b/talk.wav": {"inlineResult": {"transcript": VERSION_2}}}},
    "azure batch": {
        "recognizedPhrases": [azure_batch(p, ticks, "words", lambda w: {"word": spoken(w)}) for p in PHRASES]
    },
    "azure batch, displayed": {
        "recognizedPhrases": [
            azure_batch(p, iso, "displayWords", lambda w: {"displayText": w}) for p in PHRASES
        ]
    },
    "azure fast": {"combinedPhrases": [{"text": text(WORDS)}], "phrases": list(map(azure_fast, PHRASES))},
    "transformers": {"chunks": [{"text": f" {w}", "timestamp": [a, b]} for w, a, b in WORDS]},
    "openai": {
        "text": text(WORDS),
        "words": [{"word": spoken(w), "start": a, "end": b} for w, a, b in WORDS],
    },
}


@pytest.mark.parametrize("layout", WITH_WORD_TIMES)
def test_each_layout_gives_its_words_and_their_times(tmp_path, layout):
    assert said(tmp_path, WITH_WORD_TIMES[layout]) == DIALOGUE
    result = TURNS.with_transcript(WITH_WORD_TIMES[layout])
    assert [(w.text.strip(), round(w.start, 3), round(w.end, 3)) for w in result.words] == WORDS
    assert "Shall" not in formats.dumps(result.delete(0), "json")


def chunks(*times):
    return [{"text": f" {text(p)}", "timestamp": pair} for p, pair in zip(PHRASES, times, strict=True)]


def cpp(words, shift):
    def offsets(start, end):
        return {"offsets": {"from": ms(start), "to": ms(end)}}

    tokens = [{"text": f" {w}"} | offsets(a - shift, b - shift) for w, a, b in words]
    return {"text": f" {text(words)}", "tokens": tokens} | offsets(words[0][1], words[-1][2])


@pytest.mark.parametrize(
    "document",
    [
        {"chunks": chunks([0, 2.9], [68.1, None])},
        chunks([None, None], [68.1, 70]),
        {
            "transcription": [cpp(FIRST, 0), cpp(SECOND, 67)]
        },  # silence was cut out before the tokens were timed
        {
            "results": [
                {"alternatives": [{"transcript": text(p)}], "resultEndTime": f"{p[-1][2]}s"} for p in PHRASES
            ]
        },
        {"phrases": [azure_fast(words) | {"words": None} for words in PHRASES]},
    ],
)
def test_times_of_phrases_are_enough(tmp_path, document):
    assert said(tmp_path, document) == DIALOGUE


def test_one_stray_word_time_is_dropped_and_the_others_stay():
    words = [{"word": w, "start": a, "end": b} for w, a, b in [FIRST[0], ("we", 69, 70), FIRST[2]]]
    result = TURNS.with_transcript([{"start": 0, "end": 3, "text": text(FIRST), "words": words}])
    assert [(w.speaker, w.timed) for w in result.words] == [("A", True), ("A", False), ("A", True)]


@pytest.mark.parametrize("sentence", ["Un café", "我们开始"])
def test_a_character_that_whisper_cpp_cut_in_two_is_whole(tmp_path, sentence):
    data = sentence.encode()
    parts = (data[i : i + 2].decode(errors="surrogateescape") for i in range(1, len(data), 2))
    texts = [data[:1].decode(errors="surrogateescape"), *parts]
    segment = cpp(FIRST, 0) | {"text": sentence, "tokens": [{"text": text} for text in texts]}
    content = json.dumps({"transcription": [segment]}, ensure_ascii=False).encode(errors="surrogateescape")
    assert said(tmp_path, content) == [f"A: {sentence}"]
    words = TURNS.with_transcript(tmp_path / "talk.json").transcript["segments"][0]["words"]
    assert "".join(word["word"] for word in words) == sentence


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (
            {"results": {"items": [{"type": "pronunciation"}]}},
            "Amazon's transcript: 'alternatives' is missing",
        ),
        ({"results": [{"alternatives": [{"transcript": "Hello."}]}]}, "Google's transcript: it has no times"),
        ({"results": [{"alternatives": [{"content": "Hello"}], "end_time": 1}]}, "'transcript' is missing"),
        ({"results": {"a.wav": {}, "b.wav": {}}}, "results of 2 recordings"),
        ({"chunks": [{"text": "Hello.", "timestamp": "soon"}]}, "Transformers"),
        ({"status": "queued", "words": None}, "not a transcript with times"),
    ],
)
def test_a_damaged_layout_is_refused_with_its_cause(tmp_path, document, cause):
    with pytest.raises(InputError, match=f"talk.json: .*{cause}"):
        said(tmp_path, document)


def cues(*payloads, times=((0, 1), (1, 3), (68, 70))):
    def clock(time):
        return f"00:{time // 60:02}:{time % 60:02}.000"

    listed = zip(payloads, times, strict=True)
    return "WEBVTT\n\n" + "".join(f"{clock(a)} --> {clock(b)}\n{payload}\n\n" for payload, (a, b) in listed)


NAMED = ["Ann Lee: Shall we start?", "Bo Park: Yes, go."]
SUBTITLES = {
    "names": (cues("Ann Lee: Shall", "Ann Lee: we start?", "Bo Park: Yes, go."), NAMED),
    "names on a change": (cues("Ann Lee: Shall", "we start?", "Bo Park: Yes, go."), NAMED),
    "voices": (cues("<v Ann Lee>Shall</v>", "<v Ann Lee>we start?", "<v.x Bo Park>Yes, go."), NAMED),
    "brackets": (cues("[Ann Lee]: Shall", "[Ann Lee]: we start?", "[Bo Park]: Yes, go."), NAMED),
    "logins": (
        cues("ann: Shall", "ann: we start?", "bo's phone: Yes, go."),
        ["ann: Shall we start?", "bo's phone: Yes, go."],
    ),
    "labels": (cues("Speaker 2: Shall", "Speaker 2: we start?", "Speaker 1: Yes, go."), DIALOGUE),
    "no name": (cues("Note: shall", "we start?", "Yes, go."), ["A: Note: shall we start?", DIALOGUE[1]]),
    "rolling": (cues("Shall", "Shall\nwe start?", "we start?\nYes, go."), DIALOGUE),
    "rolling with times": (
        cues(" \nShall<00:00:00.500><c> we</c>", "Shall we\nstart?", "start?\nYes,<00:01:09.000><c> go.</c>"),
        DIALOGUE,
    ),
    "underlined": (cues("<u>Shall</u> we start?", "Shall <u>we</u> start?", "<u>Yes,</u> go."), DIALOGUE),
    "said twice": (cues("No.", "No.\nNot yet.", "Yes, go."), ["A: No. No. Not yet.", DIALOGUE[1]]),
    "chinese": (cues("我们\n现在", "开始吗", "好的\n请讲"), ["A: 我们现在开始吗", "B: 好的请讲"]),
    "thai": (cues("สวัสดี\nครับ", "เริ่มเลย", "ได้ค่ะ"), ["A: สวัสดีครับ เริ่มเลย", "B: ได้ค่ะ"]),
}


@pytest.mark.parametrize("kind", SUBTITLES)
def test_subtitles_give_every_word_once(tmp_path, kind):
    content, expected = SUBTITLES[kind]
    (tmp_path / "talk.vtt").write_bytes(content.encode())
    written = formats.dumps(TURNS.with_transcript(tmp_path / "talk.vtt"), "txt")
    assert [line.partition("] ")[2] for line in written.splitlines() if line] == expected


def test_a_name_that_was_given_outranks_the_subtitles_and_theirs_is_not_kept(tmp_path):
    result = TURNS.rename({"A": "P1"})
    assert said(tmp_path, SUBTITLES["names"][0], "talk.vtt", result) == [
        "P1: Shall",
        "P1: we start?",
        NAMED[1],
    ]
    assert "Ann" not in formats.dumps(result.with_transcript(tmp_path / "talk.vtt"), "json")


def test_names_from_outside_an_excerpt_name_nobody(tmp_path):
    result = Result((Turn(68, 70, "A"),), start=60, end=70)
    content = cues("Ann Lee: Shall we start", "Ann Lee: with the budget?", "Bo Park: Yes, go.")
    assert said(tmp_path, content, "talk.vtt", result) == [NAMED[1]]


def test_a_cues_name_settles_who_spoke_in_overlap(tmp_path):
    result = Result((Turn(0, 20, "A"), Turn(9, 11, "B"), Turn(20, 30, "B")))
    payloads = "Ann: We go on Monday morning then.", "Ann: Right.", "Bo: That suits me."
    content = cues(*payloads, times=((0, 9), (9, 11), (20, 30)))
    assert said(tmp_path, content, "talk.vtt", result) == list(payloads)


def test_no_thai_syllable_is_cut_in_two():
    result = Result((Turn(0, 1, "A"), Turn(1, 3, "B")))
    characters = [{"word": each, "start": i, "end": i + 1} for i, each in enumerate("ดีค")]
    for words in characters, None:
        spoken = result.with_transcript([{"start": 0, "end": 3, "text": "ดีค", "words": words}])
        assert by_segment(spoken)[0].text.startswith("ดี")


@pytest.mark.parametrize(
    ("encoding", "sentence"),
    [("utf-16", "Shall we start?"), ("cp1251", "Давайте начнём наше совещание с вопроса о бюджете.")],  # noqa: RUF001
)
def test_subtitles_need_not_be_utf_8(tmp_path, encoding, sentence):
    content = f"1\r\n00:00:00,000 --> 00:00:03,000\r\n{sentence}\r\n".encode(encoding)
    assert said(tmp_path, content, "talk.srt") == [f"A: {sentence}"]
