"""Loading what people have corrected in other programs."""

import io
import json
from dataclasses import replace

import docx
import pympi
import pytest
from praatio import textgrid

from diafuse import formats
from diafuse.errors import InputError
from diafuse.formats.sources import locate
from diafuse.result import Result, Source
from diafuse.result.turns import Turn
from diafuse.transcript.utterances import by_turn

SAID = [
    (1, 4, "Ann Lee", 'Shall we say "go": now?'),
    (3, 6, "李_*", "-2, 好的。"),
    (3700, 3702, "Ann Lee", "Bye."),
]
PLAIN = Result(tuple(Turn(*said[:3]) for said in SAID), "talk")
SPOKEN = PLAIN.retype(SAID[0][3], turn=0).retype(SAID[1][3], turn=1).retype(SAID[2][3], turn=2)


def rows(result):
    return [(turn.start, turn.end, turn.speaker, turn.text) for turn in by_turn(result)]


def read_back(tmp_path, result, name):
    path = tmp_path / f"talk{formats.FORMATS[name].extension}"
    result.save(path)
    return formats.load(path)


@pytest.mark.parametrize("name", ["eaf", "textgrid", "audacity", "csv", "srt", "vtt", "nvivo", "reaper"])
def test_turns_and_words_read_back(tmp_path, name):
    result = read_back(tmp_path, SPOKEN, name)
    assert (result.name, result.turns, rows(result)) == ("talk", PLAIN.turns, SAID)


@pytest.mark.parametrize(
    "name", ["eaf", "textgrid", "audacity", "csv", "nvivo", "reaper", "txt", "md", "docx"]
)
def test_turns_alone_read_back(tmp_path, name):
    result = read_back(tmp_path, PLAIN, name)
    assert (result.turns, result.transcript) == (PLAIN.turns, None)


@pytest.mark.parametrize("name", ["txt", "md", "docx", "maxqda"])
def test_prose_reads_back_with_estimated_ends(tmp_path, name):
    result = read_back(tmp_path, SPOKEN, name)
    assert [(start, who, text) for start, _, who, text in rows(result)] == [(s[0], *s[2:]) for s in SAID]
    assert all(turn.duration < 5 for turn in result.turns)
    assert "no end times" in result.notes[0]


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
def test_a_textgrid_corrected_by_another_program(tmp_path, form):
    path = str(tmp_path / "talk.TextGrid")
    PLAIN.rename({"Ann Lee": "SPEAKER_00"}).save(path)
    grid = textgrid.openTextgrid(path, includeEmptyIntervals=False)
    grid.renameTier("SPEAKER_00", "Ann")
    grid.addTier(textgrid.PointTier("bell", [(2, "ding")], 0, 3702))
    grid.save(path, form, includeBlankSpaces=True)
    assert rows(formats.load(path)) == [(1, 4, "Ann", ""), (3, 6, "李_*", ""), (3700, 3702, "Ann", "")]


def test_a_renamed_tier_keeps_its_words_and_gains_none(tmp_path):
    said = [(1, 2, "Hello."), (3, 4, ""), *((time, time + 1, "yeah") for time in (5, 7, 9))]
    result = Result(tuple(Turn(a, b, "Bo" if text == "yeah" else "SPEAKER_00") for a, b, text in said))
    for turn, (_, _, text) in enumerate(said):
        result = result.retype(text, turn=turn)
    path = tmp_path / "talk.TextGrid"
    path.write_text(formats.dumps(result, "textgrid").replace('name = "SPEAKER_00"', 'name = "Ann"'))
    assert rows(formats.load(path)) == rows(result.rename({"SPEAKER_00": "Ann"}))


def test_a_tier_called_speech_may_hold_sentences(tmp_path):
    result = Result((Turn(0, 1, "speech"),)).retype("Shall we start?", turn=0)
    assert rows(read_back(tmp_path, result, "textgrid")) == rows(result)


