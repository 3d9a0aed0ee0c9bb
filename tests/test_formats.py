"""Every format, read back by an independent library where there is one."""

import csv
import html
import io
import json
import re
from xml.etree import ElementTree

import pycmx
import pympi
import pytest
import srt
import webvtt
from docx2python import docx2python
from markdown_it import MarkdownIt
from praatio import textgrid
from pyannote.database.util import load_rttm

from diafuse import formats
from diafuse.errors import InputError
from diafuse.formats import rttm
from diafuse.result import Result, Source
from diafuse.result.turns import Turn

NAMES = ["Ann Lee", "<b>", "=1+1", "../x", 'Zoë "Z" & 李', "*a*_b_ --> [c](d)"]
TEXTS = [
    "One, two.",
    "Is <i>a</i> < b && c?",
    "-2 is @here.",
    "Go --> there.",
    '他说"好"。',
    "`x` **y** &amp;",
]
TURNS = tuple(Turn(3600 + 2 * i + 0.25, 3600 + 2 * i + 2.5, name) for i, name in enumerate(NAMES))
PLAIN = Result(
    TURNS, "mono vocals.v2", end=4000.0, sources=(Source("/home/ann/mono vocals.v2.wav", 0, 4000),)
)
SAID = [
    (turn.start + 0.5, turn.end - 0.5, turn.speaker, text) for turn, text in zip(TURNS, TEXTS, strict=True)
]
SPOKEN = PLAIN.with_transcript([{"start": start, "end": end, "text": text} for start, end, _, text in SAID])
BY_TURN = [(turn.start, turn.end, turn.speaker, text) for turn, text in zip(TURNS, TEXTS, strict=True)]


@pytest.fixture
def saved(tmp_path):
    def save(result, name):
        result.save(tmp_path / name)
        return str(tmp_path / name)

    return save


def test_rttm_reads_back(saved):
    [(name, annotation)] = load_rttm(saved(PLAIN, "a.rttm")).items()
    assert name == "mono_vocals.v2"
    assert [(span.start, span.end, who) for span, _, who in annotation.itertracks(yield_label=True)] == [
        (turn.start, turn.end, turn.speaker.replace(" ", "_")) for turn in TURNS
    ]


def test_rttm_rounds_both_ends_and_keeps_speakers_apart():
    assert rttm.dumps("m", [Turn(0.0004, 1.0006, "A B"), Turn(1, 2, "A_B"), Turn(3, 3.0001, "C")]) == (
        "SPEAKER m 1 0.000 1.001 <NA> <NA> A_B <NA> <NA>\nSPEAKER m 1 1.000 1.000 <NA> <NA> A_B_ <NA> <NA>\n"
    )


def test_rttm_is_read_as_people_save_it(tmp_path):
    lines = [
        "\ufeff;; a comment",
        "SPKR-INFO m 1 <NA> <NA> <NA> unknown A <NA>",
        "SPEAKER\tm\t1\t0.3\t1\t<NA>\t<NA>\tB",
        "",
        "# another",
        "  SPEAKER  m 1 0.1 0.2 <NA> <NA> A 0.93",
        "SPEAKER m 1 5 0 <NA> <NA> C <NA> <NA> extra",
    ]
    (tmp_path / "m.rttm").write_bytes("\r\n".join(lines).encode())
    assert formats.load(tmp_path / "m.rttm") == Result(
        (Turn(0.1, 0.3, "A"), Turn(0.3, 1.3, "B")), "m", end=1.3
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("SPEAKER m 1 0 1 <NA> <NA>", "line 2: expected 8 fields or more"),
        ("SPEAKER m 1 0,5 1 <NA> <NA> A", "line 2: the start must be seconds"),
        ("SPEAKER m 1 0 -1 <NA> <NA> A", "line 2: the duration must be"),
        ("SPEAKER m 1 nan 1 <NA> <NA> A", "line 2: the start must be"),
        ("SPEAKER m 1 0 1 <NA> <NA> Ann Lee <NA>", "line 2: .*cannot hold spaces"),
        ("SPEAKER my 2 1 0 1 <NA> <NA> A <NA> <NA>", "line 2: .*cannot hold spaces"),
        ("SPEAKER m 1 0 1 <NA> <NA> Speaker 1 <NA> <NA>", "line 2: .*cannot hold spaces"),
        ("start,end,speaker", "line 2: expected an RTTM record"),
        ("SPEAKER n 1 0 1 <NA> <NA> A", "holds 2 recordings"),
    ],
)
def test_bad_rttm_is_refused(tmp_path, line, cause):
    (tmp_path / "bad.rttm").write_text(f"SPEAKER m 1 0 1 <NA> <NA> A\n{line}\n")
    with pytest.raises(InputError, match=f"bad.rttm: {cause}"):
        formats.load(tmp_path / "bad.rttm")


