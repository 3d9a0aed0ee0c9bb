"""Broken and hostile files give a result or one clear line: no crash, no hang, no shifted clock."""

import os
import select
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
from recordings import RATE, cut, lag, likeness, load, meeting, write

from diafuse.audio import track
from diafuse.errors import InputError

PAIR = cut(meeting()[:2], 0, 16)
FORMATS = {
    "a.flac": ("flac", 16_000),
    "a.wav": ("pcm_s16le", 16_000),
    "a.mp3": ("libmp3lame", 16_000),
    "a.aac": ("aac", 16_000),
    "a.m4a": ("aac", 16_000),
    "a.opus": ("libopus", 16_000),
    "a.mkv": ("flac", 16_000),
    "a.wma": ("wmav2", 22_050),
}
MUXER_OPTIONS = {"a.m4a": {"movflags": "faststart"}, "a.mkv": {"cluster_time_limit": "500"}}
HEADER = 600  # bytes
ROUNDS = int(os.environ.get("DIAFUSE_FUZZ_ROUNDS", "12"))
posix_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and signals")


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    """Each format's bytes, and the first channel that they decode to."""
    folder = tmp_path_factory.mktemp("clean")
    paths = [
        write(
            folder / name,
            PAIR,
            codec=codec,
            rate=rate,
            options={"fflags": "bitexact"} | MUXER_OPTIONS.get(name, {}),
        )
        for name, (codec, rate) in FORMATS.items()
    ]
    return {path.name: (path.read_bytes(), load(path)[1][0]) for path in paths}


@pytest.mark.parametrize("name", FORMATS)
def test_a_file_cut_off_half_way(tmp_path, clean, name):
    data, original = clean[name]
    (tmp_path / name).write_bytes(data[: len(data) // 2])
    recording, audio = load(tmp_path / name)
    assert recording.samples / RATE == pytest.approx(8, abs=1.1)
    assert likeness(cut(audio[0], 0, 6), original) > 0.999
    assert f"ends at {recording.samples / RATE:.1f} s" in recording.notes[-1]


@pytest.mark.parametrize("name", sorted(FORMATS.keys() - {"a.wav"}))
def test_corrupt_frames_are_reported_and_take_their_time(tmp_path, clean, name):
    data, original = clean[name]
    middle, size = len(data) // 2, len(data) // 30
    (tmp_path / name).write_bytes(
        data[:middle] + np.random.default_rng(0).bytes(size) + data[middle + size :]
    )
    recording, audio = load(tmp_path / name, threads=1)
    assert lag(audio[0], original, 13) == pytest.approx(0, abs=RATE * (0.07 if name == "a.aac" else 0.001))
    assert "damaged or missing at" in recording.notes[0]
    assert np.array_equal(audio, load(tmp_path / name, threads=3)[1])


def damage(data, rng):
    data, kind = bytearray(data), rng.integers(5)
    at, size = rng.integers(len(data)), int(2 ** rng.uniform(0, 14))
    if kind == 0:
        return data[:at]
    if kind == 1:
        data[at : at + size] = rng.bytes(len(data[at : at + size]))
    elif kind == 2:
        data[at : at + size] = bytes(len(data[at : at + size]))
    else:  # bits anywhere, or in the header
        for index in rng.integers(
            len(data) if kind == 3 else HEADER, size=rng.integers(1, 20 if kind == 3 else 4)
        ):
            data[index] ^= 1 << rng.integers(8)
    return data


@pytest.mark.parametrize("name", FORMATS)
def test_random_damage(tmp_path, clean, name):
    data, original = clean[name]
    for seed in range(ROUNDS):
        damaged = damage(data, np.random.default_rng(seed))
        (tmp_path / name).write_bytes(damaged)
        try:
            recording, audio = load(tmp_path / name, threads=1)
        except InputError as error:
            assert name in str(error) and "\n" not in str(error), seed
            continue
        assert np.isfinite(audio).all(), seed
        # A changed header may describe a file that is sound in itself, and that players shift too.
        if damaged[:HEADER] == data[:HEADER] and not recording.notes:
            seconds = recording.samples / RATE
            assert seconds < len(original) / RATE + 0.3, seed
            late = [lag(audio[0], original, at) for at in (seconds - 5, seconds - 2.5) if at > 0]
            assert min(map(abs, late), default=0) < 0.002 * RATE, seed


def test_what_is_not_audio_is_named_with_its_cause(tmp_path):
    (tmp_path / "text.wav").write_text("Minutes of the meeting\n" * 50)
    (tmp_path / "empty.wav").touch()
    causes = {
        tmp_path / "text.wav": "not audio",
        tmp_path / "empty.wav": "empty",
        tmp_path / "missing.wav": "No such file|not found|cannot find",
        tmp_path: "folder",
        write(tmp_path / "film.mkv", codec="flac", video=True): "no audio stream",
        write(tmp_path / "nan.wav", np.r_[PAIR[0], np.nan], codec="pcm_f32le"): "NaN",
        write(tmp_path / "inf.wav", np.r_[PAIR[0], np.inf], codec="pcm_f32le", rate=RATE): "infinite",
    }
    for path, cause in causes.items():
        with pytest.raises(InputError, match=cause) as error:
            load(path)
        assert str(error.value).startswith(f"{path}: ")


def test_a_bad_second_file_is_refused_before_the_first_is_decoded(example, tmp_path):
    with pytest.raises(InputError, match="missing"):
        load([example, tmp_path / "missing.wav"], progress=lambda *_: pytest.fail("decoding began"))


def test_a_path_is_only_ever_that_local_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "other.mp3", cut(PAIR, 0, 2))
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/other.mp3"
        playlists = {"concat.wav": "ffconcat version 1.0\nfile other.mp3\n"}
        for n, entry in enumerate([url, "other.mp3"]):
            playlists[f"{n}.m3u8"] = (
                f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{entry}\n#EXT-X-ENDLIST\n"
            )
        for name, text in playlists.items():
            (tmp_path / name).write_text(text)
        for path in [url, "concat:other.mp3|other.mp3", "file:other.mp3", "pipe:0", *playlists]:
            with pytest.raises(InputError):
                load(path)
        assert not select.select([server], [], [], 0)[0]


@posix_only
def test_a_file_named_like_a_protocol_is_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "concat:10:30.wav", cut(PAIR, 0, 2))
    assert load("concat:10:30.wav")[0].samples == 2 * RATE