def test_an_elan_file_corrected_by_another_program(tmp_path):
    SPOKEN.save(tmp_path / "talk.eaf")
    document = pympi.Eaf(str(tmp_path / "talk.eaf"), suppress_version_warning=True)
    document.add_tier("Cy", "speech")
    document.add_annotation("Cy", 7000, 8500, "Wait.")
    document.add_tier("French", "speech", parent="Cy")
    document.add_ref_annotation("French", "Cy", 7500, "Attends.")
    document.to_file(str(tmp_path / "new.eaf"))
    result = formats.load(tmp_path / "new.eaf")
    assert rows(result) == [*SAID[:2], (7, 8.5, "Cy", "Wait."), SAID[2]]
    assert "French" in result.notes[0]


def test_tracked_changes_in_word_are_accepted(tmp_path):
    SPOKEN.save(tmp_path / "talk.docx")
    document = docx.Document(tmp_path / "talk.docx")
    paragraph = document.paragraphs[-1]
    for tag, run in (("w:del", paragraph.runs[1]), ("w:ins", paragraph.add_run(" Good night."))):
        change = docx.oxml.OxmlElement(tag)
        paragraph.runs[0].element.addnext(change)
        change.append(run.element)
    document.save(tmp_path / "talk.docx")
    assert rows(formats.load(tmp_path / "talk.docx"))[-1][2:] == ("Ann Lee", "Good night.")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "My talk\n\nSpeaker;Text;Start (s);End (s)\nAnn;Hi, all.;0,5;2\n;;;\nBo;Yes.;62;63,25\n"),
        ("a.csv", 'start_ms, end_ms, speaker, text\n500, 2000, Ann, "Hi,\nall."\n62000,63250,Bo,Yes.'),
        ("a.csv", '#,Start,End,Speaker,Text\n1,0.5,2,Ann,"Hi, all."\n2,62,63.25,Bo,Yes.'),
        ("a.csv", 'NAME, #,Start,End\n"Ann: Hi, all.",R1,0.5,2\nbell,M1,9,\nBo: Yes.,R2,62,63.25'),
        ("a.txt", '"Timespan"\t"Speaker"\t"Content"\n"0.5-2"\t"Ann"\t"Hi, all."\n"62-63.25"\t"Bo"\t"Yes."'),
        ("a.tsv", "onset\tduration\tspeaker\twords\n0:00.5\t1.5\tAnn\tHi, all.\n0:01:02\t1.25\tBo\tYes.\t\n"),
        ("a.txt", "0,500000\t2,000000\tAnn: Hi, all.\n\\\t100\t200\n9\t9\tcough\n62\t63.25\t[[Bo]]Yes.\n"),
        ("a.txt", "Minutes\n\n[00:00.5 - 00:02] Ann: Hi,\nall.\n\nBo (1:02-1:03.25): Yes.\n"),
        ("a.srt", "00:00:00,500 --> 00:00:02,000\nAnn: Hi, all.\n\n00:01:02,000 --> 00:01:03,250\nBo: Yes."),
    ],
)
def test_files_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert rows(formats.load(tmp_path / name)) == [(0.5, 2, "Ann", "Hi, all."), (62, 63.25, "Bo", "Yes.")]


def test_a_column_that_may_hold_the_words_is_not_left_out_in_silence(tmp_path):
    (tmp_path / "a.csv").write_text("start,end,speaker,Dialogue,\n1,2,Ann,Hello.,")
    assert formats.load(tmp_path / "a.csv").notes == (
        "a.csv: no column is called text, and these were left out: Dialogue",
    )


@pytest.mark.parametrize(
    "first",
    [
        ["Ann: Shall we", "start now [0:00:01]"],
        ["Ann: Shall", "", "we", "start now [0:00:01]"],
        ["Ann: Shall we [0:00:01] start now"],
        ["Ann: Shall we start now[0:00:01]"],
        ["Ann: Shall we start now", "[0:00:01]"],
    ],
)
def test_a_paragraph_that_was_split_or_typed_after_in_word_keeps_its_time(tmp_path, first):
    document = docx.Document()
    for line in ["Minutes", *first, "Bo: Yes. [0:00:09]", *(x.replace("00:01", "01:00") for x in first)]:
        document.add_paragraph(line)
    document.save(tmp_path / "a.docx")
    assert [(start, who, text) for start, _, who, text in rows(formats.load(tmp_path / "a.docx"))] == [
        (1, "Ann", "Shall we start now"),
        (9, "Bo", "Yes."),
        (60, "Ann", "Shall we start now"),
    ]


