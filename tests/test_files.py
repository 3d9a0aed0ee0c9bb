"""Text in, and whole files out."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from diafuse.errors import InputError
from diafuse.files import atomic_write, check_outputs, read_text


@pytest.fixture
def earlier(tmp_path):
    path = tmp_path / "out.rttm"
    path.write_text("earlier")
    return path


def test_read_text_takes_windows_files_and_names_other_encodings(tmp_path):
    path = tmp_path / "text"
    path.write_bytes("Zoë\r\n".encode("utf-8-sig"))
    assert read_text(path) == "Zoë\n"
    path.write_bytes("Zoë".encode("utf-16"))
    with pytest.raises(InputError, match="not UTF-8"):
        read_text(path)


@pytest.mark.parametrize(
    ("cause", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space left"), InputError)],
)
def test_a_failed_write_leaves_only_the_earlier_file(earlier, cause, raised):
    with pytest.raises(raised), atomic_write(earlier) as draft:
        draft.write_text("half")
        raise cause
    assert [path.read_text() for path in earlier.parent.iterdir()] == ["earlier"]


def test_the_next_write_clears_up_after_a_kill(earlier):
    code = "import os, sys, diafuse.files as f\nwith f.atomic_write(sys.argv[1]): os._exit(1)"
    subprocess.run([sys.executable, "-c", code, earlier], check=False)
    assert earlier.read_text() == "earlier" and len(list(earlier.parent.iterdir())) == 2
    with atomic_write(earlier) as draft:
        draft.write_text("later")
    assert [path.read_text() for path in earlier.parent.iterdir()] == ["later"]


@pytest.mark.skipif(os.name != "posix", reason="needs links and permission bits")
def test_links_and_private_permissions_survive(earlier):
    earlier.chmod(0o600)
    link = earlier.with_name("link.rttm")
    link.symlink_to(earlier)
    with atomic_write(link) as draft:
        draft.write_text("later")
    assert link.is_symlink() and earlier.read_text() == "later"
    assert earlier.stat().st_mode & 0o777 == 0o600


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_device_is_written_to_and_not_replaced():
    with pytest.raises(InputError, match="No space left"), atomic_write("/dev/full") as draft:
        draft.write_text("text")
    assert Path("/dev/full").is_char_device()


def test_outputs_that_would_fail_or_harm_are_refused(earlier, tmp_path):
    alias = tmp_path / "alias.rttm"
    alias.hardlink_to(earlier)
    new = tmp_path / "new.rttm"
    for outputs, cause in [
        ([alias], "also an input"),
        ([new, new], "another output"),
        ([tmp_path], "is a folder"),
        ([tmp_path / "absent" / "out.rttm"], "cannot write"),
        ([tmp_path / ("long" * 100)], "cannot write"),
    ]:
        with pytest.raises(InputError, match=cause):
            check_outputs(outputs, [earlier])
    check_outputs([new, earlier])
    assert sorted(tmp_path.iterdir()) == [alias, earlier]