def test_csv_reads_back_and_holds_no_formula(saved):
    with open(saved(SPOKEN, "a.csv"), encoding="utf-8", newline="") as file:  # noqa: PTH123
        header, *rows = csv.reader(file)
    assert header == ["start", "end", "speaker", "text"]
    assert not [cell for row in rows for cell in row if cell[0] in "=+-@"]
    assert [(float(a), float(b), who.lstrip("'"), text.lstrip("'")) for a, b, who, text in rows] == BY_TURN
    assert formats.dumps(PLAIN, "csv").startswith("start,end,speaker\n3600.250,3602.500,Ann Lee\n")


def test_audacity_labels_read_back():
    rows = [line.split("\t") for line in formats.dumps(SPOKEN, "audacity").splitlines()]
    assert [(float(a), float(b), label) for a, b, label in rows] == [
        (start, end, f"{who}: {text}") for start, end, who, text in BY_TURN
    ]


@pytest.mark.parametrize(("result", "labels"), [(SPOKEN, TEXTS), (PLAIN, NAMES)])
def test_textgrid_reads_back_without_gaps(saved, result, labels):
    grid = textgrid.openTextgrid(saved(result, "a.TextGrid"), includeEmptyIntervals=True)
    assert grid.validate("error")
    assert [(tier.name, [tuple(entry) for entry in tier.entries]) for tier in grid.tiers] == [
        (turn.speaker, [(0, turn.start, ""), (turn.start, turn.end, label), (turn.end, 4000, "")])
        for turn, label in zip(TURNS, labels, strict=True)
    ]


def test_elan_reads_back(saved):
    path = saved(SPOKEN, "a.eaf")
    document = pympi.Eaf(path, suppress_version_warning=True)
    assert [
        (start / 1000, end / 1000, tier, text)
        for tier in document.get_tier_names()
        for start, end, text in document.get_annotation_data_for_tier(tier)
    ] == BY_TURN
    assert [link["RELATIVE_MEDIA_URL"] for link in document.get_linked_files()] == ["./mono vocals.v2.wav"]
    times = [int(slot.get("TIME_VALUE")) for slot in ElementTree.parse(path).iter("TIME_SLOT")]
    assert times == sorted(times)


def test_webvtt_reads_back(saved):
    cues = webvtt.read(saved(SPOKEN, "a.vtt"))
    assert (cues[0].start, cues[0].end) == ("01:00:00.750", "01:00:02.000")
    # From the raw text, as only some releases of the reader undo escapes.
    parts = (re.fullmatch("<v ([^<>]*)>([^<>]*)</v>", cue.raw_text).groups() for cue in cues)
    assert [tuple(map(html.unescape, each)) for each in parts] == [said[2:] for said in SAID]


def test_srt_reads_back_and_holds_no_tag():
    cues = list(srt.parse(formats.dumps(SPOKEN, "srt")))
    assert [
        (c.start.total_seconds(), c.end.total_seconds(), c.content.replace("\u2060", "")) for c in cues
    ] == [(start, end, f"[{who}]: {text}") for start, end, who, text in SAID]
    assert not [cue for cue in cues if re.search("</?[bi]>|-->", cue.content)]


@pytest.mark.parametrize("name", ["a.srt", "a.vtt", "a.whisperx.json", "a.json"])
def test_our_own_transcripts_can_be_given_again(saved, name):
    result = SPOKEN.rename({NAMES[-1]: "Bo"})
    again = result.with_transcript(saved(result, name))
    assert formats.dumps(again, "seglst") == formats.dumps(result, "seglst")


def test_seglst_reads_back():
    keys = ("start_time", "end_time", "speaker", "words")
    assert json.loads(formats.dumps(SPOKEN, "seglst")) == [
        {"session_id": "mono vocals.v2", **dict(zip(keys, said, strict=True))} for said in SAID
    ]


def test_markdown_renders_users_text_as_text():
    rendered = MarkdownIt().render(formats.dumps(SPOKEN, "md"))
    paragraphs = re.findall(r"<p><strong>([^<]*)</strong> \(1:00:\d\d\): ([^<]*)</p>", rendered)
    assert [tuple(map(html.unescape, found)) for found in paragraphs] == [said[2:] for said in SAID]


def test_text_joins_a_speakers_sentences_until_a_pause():
    segments = [{"start": t, "end": t + 1, "text": text} for t, text in [(0, "A."), (1, "B."), (65, "C.")]]
    result = Result((Turn(0, 70, "Ann"),))
    assert formats.dumps(result.with_transcript(segments), "txt") == (
        "[0:00:00] Ann: A. B.\n\n[0:01:05] Ann: C.\n"
    )
    assert formats.dumps(result, "txt") == "[0:00:00 - 0:01:10] Ann\n"


def test_line_breaks_and_control_characters_break_no_format(saved):
    turns = (Turn(0, 1, "A\tB\n\n\x00"), Turn(1, 2, "A B"))
    result = Result(turns, "caf\udce9").with_transcript([{"start": 0, "end": 1, "text": "x\n\ny\x0b\uffff"}])
    document = pympi.Eaf(saved(result, "a.eaf"), suppress_version_warning=True)
    assert list(document.get_tier_names()) == ["A B", "A B_"]
    assert [(cue.voice, cue.text) for cue in webvtt.read(saved(result, "a.vtt"))] == [("A B", "x y")]
    assert formats.dumps(result, "audacity") == "0.000\t1.000\tA B: x y\n1.000\t2.000\tA B\n"
    assert formats.load(saved(result, "a.json")) == result


