"""No recording, transcript or edit of the user's is lost to an output."""

import json
import shutil
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import soundfile

import diafuse
from diafuse import Result, Turn
from diafuse.batch import scheduling
from diafuse.formats import FORMATS
from diafuse.result import Source

QUICK = "--method mvbic --end 4"
WORDS = {
    "segments": [{"start": 1, "end": 2, "text": " Hello."}, {"start": 15, "end": 16, "text": " Secret."}]
}


@pytest.fixture(autouse=True)
def users_files(clip, tmp_path, monkeypatch):
    """Two recordings, a result of the first, and what Whisper leaves beside it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(scheduling, "LocalExecutor", ThreadPoolExecutor)
    for name in ("p1.wav", "p2.wav"):
        shutil.copy(clip, name)
    Result((Turn(0, 3, "John"),), end=3, sources=(Source("p1.wav", 0, 20),)).save("result.json")
    Path("p1.json").write_text(json.dumps(WORDS))
    Path("p1.txt").write_text("Hello.\n")
    Path("p1.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\n[SPEAKER_00]: Hello.\n\n")  # as WhisperX's


@pytest.fixture
def run(command):
    """A command that must succeed; returns its notes."""

    def run(line):
        status, _, errors = command(*line.split())
        assert status == 0, errors
        return errors

    return run


def contents(folder="."):
    return {path.as_posix(): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "convert result.json --format rttm -o p1.wav",
        "convert result.json --format rttm -o p1.wav --force",  # the result's own recording
        "convert result.json --transcript p1.json -o p1.srt",
        "run --format rttm -o p1.wav p2.wav",
        "run p1.wav -o p1.json",
        "run p1.wav -o new.rttm -o p1.txt",
        "beamform -o p1.wav p2.wav",
        "beamform p2.wav -o new.wav --delays p1.wav",
    ],
)
def test_a_recording_or_a_transcript_is_not_replaced(command, line):
    before = contents()
    status, _, errors = command(*line.split())
    assert status == 1 and "p1." in errors and errors.count("\n") == 1
    assert contents() == before


def test_python_refuses_too_unless_forced():
    result, before = diafuse.load("result.json"), contents()
    for write in (
        lambda **force: result.save("p1.json", **force),
        lambda **force: diafuse.beamform("p1.wav", "p2.wav", end=1, **force),
    ):
        with pytest.raises(diafuse.InputError, match="force=True"):
            write()
        assert contents() == before
        write(force=True)
        assert before != (before := contents())


def test_a_command_replaces_its_earlier_output_in_every_format(run):
    outputs = " ".join(f"-o out{format.extension}" for format in FORMATS.values())
    for name in ("Ann", "Bob"):
        run(f"convert result.json --transcript p1.json --no-audio --rename John={name} {outputs}")
        run("beamform p1.wav -o out.wav --end 1")
    assert "Bob" in Path("out.srt").read_text()
    run("convert result.json -o p1.txt --force")
    assert "John" in Path("p1.txt").read_text()


def test_a_result_and_a_page_are_known_by_their_content(run):
    run("convert result.json --no-audio -o a.json -o a.html")
    for suffix in (".json", ".html"):
        shutil.copy(f"a{suffix}", f"b{suffix}")
    run("convert result.json --no-audio --rename John=Zed -o b.json -o b.html")
    assert "Zed" in Path("b.json").read_text() and "Zed" in Path("b.html").read_text("utf-8")


def test_tracks_replace_only_their_own_unedited_files(run):
    Path("own").mkdir()
    soundfile.write("own/John.wav", [0.5] * 100, 16_000)
    original = Path("own/John.wav").read_bytes()
    for _ in range(2):
        run("convert result.json --tracks own")
    assert contents("own").keys() == {"own/John.wav", "own/John (2).wav"}
    assert Path("own/John.wav").read_bytes() == original
    result = diafuse.load("result.json")
    assert diafuse.save_tracks(result, "own", force=True) == {"John": Path("own/John.wav")}


def test_a_batch_keeps_edits_and_says_so_until_it_is_forced(run):
    line = f"batch . -o out {QUICK} --format rttm,csv --tracks --no-transcripts"
    run(line)
    first, track = contents("out"), next(Path("out/p1.tracks").iterdir())
    Path("out/p1.rttm").write_text("edited")
    track.write_bytes(b"edited")
    for more, done in [("", "0 done"), (" --exclusive", "2 done")]:
        notes = run(line + more)
        assert "p1.rttm: kept" in notes and f"{track.name}: kept" in notes and done in notes
        assert Path("out/p1.rttm").read_bytes() == track.read_bytes() == b"edited"
    assert "kept" not in run(line + " --force")
    assert first.items() <= contents("out").items()


def test_a_batch_keeps_what_it_did_not_write_and_knows_its_own_after_a_move(run):
    Path("out").mkdir()
    shutil.copy("p1.json", "out")
    assert "p1.json: kept" in run(f"batch . -o out {QUICK} --format json --tracks")
    Path("out").rename("moved")
    before = contents("moved")
    notes = run(f"batch . -o moved {QUICK} --format json --tracks --exclusive")
    assert "2 done" in notes and notes.count("kept") == 1 and contents("moved").keys() == before.keys()
    assert json.loads(Path("moved/p1.json").read_text()) == WORDS


def test_a_batch_keeps_a_correction_made_with_diafuse(run):
    run(f"batch . -o out {QUICK}")
    diafuse.load("out/p1.rttm").rename({"SPEAKER_00": "Ann"}).save("out/p1.rttm")
    assert "p1.rttm: kept" in run(f"batch . -o out {QUICK}")
    assert "Ann" in Path("out/p1.rttm").read_text()


def test_no_two_meetings_share_an_output(run, clip):
    Path("in").mkdir()
    for name in ("b.flac", "b.labels.wav", "caf\xe9.wav", "cafe\u0301.flac"):
        shutil.copy(clip, Path("in", name))
    run(f"batch in -o out {QUICK} --format txt,audacity")
    assert len({unicodedata.normalize("NFC", path.name) for path in Path("out").glob("*.txt")}) == 8


def test_an_excerpt_holds_only_its_own_words(run):
    run(f"run p1.wav {QUICK} --transcript p1.json -o page.html -o part.srt -o part.json")
    for name in ("page.html", "part.srt", "part.json"):
        assert b"Hello" in Path(name).read_bytes() and b"Secret" not in Path(name).read_bytes()
