"""Folders of meetings, on local processes and on Dask."""

import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import diafuse
from diafuse.batch import scheduling
from diafuse.batch.executors import LocalExecutor
from diafuse.batch.folders import find_meetings

QUICK = {"method": "mvbic", "threads": 2}


@pytest.fixture
def corpus(clip, tmp_path):
    """Six short meetings, all different."""
    folder = tmp_path / "corpus"
    folder.mkdir()
    audio, rate = soundfile.read(clip)
    for number in range(6):
        soundfile.write(folder / f"m{number}.wav", audio[number * rate :], rate)
    return folder


@pytest.fixture
def in_this_process(monkeypatch):
    monkeypatch.setattr(scheduling, "LocalExecutor", ThreadPoolExecutor)


def results(folder):
    return {path.name: path.read_text() for path in folder.glob("[!.]*")}


def test_meetings_are_found_and_named_apart(tmp_path):
    for name in [
        *["a.wav", "a.mp3", "B.wav", "b/part10.wav", "b/part2.wav", "b/stems/x.wav", "b/reference.rttm"],
        *["ami/audio/1.wav", "talk.v2.WAV", "notes.txt", "._a.wav", "papers/x.pdf", "out/x.rttm"],
    ]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("text")
    meetings = find_meetings(tmp_path, tmp_path / "out").meetings
    assert {meeting.name: [file.name for file in meeting.files] for meeting in meetings} == {
        "a.wav": ["a.wav"],
        "a.mp3": ["a.mp3"],
        "B.wav": ["B.wav"],
        "b": ["part2.wav", "part10.wav"],
        "ami": ["1.wav"],
        "talk.v2": ["talk.v2.WAV"],
    }


def test_a_bad_file_costs_only_its_meeting(command, corpus, tmp_path):
    (corpus / "broken.wav").write_text("not audio")
    line = [
        "batch",
        corpus,
        "-o",
        tmp_path / "out",
        "--method",
        "mvbic",
        "--format",
        "rttm,json",
        "--threads",
        2,
    ]
    status, printed, errors = command(*line)
    assert (status, printed) == (1, "")
    assert "broken.wav: not audio" in errors and "6 done, 0 already done, 1 failed" in errors
    alone = diafuse.diarize(corpus / "m3.wav", method="mvbic")
    assert diafuse.load(tmp_path / "out" / "m3.json") == alone


@pytest.mark.usefixtures("in_this_process")
def test_only_complete_results_of_the_same_input_and_options_are_skipped(corpus, tmp_path, monkeypatch):
    def run(**options):
        return diafuse.diarize_folder(corpus, out, end=4, **QUICK | options)

    out = tmp_path / "out"
    assert len(run().done) == len(run(threads=1).skipped) == 6
    (out / "m1.rttm").unlink()
    (out / ".diafuse" / "m2.done").write_text("{")
    before = (corpus / "m3.wav").stat()
    (corpus / "m3.wav").write_bytes((corpus / "m3.wav").read_bytes()[:-2] + b"\x7f\x7f")
    os.utime(corpus / "m3.wav", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run().done == ("m1", "m2", "m3")
    assert not run(speakers=2).skipped
    monkeypatch.setattr("diafuse.batch.job.__version__", "99")
    assert not run(speakers=2).skipped


@pytest.mark.usefixtures("in_this_process")
def test_getting_the_voice_model_makes_results_stale(clip, tmp_path, voice_model):
    own = shutil.copy(voice_model, tmp_path)
    runs = [
        diafuse.diarize_folder(clip.parent, tmp_path, end=3, voice_model=v)
        for v in ("none", voice_model, own)
    ]
    assert [len(summary.done) for summary in runs] == [1, 1, 0]


def test_a_dead_worker_fails_only_its_own_task():
    with LocalExecutor(2) as executor:
        futures = [executor.submit(os._exit, 1), *(executor.submit(abs, -number) for number in range(5))]
        assert "worker process died" in str(futures[0].exception())
        assert [future.result() for future in futures[1:]] == list(range(5))
    assert not multiprocessing.active_children()


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
@pytest.mark.parametrize("how", ["ctrl-c", "kill"])
def test_a_stopped_batch_leaves_no_worker_and_resumes(corpus, tmp_path, how, in_this_process):
    out = tmp_path / "out"
    line = [sys.executable, "-m", "diafuse", "batch", corpus, "-o", out, "--method", "icsi", "--threads", "1"]
    process = subprocess.Popen(line, stderr=subprocess.PIPE, start_new_session=True)
    while not list(out.glob(".diafuse/*.done")) and process.poll() is None:
        time.sleep(0.005)
    if how == "kill":
        process.kill()
    else:
        os.killpg(process.pid, signal.SIGINT)
    _, errors = process.communicate()  # returns only when the workers, who share the pipe, are gone too
    assert how == "kill" or (process.returncode, errors) == (130, b"")
    summary = diafuse.diarize_folder(corpus, out, method="icsi")
    assert summary.skipped and summary.done and len(results(out)) == 6


@given(st.lists(st.integers(0, 10**9), min_size=1), st.integers(1, 64))
def test_every_meeting_gets_a_thread_and_the_last_gets_all(sizes, cores):
    shares = scheduling.share_cores([*sizes, 1], cores)
    assert all(1 <= share <= cores for share in shares) and shares[-1] == cores


def test_dask_finishes_every_meeting_when_a_worker_is_killed(corpus, tmp_path, in_this_process):
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, scheduler_kwargs={"dashboard": False}, **loopback) as cluster:
        address = cluster.scheduler_address
        line = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--host", "127.0.0.1"]
        line += ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--local-directory", tmp_path]
        workers = [subprocess.Popen(line, stderr=subprocess.DEVNULL) for _ in range(2)]

        def kill_one_half_way(stage, done):
            if done >= 0.5:
                workers[0].kill()

        try:
            cluster.wait_for_workers(2, timeout=120)
            summary = diafuse.diarize_folder(
                corpus, tmp_path / "dask", scheduler=address, progress=kill_one_half_way, method="mvbic"
            )
            assert workers[0].wait(10) and workers[1].poll() is None
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    diafuse.diarize_folder(corpus, tmp_path / "local", **QUICK)
    assert len(summary.done) == 6 and results(tmp_path / "dask") == results(tmp_path / "local")
