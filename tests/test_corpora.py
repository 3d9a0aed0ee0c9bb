"""Corpora as they come, and the files that training recipes take."""

import gzip
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

import diafuse
from diafuse import Result, Turn
from diafuse.batch import scheduling
from diafuse.batch.folders import find_meetings
from diafuse.batch.meetings import MeetingFiles
from diafuse.batch.supervisions import supervisions

SRT = "1\n00:00:01,000 --> 00:00:02,000\n{}\n"


@pytest.fixture(autouse=True)
def in_an_empty_folder_and_this_process(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(scheduling, "LocalExecutor", ThreadPoolExecutor)


@pytest.fixture
def record(clip):
    """Write the example's first seconds under each name."""
    audio, rate = soundfile.read(clip)

    def record(*names, seconds=3, channels=0):
        for name in names:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(name, audio[: seconds * rate, channels], rate)

    return record


def batch(corpus="in", output="out", **choices):
    return diafuse.diarize_folder(corpus, output, method="mvbic", threads=1, **choices)


def found(output="out", pattern=None):
    meetings = find_meetings(Path("in"), Path(output), pattern).meetings
    return {meeting.name: [file.name for file in meeting.files] for meeting in meetings}


def test_telephony_files_are_read_and_whatever_is_passed_over_is_listed(record):
    record("in/m/a.wav", "in/m/stems/b.wav")
    soundfile.write("in/call.ulaw", soundfile.read("in/m/a.wav")[0][::2], 8000, "ULAW", format="RAW")
    for name in ("in/notes.txt", "in/m/reference.rttm"):
        Path(name).write_text("text")
    summary = batch()
    assert summary.done == ("call", "m")
    assert {path.name for path in summary.passed_over} == {"notes.txt", "b.wav"}
    assert "passed over (not audio or video): notes.txt" in summary.notes


def test_loose_channel_files_are_one_meeting_and_chapters_are_not(record):
    record(*(f"in/S02_U0{unit}.CH{channel}.wav" for unit in (1, 2) for channel in (1, 2)), "in/book_ch1.wav")
    record("in/book_ch2.wav", seconds=4)
    assert found() == {
        "S02_U01": ["S02_U01.CH1.wav", "S02_U01.CH2.wav"],
        "S02_U02": ["S02_U02.CH1.wav", "S02_U02.CH2.wav"],
        "book_ch1": ["book_ch1.wav"],
        "book_ch2": ["book_ch2.wav"],
    }
    assert "sub-folder" in find_meetings(Path("in"), Path("out")).notes[0]


def test_the_output_folder_may_be_a_meeting_and_tracks_never_are(record):
    record("in/monday/a.wav", "in/b.wav")
    assert batch(output="in/monday", tracks=True).done == ("b", "monday")
    assert batch(output="in/monday", tracks=True).skipped == ("b", "monday")
    diafuse.save_tracks(Result((Turn(0, 1, "Ann"),)), "in/earlier", audio="in/b.wav")
    diafuse.beamform("in/b.wav", "in/clear.wav")
    assert found() == {"b": ["b.wav"], "clear": ["clear.wav"], "monday": ["a.wav"]}


def test_a_pattern_picks_files_within_each_meeting(record):
    record("in/ES1/mix.wav", "in/ES2/audio/ES2.Headset-0.wav")
    record(*(f"in/ES1/audio/ES1.{name}.wav" for name in ("Array1-01", "Array1-02", "Array2-01")))
    assert found(pattern="*Array1*") == {"ES1": ["ES1.Array1-01.wav", "ES1.Array1-02.wav"]}
    with pytest.raises(diafuse.InputError, match="not matched by the pattern"):
        batch(pattern="*Lapel*")


def test_a_wav_scp_gives_ids_and_paths_and_no_command_is_run(record):
    record("data/a b.wav", "c.wav")
    Path("data/wav.scp").write_text("one\ta b.wav\r\n\n../two c.wav\nthree touch ran |\nfour absent.wav\n")
    summary = batch("data/wav.scp")
    assert summary.done == ("one", "../two") and summary.failed.keys() == {"three", "four"}
    assert "line 4 is a command" in summary.failed["three"] and not Path("ran").exists()
    assert {diafuse.load(path).name for path in Path("out").glob("*.rttm")} == {"one", "../two"}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("wav.scp", "a a.wav\na b.wav", "listed twice"),
        ("wav.scp", "a.wav", "line 1"),
        ("cuts.jsonl", '{"id": "a"}', "not a lhotse recording manifest"),
        ("recordings.jsonl.gz", "not zipped", "not a lhotse recording manifest"),
    ],
)
def test_a_broken_manifest_is_refused(name, text, cause):
    Path(name).write_text(text)
    with pytest.raises(diafuse.InputError, match=cause):
        batch(name)