CAPPED = """
import resource, sys
from diafuse.audio.recording import open_recording
from diafuse.errors import InputError
from diafuse.runtime import Runtime
taken = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (taken + 2**29,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
for path in sys.argv[1:]:
    try:
        print(open_recording(path, runtime=Runtime(1)).notes)
    except InputError as error:
        print(error)
"""


@posix_only
def test_lying_headers_under_a_cap_on_memory_and_time(tmp_path, clean):
    wav, flac, m4a = (clean[name][0] for name in ("a.wav", "a.flac", "a.m4a"))
    lies = [
        (wav, 22, (200).to_bytes(2, "little"), "200 channels; the limit is 64"),
        (wav, 22, (65_535).to_bytes(2, "little"), ": "),
        (wav, 24, (1).to_bytes(4, "little"), "1 Hz"),
        (wav, 24, (2_000_000_000).to_bytes(4, "little"), "2000000000 Hz"),
        (wav, wav.index(b"data") + 4, (3_200_000_000).to_bytes(4, "little"), "ends at 16.0 s of 50000.0"),
        (flac, 21, b"\xff" * 5, "1193.0 hours; the limit is 24"),
        (m4a, m4a.index(b"stsz") + 12, b"\x0f\xff\xff\xff", ": "),
    ]
    paths = [tmp_path / f"{n}.bin" for n in range(len(lies))]
    for path, (data, at, lie, _) in zip(paths, lies, strict=True):
        path.write_bytes(data[:at] + lie + data[at + len(lie) :])
    paths.append(write(tmp_path / "late.mkv", cut(PAIR, 0, 1), codec="flac", delay=99 * 3600, video=True))
    run = subprocess.run([sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True, timeout=120)
    assert (run.returncode, run.stderr) == (0, "")
    expected = [message for *_, message in lies] + ["99.0 hours"]
    for path, line, message in zip(paths, run.stdout.splitlines(), expected, strict=True):
        assert str(path) in line and message in line


@posix_only
def test_a_full_scratch_disk(example, monkeypatch):
    monkeypatch.setattr(track, "MEMORY_BYTES", 0)
    monkeypatch.setattr("tempfile.TemporaryFile", lambda: open("/dev/full", "w+b"))  # noqa: PTH123, SIM115
    with pytest.raises(InputError, match=r"No space left.*TMPDIR"):
        load(example)


@posix_only
def test_ctrl_c_stops_every_decoder(example):
    calls = []

    def progress(stage, done):
        calls.append(done)
        if len(calls) == 3:
            os.kill(os.getpid(), signal.SIGINT)
        time.sleep(0.02)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            load([example] * 8, threads=2, progress=progress)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert max(calls) < 0.25
