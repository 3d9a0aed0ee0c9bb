"""Model downloads, against a stand-in for the Hub on the loopback interface."""

import hashlib
import os
import subprocess
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from diafuse.errors import ModelError
from diafuse.models import catalogue, download, loading

CONTENT = b"weights" * 1000


class FakeHub(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append((self.path, self.headers))
        if server.behaviour == "hang":
            server.finished.wait()
        elif len(server.requests) <= server.busy:
            self.send_error(429)
        elif server.behaviour == "refuse":
            self.send_error(403)
        elif self.path != "/cdn":
            self.send_response(302)
            self.send_header("Location", "/cdn")
            self.end_headers()
        else:
            self.send_response(200)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.wfile.write(
                {"serve": CONTENT, "corrupt": CONTENT.upper()}.get(server.behaviour, CONTENT[:100])
            )
            if server.behaviour == "stall":
                server.finished.wait()

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), FakeHub)
    server.behaviour, server.requests, server.finished = "serve", [], threading.Event()
    server.busy = 0  # how many requests to turn away first
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    endpoint = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(
        constants, "HUGGINGFACE_CO_URL_TEMPLATE", endpoint + "/{repo_id}/resolve/{revision}/{filename}"
    )
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DOWNLOAD_TIMEOUT", 10**6)
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 10**6)
    monkeypatch.setattr(download, "BRIEF_SECONDS", 2.0)
    for model in (catalogue.SEGMENTER, catalogue.VOICE):
        monkeypatch.setitem(vars(model), "sha256", hashlib.sha256(CONTENT).hexdigest())
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    monkeypatch.setenv("HF_TOKEN", "hf_secret")
    monkeypatch.delenv("DIAFUSE_MODELS", raising=False)
    monkeypatch.delenv("DIAFUSE_VOICE_MODEL")
    yield server
    server.finished.set()
    server.shutdown()
    server.server_close()


def test_download_is_pinned_anonymous_silent_and_happens_once(server, capfd):
    shares = []
    assert loading.segmenter_path(lambda _, done: shares.append(done)).read_bytes() == CONTENT
    loading.segmenter_path()
    (path, headers), _redirected = server.requests
    assert path == f"/{catalogue.SEGMENTER.repository}/resolve/{catalogue.SEGMENTER.commit}/onnx/model.onnx"
    assert "hf_secret" not in str(headers) and "hf_hub" not in str(headers)
    assert shares[-1] == 1
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("behaviour", ["refuse", "hang", "stall", "cut", "corrupt"])
def test_run_goes_on_without_the_voice_model_and_waits_a_day(server, behaviour, monkeypatch):
    server.behaviour = behaviour
    if behaviour in ("hang", "stall"):
        monkeypatch.setattr(download, "BRIEF_SECONDS", 0.3)
    path, note = loading.voice_model_path(None)
    assert path is None and "diafuse models" in note and "\n" not in note

    monkeypatch.setattr(download, "BRIEF_SECONDS", 2.0)
    server.behaviour = "serve"
    assert loading.voice_model_path(None) == (None, note)

    (mark,) = catalogue.model_folder().iterdir()
    yesterday = mark.stat().st_mtime - 25 * 3600
    os.utime(mark, (yesterday, yesterday))
    path, note = loading.voice_model_path(None)
    assert (path.read_bytes(), note) == (CONTENT, None)
    assert list(catalogue.model_folder().iterdir()) == [path]


def test_a_busy_hub_is_retried_and_the_next_run_asks_again(server, monkeypatch):
    waits = []
    monkeypatch.setattr("time.sleep", waits.append)
    server.busy = download.RETRIES + 2
    assert loading.voice_model_path(None)[0] is None
    assert waits == [1, 2, 4]
    assert loading.voice_model_path(None)[0].read_bytes() == CONTENT
    assert waits == [1, 2, 4, 1]


def test_a_cache_of_the_first_release_is_used_as_it_is(server, tmp_path):
    folder = tmp_path / "assets" / "diafuse"
    folder.mkdir(parents=True)
    (path := folder / f"voice-model-{catalogue.VOICE.sha256[:8]}.onnx").write_bytes(CONTENT)
    path.with_suffix(".failed").touch()
    assert loading.voice_model_path(None) == (path, None) and server.requests == []


def test_an_unpinned_file_can_keep_its_own_name_in_a_sub_folder(server):
    path = download.fetch(replace(catalogue.VOICE, sha256="", stored_as="other/vocab.txt"))
    assert (path, path.read_bytes()) == (catalogue.model_folder() / "other" / "vocab.txt", CONTENT)


def test_interrupted_and_damaged_downloads_heal(server):
    server.behaviour = "cut"
    with pytest.raises(ModelError, match="diafuse models"):
        loading.segmenter_path()
    server.behaviour = "serve"
    loading.segmenter_path().write_bytes(CONTENT[:10])
    assert loading.segmenter_path().read_bytes() == CONTENT


def test_no_network_and_nothing_cached_says_what_to_do(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(ModelError, match=r"cannot download the segmenter.*DIAFUSE_MODELS"):
        loading.segmenter_path()


def test_offline_mode_and_a_named_folder_open_no_connection(server, tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(ModelError, match="HF_HUB_OFFLINE"):
        loading.segmenter_path()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setenv("DIAFUSE_MODELS", str(tmp_path))
    with pytest.raises(ModelError, match="missing or damaged"):
        loading.segmenter_path()
    assert loading.voice_model_path(None)[0] is None
    assert server.requests == []


def test_voice_model_choice_beats_the_environment(server, tmp_path, monkeypatch):
    own = tmp_path / "own.onnx"
    own.touch()
    monkeypatch.setenv("DIAFUSE_VOICE_MODEL", str(own))
    assert loading.voice_model_path(None) == (own, None)
    assert loading.voice_model_path("none") == (None, None)
    with pytest.raises(ModelError, match=r"absent\.onnx"):
        loading.voice_model_path(tmp_path / "absent.onnx")
    assert server.requests == []


def test_a_cached_model_needs_no_hub_client():
    loading.segmenter_path()
    code = (
        "import sys, diafuse.models.loading as h; h.segmenter_path(); print('huggingface_hub' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_models_command_tries_again_and_fills_a_folder_for_offline_use(
    server, command, tmp_path, monkeypatch
):
    server.behaviour = "refuse"
    assert loading.voice_model_path(None)[0] is None
    status, _, error = command("models")
    assert status == 1 and error.count("\n") == 1 and "403" in error

    server.behaviour = "serve"
    assert command("models")[0] == 0
    assert loading.voice_model_path(None)[0].read_bytes() == CONTENT

    server.requests.clear()
    status, paths, _ = command("models", tmp_path / "stick")
    monkeypatch.setenv("DIAFUSE_MODELS", str(tmp_path / "stick"))
    assert paths.splitlines() == [str(loading.segmenter_path()), str(loading.voice_model_path(None)[0])]
    assert status == 0 and server.requests == []
