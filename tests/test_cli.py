"""The command, as a user or a script meets it."""

import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import diafuse
from diafuse import Result, Turn
from diafuse.audio import inputs
from diafuse.cli import terminal
from diafuse.cli.arguments import audio_choices, clock_choices, method_choices
from diafuse.cli.delivery import read_names
from diafuse.recognition import Hypothesis, TimedWord

DIAFUSE = [sys.executable, "-m", "diafuse"]
QUICK = ["--method", "mvbic"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def saved():
    Result((Turn(0, 61.25, "SPEAKER_00"), Turn(60, 70, "SPEAKER_01")), end=70).save("saved.json")
    return "saved.json"


def test_run_prints_turns_and_talk_time(command, clip):
    status, printed, errors = command("run", clip)
    assert (status, errors) == (0, "")
    assert printed.split()[:3] == ["start", "end", "speaker"] and "talk time" in printed


def test_run_writes_each_output_and_keeps_stdout_clean(command, clip, example):
    words = example.with_suffix(".json")
    status, printed, errors = command(
        *["run", clip, *QUICK, "--exclusive", "--transcript", words, "-o", "a.rttm", "-o", "a.json"],
        *["-o", "a.vtt", "--rename", "SPEAKER_00=Ann Lee", "--rename", "SPEAKER_99=Nobody"],
    )
    assert (status, printed) == (0, "") and "no speaker is called SPEAKER_99" in errors
    assert "<v Ann Lee>" in Path("a.vtt").read_text()
    assert diafuse.score("a.rttm", "a.json").der == pytest.approx(0)


def test_a_pipe_in_and_a_pipe_out(clip):
    run = subprocess.run(
        [*DIAFUSE, "run", "-", *QUICK, "--format", "rttm", "--name", "ES1", "--tracks", "own"],
        input=clip.read_bytes(),
        capture_output=True,
    )
    assert (run.returncode, run.stderr) == (0, b"")
    assert {line[:11] for line in run.stdout.splitlines()} == {b"SPEAKER ES1"}
    assert soundfile.info("own/SPEAKER_00.wav").duration == 20


@pytest.mark.parametrize(
    "line",
    [
        "run in/a.wav --method mvbic -o a.html -o a.srt --tracks own",
        "batch in -o . --method mvbic --format html,srt --tracks",
        "convert turns.rttm --audio in/a.wav -o a.html -o a.srt --tracks own",
    ],
)
def test_one_decoding_serves_names_words_page_and_tracks(command, clip, monkeypatch, line):
    def recognise(clips, language, hints):
        return [Hypothesis([TimedWord(f" {hints[0]}", 0.5, 0.9, 1.0)], language) for _ in clips]

    Path("in").mkdir()
    soundfile.write("in/a.wav", *soundfile.read(clip, frames=80_000))
    Result((Turn(0, 5, "SPEAKER_00"),)).save("turns.rttm")
    whisper, decode = (
        SimpleNamespace(recognise=recognise, check=lambda *_: None),
        Mock(wraps=inputs.decode_file),
    )
    monkeypatch.setattr("diafuse.recognition.loading.load_whisper", lambda *_: whisper)
    monkeypatch.setattr("diafuse.batch.scheduling.LocalExecutor", ThreadPoolExecutor)
    monkeypatch.setattr(inputs, "decode_file", decode)
    status, _, errors = command(
        *line.split(), "--transcribe", "--language", "de", "--hint", "Linda", "--name-by-file"
    )
    assert status == 0, errors
    assert decode.call_count == 1
    assert "Linda" in Path("a.srt").read_text() and 'class="audio"' in Path("a.html").read_text("utf-8")
    assert list(Path().glob("*/*.wav")) != [Path("in/a.wav")]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run absent.wav", "absent.wav: No such file"),
        ("run saved.json", "saved.json: not audio"),
        ("run absent.wav -o out.xyz", "names no format"),
        ("run absent.wav -o out.srt", "needs a transcript"),
        ("run absent.wav -o nowhere/out.rttm", "nowhere/out.rttm: cannot write"),
        ("run absent.wav --transcript saved.json -o saved.json", "also an input"),
        ("run absent.wav --transcript absent.json", "absent.json"),
        ("run absent.wav --voice-model absent.onnx", "absent.onnx"),
        ("run absent.wav --voice-model saved.json", "not an ONNX model"),
        ("run absent.wav --rename Ann", "OLD=NEW"),
        ("run absent.wav --speakers many", "--speakers"),
        ("run absent.wav --weighting mfcc=0,9", "mfcc=0.9"),
        ("run absent.wav --channels 3-1", "--channels"),
        ("run absent.wav --start nan", "--start"),
        ("run absent.wav --language de", "need --transcribe"),
        ("run absent.wav --transcribe --transcript saved.json", "not both"),
        ("run absent.wav --turn-down 12", "needs --tracks"),
        ("run absent.wav --tracks out --turn-down -1", "from 0 up"),
        ("run absent.wav --remember", "needs --voices"),
        ("run --nonsense", "--nonsense"),
        ("convert saved.json -o saved.json", "also an input"),
        ("convert saved.json --rename Bo=Ann", "no speaker is called"),
        ("beamform absent.wav -o absent.wav", "also an input"),
        ("beamform absent.wav -o out.mp3", ".wav"),
        ("batch . -o .", "also the input"),
        ("batch . -o out", "no audio"),
        ("score saved.json absent.rttm", "absent.rttm"),
        ("simulate . -o out --setup stadium", "stadium"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(command, saved, line, cause):
    before = Path(saved).read_bytes()
    status, printed, errors = command(*line.split())
    assert status in (1, 2) and not printed
    assert cause in errors and errors.count("\n") == 1
    assert [file.read_bytes() for file in Path().iterdir()] == [before]


def test_a_fault_is_one_line_too(command, monkeypatch):
    monkeypatch.setattr("diafuse.formats.load", lambda _: 1 / 0)
    status, _, errors = command("convert", "a.json")
    assert status == 1 and "ZeroDivisionError" in errors and errors.count("\n") == 1


def test_values_are_read_as_people_write_them():
    assert audio_choices("1, 3-5", "1:02:03.5", "90") == {
        "channels": [1, 3, 4, 5],
        "start": 3723.5,
        "end": 90,
        "join": False,
    }
    assert clock_choices("0,-1:30")["offsets"] == [0, -90]
    assert method_choices(weighting="mfcc=0.9, delay=0.1")["weighting"] == {"mfcc": 0.9, "delay": 0.1}
    assert read_names(["SPEAKER_00=Lee, Ann,SPEAKER_01==1+1", "a=b=Bo"], ["a=b"]) == {
        "SPEAKER_00": "Lee, Ann",
        "SPEAKER_01": "=1+1",
        "a=b": "Bo",
    }


def test_format_is_for_stdout_unless_an_extension_leaves_it_open(command, saved):
    assert command("convert", saved, "--format", "rttm", "-o", "a.csv")[1].startswith("SPEAKER meeting 1")
    assert command("convert", saved, "--format", "seglst", "-o", "a.json")[1] == ""
    assert isinstance(json.loads(Path("a.json").read_text()), list)


def test_users_text_is_neither_markup_nor_an_escape(command, saved):
    _, printed, _ = command("convert", saved, "--rename", "SPEAKER_00=[bold]\x1b[2J")
    assert r"0:00.0  1:01.2  [bold]\x1b[2J" in printed
    _, _, errors = command("run", "[red]\x1b]0;x\x07\n.wav", *QUICK)
    assert errors.startswith(r"diafuse: error: [red]\x1b]0;x\x07\n.wav") and errors.count("\n") == 1


@given(st.lists(st.tuples(st.text(), st.text()), min_size=1))
def test_a_table_has_a_line_for_each_row_whatever_the_text(rows):
    text = terminal.table(rows, "<>")
    assert len(text.splitlines()) == len(rows) and "\x1b" not in text


def test_score_prints_a_table_or_json(command, saved):
    Result((Turn(0, 70, "x"),)).save("system.rttm")
    der = json.loads(command("score", saved, "system.rttm", "--json")[1])["der"]
    assert der == pytest.approx(100 * 10 / 71.25)
    assert command("score", saved, "system.rttm")[1].splitlines()[-1].split()[:2] == ["total", f"{der:.2f}"]


def test_beamform_writes_audio_and_delays(command, clip):
    assert command("beamform", clip, "-o", "out.wav", "--delays", "out.del", "--end", 5) == (0, "", "")
    assert (soundfile.info("out.wav").channels, soundfile.info("out.wav").duration) == (1, 5)
    assert Path("out.del").read_text().startswith("0 -> ")


def test_simulate_writes_a_folder_for_each_meeting(command, clip):
    Path("speech").mkdir()
    for name in ("ann", "bo"):
        shutil.copy(clip, f"speech/{name}.wav")
    line = "simulate speech -o made --setup remote --count 2 --seed 7 --minutes 0.5 --speakers 2"
    assert command(*line.split()) == (0, "", "")
    assert sorted(path.parent.name for path in Path("made").glob("*/reference.rttm")) == [
        "remote-7",
        "remote-8",
    ]


def test_a_missing_extra_names_its_install_command(command, clip, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, _, errors = command("batch", clip.parent, "-o", "out", *QUICK, "--scheduler", "127.0.0.1:1")
    assert status == 1 and 'pip install ".[dask]"' in errors


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_under_stdout_is_one_line(saved):
    with Path("/dev/full").open("w") as full:
        run = subprocess.run([*DIAFUSE, "convert", saved], stdout=full, stderr=subprocess.PIPE, text=True)
    assert run.returncode == 1 and run.stderr.count("\n") == 1 and "No space left" in run.stderr


@posix_only
def test_a_terminal_shows_progress_and_ctrl_c_leaves_nothing(example):
    ours, theirs = os.openpty()
    arguments = [*DIAFUSE, "run", example, "--method", "icsi", "-o", "out.rttm"]
    process = subprocess.Popen(arguments, stderr=theirs, env=os.environ | {"TERM": "xterm"})
    os.close(theirs)
    shown = b""
    while b"decoding" not in shown:
        shown += os.read(ours, 4096)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    assert b"Traceback" not in os.read(ours, 1 << 16) and not list(Path().iterdir())
    os.close(ours)