def test_a_lhotse_manifest_gives_sources_and_channels(record):
    record("a.wav")
    record("b.wav", channels=[1, 2])
    sources = [{"type": "file", "channels": c, "source": s} for c, s in [([0], "a.wav"), ([1, 2], "b.wav")]]
    recordings = [
        {"id": "m", "sources": sources, "channel_ids": [0, 2]},
        {"id": "piped", "sources": [sources[0] | {"type": "command"}]},
        {"id": "fast", "sources": sources, "transforms": [{"name": "Speed", "kwargs": {"factor": 1.1}}]},
    ]
    Path("r.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, recordings)).encode()))
    assert batch("r.jsonl.gz", formats=["json", "lhotse"]).failed.keys() == {"piped", "fast"}
    assert [each.dropped for each in diafuse.load("out/m.json").channels] == [None, "not chosen", None]
    first = json.loads(gzip.decompress(Path("out/supervisions.jsonl.gz").read_bytes()).splitlines()[0])
    assert (first["recording_id"], first["channel"]) == ("m", [0, 2])


def test_each_meetings_transcript_is_taken_from_beside_its_audio(record):
    record("in/a.wav", "in/a.b.wav", "in/m/table.wav", "in/none.wav", "in/two/x.wav")
    for name in ("a.en.srt", "a.b.srt", "m/whisper.srt", "two/ann.srt", "two/bob.srt"):
        Path("in", name).write_text(SRT.format(name))
    Path("in/m/metadata.json").write_text('{"room": 4}')
    summary = batch(formats=["vtt"])
    for name, words in [("a", "a.en.srt"), ("a.b", "a.b.srt"), ("m", "m/whisper.srt")]:
        assert words in Path(f"out/{name}.vtt").read_text()
    assert "needs a transcript" in summary.failed["none"] and "several" in summary.failed["two"]
    Path("in/a.en.srt").write_text(SRT.format("Corrected."))
    assert batch(formats=["vtt"]).done == ("a",)


def test_a_transcript_on_a_later_recorders_clock_is_not_used(record):
    record("in/m/table.wav")
    record("in/m/phone.wav", channels=1)
    Path("in/m/phone.srt").write_text(SRT.format("Late."))
    assert "--clock phone.wav" in " ".join(batch(formats=["json"], offsets=[2, 0]).notes)
    assert diafuse.load("out/m.json").transcript is None


def test_corpus_files_follow_corrected_turns_and_are_themselves_kept_once_edited(record):
    record("in/a.wav")
    batch(formats=["kaldi"])
    Result((Turn(0.5, 2, "Ann"),), "a").save("out/a.rttm")
    batch(formats=["kaldi"])
    assert Path("out/segments").read_text() == "Ann-a-00000500-00002000 a 0.500 2.000\n"
    Path("out/utt2spk").write_text("edited")
    assert "utt2spk: kept" in batch(formats=["kaldi"]).notes[-1]
    assert Path("out/utt2spk").read_text() == "edited"


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.dictionaries(*[st.text("a-_ !1", min_size=1, max_size=3)] * 2, min_size=1))
def test_kaldis_ids_sort_as_their_speakers_do(names):
    turns = supervisions(
        {
            MeetingFiles(meeting, (), meeting): Result((Turn(0, 1, "SPEAKER_00"), Turn(0, 1, f"x{person}")))
            for meeting, person in names.items()
        }
    )
    speakers = [turn.speaker for turn in turns]
    assert speakers == sorted(speakers) and len(set(speakers)) == len(names) + len(set(names.values()))
    assert all(turn.id.split() == [turn.id] and turn.id.startswith(turn.speaker) for turn in turns)


def test_cancelling_keeps_the_meetings_that_are_done(record):
    record("in/a.wav", "in/b.wav")
    cancel = threading.Event()
    with pytest.raises(diafuse.Cancelled):
        batch(cancel=cancel, progress=lambda stage, done: done and cancel.set())
    assert "a" in batch().skipped


def test_lhotse_reads_what_was_made_from_its_manifest(record):
    lhotse = pytest.importorskip("lhotse", reason="needs the lhotse extra, which brings PyTorch")
    record("in/mono.wav", seconds=9)
    record("in/array.wav", seconds=9, channels=[0, 1])
    for name in ("mono", "array"):
        Path(f"in/{name}.srt").write_text(SRT.format("Good morning."))
    recordings = lhotse.RecordingSet.from_dir("in", "*.wav")
    recordings.to_file("recordings.jsonl.gz")
    assert len(batch("recordings.jsonl.gz", formats=["json", "lhotse", "kaldi"]).done) == 2

    def rows(turns):
        return {(t.id, t.recording_id, t.speaker, t.text or "", t.start, round(t.end, 3)) for t in turns}

    written = lhotse.load_manifest("out/supervisions.jsonl.gz")
    lhotse.validate_recordings_and_supervisions(recordings, written)
    cuts = lhotse.CutSet.from_manifests(recordings, written).trim_to_supervisions()
    assert len([cut.load_audio() for cut in cuts]) == len(written) >= 2
    assert [turn.text for turn in written].count("Good morning.") == 2
    Path("out/wav.scp").write_text("array in/array.wav\nmono in/mono.wav\n")
    assert rows(lhotse.load_kaldi_data_dir("out", recordings["mono"].sampling_rate)[1]) == rows(written)
