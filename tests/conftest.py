"""Fixtures that many test files share."""

from pathlib import Path

import pytest
import soundfile

from diafuse.cli import execute

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def example():
    """The example meeting. Its reference and transcript lie beside it, as .rttm and .json."""
    return ROOT / "examples" / "meeting.flac"


@pytest.fixture(scope="session")
def shared():
    """Real recordings and other data that cannot be part of the repository."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs the data in ../shared")
    return folder


@pytest.fixture(scope="session")
def voice_model(shared):
    path = shared / "models" / "campplus_zh_en.onnx"
    if not path.is_file():
        pytest.skip("needs the voice model in ../shared/models")
    return path


@pytest.fixture(scope="session", autouse=True)
def no_voice_model_unless_given():
    """Keep results the same on machines that have the voice model and on those that cannot get it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DIAFUSE_VOICE_MODEL", "none")
        yield


@pytest.fixture(scope="session", autouse=True)
def a_record_of_their_own(tmp_path_factory):
    """Keep the tests' files out of the user's record of what diafuse wrote."""
    with pytest.MonkeyPatch.context() as patch:
        for variable in ("XDG_STATE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
            patch.setenv(variable, str(tmp_path_factory.getbasetemp() / "state"))
        yield


@pytest.fixture(scope="session")
def clip(example, tmp_path_factory):
    """The example's first 20 seconds, as a WAV file."""
    path = tmp_path_factory.mktemp("clip") / "clip.wav"
    soundfile.write(path, *soundfile.read(example, frames=20 * soundfile.info(example).samplerate))
    return path


@pytest.fixture
def command(capsys):
    """Run a command line in this process, and return its status, stdout and stderr."""

    def run(*arguments):
        return execute([str(argument) for argument in arguments]), *capsys.readouterr()

    return run