def test_an_empty_result_is_valid_in_every_format(saved):
    empty = Result(()).with_transcript([])
    paths = {name: saved(empty, f"a{format.extension}") for name, format in formats.FORMATS.items()}
    assert formats.load(paths["json"]) == empty
    assert formats.load(paths["rttm"]).turns == ()
    assert not textgrid.openTextgrid(paths["textgrid"], includeEmptyIntervals=False).tiers[0].entries
    assert not pympi.Eaf(paths["eaf"], suppress_version_warning=True).get_tier_names()
    assert not webvtt.read(paths["vtt"]).captions


@pytest.mark.parametrize(
    ("name", "format"),
    [("a.b.RTTM", "rttm"), ("a.textgrid", "textgrid"), ("a.seglst.json", "seglst"), ("seglst.json", "json")],
)
def test_the_longest_extension_picks_the_format(name, format):
    assert formats.check(name).name == format
    assert formats.check(name, "CSV").name == "csv"


@pytest.mark.parametrize(
    ("name", "format", "cause"),
    [("a.odt", None, r"a\.odt: .*\.rttm"), ("a", "doc", "unknown format"), ("a.vtt", None, "--transcript")],
)
def test_what_cannot_be_written_is_refused_and_harms_nothing(tmp_path, name, format, cause):
    (tmp_path / name).write_text("earlier")
    with pytest.raises(InputError, match=cause):
        PLAIN.save(tmp_path / name, format=format)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_docx_reads_back(saved):
    with docx2python(saved(SPOKEN, "a.docx")) as document:
        title, *paragraphs = filter(None, document.text.splitlines())
    assert title == "mono vocals.v2"
    assert paragraphs == [f"{who}: {text} [1:00:{2 * i:02}]" for i, (_, _, who, text) in enumerate(SAID)]
    with pytest.raises(InputError, match="not text"):
        formats.dumps(SPOKEN, "docx")


def test_nvivo_gets_three_cells_in_every_line(saved):
    with open(saved(SPOKEN, "a.nvivo.txt"), encoding="utf-8-sig") as file:  # noqa: PTH123
        header, *rows = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
    assert header == ["Timespan", "Speaker", "Content"]
    assert rows[0][0] == "01:00:00.2-01:00:02.5"
    assert [tuple(row[1:]) for row in rows] == [said[2:] for said in SAID]


def test_maxqda_finds_each_name_before_the_first_colon():
    lines = formats.dumps(SPOKEN.rename({"<b>": "Bo: chair"}), "maxqda").split("\n\n")
    assert lines[:2] == ["\ufeff[01:00:00] Ann Lee: One, two.", f"[01:00:02] Bo\ua789 chair: {TEXTS[1]}"]


def test_reaper_gets_a_region_for_each_turn():
    regions = list(csv.DictReader(io.StringIO(formats.dumps(SPOKEN, "reaper"))))
    assert list(regions[0].values()) == [
        "R1",
        "Ann Lee: One, two.",
        "1:00:00.250",
        "1:00:02.500",
        "0:00:02.250",
    ]
    assert [region["Name"].lstrip("'") for region in regions] == [
        f"{who}: {text}" for _, _, who, text in SAID
    ]


def test_the_edl_cuts_to_a_reply_and_back():
    turns = (Turn(1, 9, "Ann"), Turn(4, 4.52, "Bo"), Turn(3661, 3662, "Bo"))
    text = formats.dumps(Result(turns, "talk", sources=PLAIN.sources), "edl")
    edl = pycmx.parse_cmx3600(io.StringIO(text))
    edits = [edit for event in edl.events for edit in event.edits]
    assert edl.title == "talk"
    assert [(edit.record_in, edit.record_out) for edit in edits] == [
        ("00:00:01:00", "00:00:04:00"),
        ("00:00:04:00", "00:00:04:13"),
        ("00:00:04:13", "00:00:09:00"),
        ("01:01:01:00", "01:01:02:00"),
    ]
    assert all(edit.source_in == edit.record_in and edit.channels.audio for edit in edits)
    assert {edit.clip_name for edit in edits} == {"mono vocals.v2.wav"}
    assert re.findall(r"COMMENT: (.*)", text) == ["Ann", "Bo", "Ann", "Bo"]


def test_saving_replaces_neither_a_recording_nor_anothers_transcript(tmp_path):
    recording, transcript = tmp_path / "talk.wav", tmp_path / "talk.json"
    recording.write_bytes(b"sound")
    transcript.write_text('{"segments": []}')
    result = Result(TURNS, sources=(Source(str(recording), 0, 9),))
    for path, force in ((recording, False), (recording, True), (transcript, False)):
        with pytest.raises(InputError, match="choose another name"):
            result.save(path, format="json", force=force)
    assert (recording.read_bytes(), transcript.read_text()) == (b"sound", '{"segments": []}')
    result.save(transcript, force=True)
    result.save(transcript)
    assert formats.load(transcript) == result