def test_the_first_paragraph_in_word_may_be_split_between_two_speakers(tmp_path):
    document = docx.Document()
    for line in ["Date: Monday", "Ann: Shall we?", "Bo: Of course. [0:00:01]", "Ann: Go. [0:00:03]"]:
        document.add_paragraph(line)
    document.save(tmp_path / "a.docx")
    assert rows(formats.load(tmp_path / "a.docx"))[:2] == [
        (1, 2, "Ann", "Shall we?"),
        (2, 3, "Bo", "Of course."),
    ]


def test_word_takes_a_name_that_is_not_valid_unicode():
    document = docx.Document(io.BytesIO(formats.render(replace(PLAIN, name="caf\udce9"), "docx")))
    assert document.paragraphs[0].text == "caf\\udce9"


def test_a_speaker_typed_in_without_a_time_gets_a_turn(tmp_path):
    (tmp_path / "a.txt").write_text("[0:00:01] Ann: Shall we?\nBo: Of course.\n[0:00:03] Bo: Go.")
    assert rows(formats.load(tmp_path / "a.txt"))[:2] == [
        (1, 2, "Ann", "Shall we?"),
        (2, 3, "Bo", "Of course."),
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "a,b\n1,2", "expected a header"),
        ("a.csv", "start,end,speaker\n1,x,A", "line 2: expected a time"),
        ("a.csv", "start,end,speaker\n2,1,A", "line 2: the end, 1.0, is before"),
        ("a.csv", "start,end,speaker\n1,2,", "line 2: no speaker"),
        ("a.csv", "start,end,speaker\n1,5,2,5,A", "line 2: more cells than columns"),
        ("a.csv", 'start,end,speaker\n1,2,"A\n3,4,B', "is not closed"),
        ("a.csv", "start,end,speaker\n#N/A,2,A", "line 2: expected a time"),
        ("a.csv", "start,end,speaker\n0,2500,A\n2500,90000,B", "start_ms"),
        ("a.aud", "1 200,5\t1 203,5\tA", "line 1: expected a time"),
        ("a.txt", "> [0:01] Ann: Hello.\n[0:02] Bo: Yes.", "line 1: expected a line like"),
        ("a.aud", "1\t2\tShall we start?", "line 1: no speaker"),
        ("a.txt", "Ann: Hello.", "no line has a time"),
        ("a.txt", "[0:01] Shall we start?", "line 1: no speaker"),
        ("a.srt", "00:00:01,000 --> 00:00:02,000\nHello.", "--transcript"),
        ("a.eaf", "<ANNOTATION_DOCUMENT>", "not valid XML"),
        ("a.TextGrid", '"ooTextFile" "TextGrid" 0 9 <exists> 1 "IntervalTier"', "not a whole TextGrid"),
        ("a.docx", "Hello.", "not a Word document"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        formats.load(tmp_path / name)


def test_a_result_that_names_no_folder_finds_its_recording(tmp_path, monkeypatch):
    recording, saved = tmp_path / "audio" / "talk.wav", tmp_path / "downloads" / "talk.json"
    for path in recording, saved:
        path.parent.mkdir()
    recording.write_bytes(b"sound")
    result = Result(PLAIN.turns, sources=(Source(str(recording), 0, 9),))
    data = json.loads(formats.dumps(result, "json"))
    data["sources"][0]["path"] = "talk.wav"
    for path in saved, recording.with_suffix(".json"):
        path.write_text(json.dumps(data))
    assert locate(formats.load(recording.with_suffix(".json"))) == [recording]
    with pytest.raises(InputError, match="--audio"):
        locate(formats.load(saved))

    monkeypatch.setattr("diafuse.page.page.dumps", lambda *_: "")
    result.save(tmp_path / "page.html")
    assert locate(formats.load(saved)) == [recording.resolve()]
    recording.write_bytes(b"other sound")
    with pytest.raises(InputError, match="--audio"):
        locate(formats.load(saved))
