"""Playback and keeping in Firefox, through Mozilla's own driver: Playwright cannot drive a release of it."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

driver = pytest.importorskip("marionette_driver")


@pytest.fixture
def speakers(monkeypatch):
    """A sound server that plays to nowhere. Firefox plays nothing without a device."""
    if not shutil.which("pulseaudio"):
        pytest.skip("needs PulseAudio on the PATH")
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        socket = Path(folder, "socket")
        command = ["pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", "-L", "module-null-sink"]
        command += ["-L", f"module-native-protocol-unix socket={socket} auth-anonymous=1"]
        home = {"HOME": folder, "XDG_RUNTIME_DIR": folder}
        with subprocess.Popen(command, executable=shutil.which("pulseaudio"), env=home) as server:
            monkeypatch.setenv("PULSE_SERVER", f"unix:{socket}")
            yield
            server.terminate()


@pytest.fixture
def firefox(speakers, tmp_path):
    path = shutil.which("firefox-esr") or shutil.which("firefox")
    if not path:
        pytest.skip("needs Firefox on the PATH")
    browser = driver.marionette.Marionette(bin=path, headless=True, port=0, gecko_log=str(tmp_path / "log"))
    try:
        browser.start_session()
        yield browser
    finally:
        browser.cleanup()


def test_firefox_plays_a_turn_and_keeps_an_edit(firefox, meeting, tmp_path):
    def wait(condition):
        script = f"const $ = (query) => document.querySelector(query); return {condition}"
        driver.Wait(firefox, timeout=30).until(lambda _: firefox.execute_script(script), message=condition)

    def press(*keys):
        firefox.actions.sequence("key", "keyboard").send_keys("".join(keys)).perform()

    meeting.save(tmp_path / "page.html")
    firefox.navigate((tmp_path / "page.html").as_uri())
    wait("$('.turn') && Math.abs($('audio').duration - 70) < 0.2")
    index, reply = min(enumerate(meeting.turns), key=lambda pair: pair[1].duration)
    firefox.find_elements("css selector", ".time")[index].click()
    wait("$('audio').played.length && $('audio').paused")
    wait(f"Math.abs($('audio').played.start(0) - {reply.start}) < 0.05")
    wait(f"Math.abs($('audio').currentTime - {reply.end}) < 0.2")

    press("1", driver.keys.Keys.ENTER, "Oh ", driver.keys.Keys.ENTER, "< ")
    wait(f"$('audio').playbackRate === 0.8 && $('audio').currentTime > {reply.end + 0.5}")
    firefox.refresh()
    wait("$('[aria-current] .who')?.textContent === 'Linda'")
    wait("$('[aria-current] .text').textContent === 'Oh Mm-hm.'")
