"""`diafuse live`, on a pipe and on a sound server's virtual device."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from subprocess import PIPE
from tempfile import TemporaryDirectory

import pytest
import soundfile

import diafuse

LIVE = [sys.executable, "-m", "diafuse", "live"]
PIPED = [*LIVE, "-", "--rate", "16000", "--input-channels", "4"]
posix = pytest.mark.skipif(os.name != "posix", reason="sends signals, or needs a pseudo-terminal")


@pytest.fixture(scope="module")
def pcm(example):
    """Linda, and from 6.8 s John."""
    return soundfile.read(example, 10 * 16_000, dtype="int16")[0].tobytes()


def read_until(process, done):
    lines = []
    while not (lines and done(lines[-1])):
        line = process.stdout.readline()
        assert line, process.stderr.read()
        lines.append(json.loads(line))
    return lines


@posix
def test_ctrl_c_gives_final_lines_the_recording_and_the_offline_result(pcm, tmp_path):
    output, record = tmp_path / "meeting.json", tmp_path / "meeting.wav"
    arguments = [*PIPED, "-o", output, "--record", record]
    with subprocess.Popen(arguments, stdin=PIPE, stdout=PIPE, stderr=PIPE) as process:
        process.stdin.write(pcm)
        process.stdin.flush()
        lines = read_until(process, lambda line: line["at"] == 10)
        assert soundfile.read(record, dtype="int16")[0].tobytes() == pcm  # as a crash would leave it
        process.send_signal(signal.SIGINT)
        lines += map(json.loads, process.stdout)
        assert (process.wait(), process.stderr.read()) == (0, b"")
    assert {tuple(line) for line in lines} == {("id", "start", "end", "speaker", "final", "at")}
    latest = {line["id"]: line for line in lines}.values()
    assert all(line["final"] for line in latest)
    assert diafuse.load(output).turns == diafuse.diarize(record).turns
    assert diafuse.load(output).speakers == tuple({line["speaker"]: 0 for line in latest if line["speaker"]})


@posix
def test_a_terminal_shows_who_is_speaking(pcm):
    screen, terminal = os.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    subprocess.run(PIPED, input=pcm[: len(pcm) // 5], stdout=terminal, env=environment, check=True)
    shown = os.read(screen, 10_000).decode()
    os.close(screen), os.close(terminal)
    assert "SPEAKER_00    0:00:01  speaking" in shown


def test_a_sound_file_is_not_misread_as_pcm(command, clip, monkeypatch):
    with clip.open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        status, out, error = command("live", "-")
    assert (status, out) == (1, "")
    assert "standard input: is a sound file" in error


@pytest.fixture
def sound_server():
    """The environment of a private PulseAudio, whose only source is a null sink's monitor."""
    if not (shutil.which("pulseaudio") and shutil.which("paplay")):
        pytest.skip("needs pulseaudio, pulseaudio-utils, libasound2-plugins and libportaudio2")
    with TemporaryDirectory() as folder:  # a socket's path must be short
        socket, alsa = f"{folder}/socket", f"{folder}/alsa.conf"
        with open(alsa, "w") as file:  # noqa: PTH123
            file.write("pcm.default { type pulse }\n")
        own = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR", "PULSE_RUNTIME_PATH"), folder)
        modules = [
            "module-null-sink rate=48000 channels=2 norewinds=1",
            f"module-native-protocol-unix auth-anonymous=1 socket={socket}",
        ]
        arguments = ["pulseaudio", "-n", "--exit-idle-time=-1", *(f"--load={each}" for each in modules)]
        server = subprocess.Popen(arguments, env={**os.environ, **own}, stderr=subprocess.DEVNULL)
        try:
            while not os.path.exists(socket):  # noqa: PTH110
                assert server.poll() is None
                time.sleep(0.05)
            yield {**os.environ, "PULSE_SERVER": f"unix:{socket}", "ALSA_CONFIG_PATH": alsa}
        finally:
            server.terminate()
            server.wait()


def test_a_device_is_listed_and_diarized(sound_server, example, tmp_path):
    speech, output, record = tmp_path / "speech.wav", tmp_path / "heard.json", tmp_path / "heard.wav"
    soundfile.write(speech, soundfile.read(example, 4 * 16_000)[0][:, :2], 16_000)
    listed = subprocess.run([*LIVE, "--list-devices"], env=sound_server, capture_output=True, check=True)
    assert b"default (default)" in listed.stdout

    arguments = [*LIVE, "--device", "default", "-o", output, "--record", record]
    with subprocess.Popen(arguments, env=sound_server, stdout=PIPE, stderr=PIPE) as process:
        try:
            while not (record.exists() and record.stat().st_size > 1000):
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.05)
            subprocess.run(["paplay", speech], env=sound_server, check=True)
        finally:
            process.send_signal(signal.SIGINT)
        lines = [json.loads(line) for line in process.stdout]
    assert process.returncode == 0
    assert sum(line["end"] - line["start"] for line in lines if line["final"] and line["speaker"]) > 2
    assert diafuse.load(output).talk_time == {"SPEAKER_00": pytest.approx(3.2, abs=0.7)}
