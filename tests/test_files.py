"""Text in, and whole files out."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diafuse.errors import InputError
from diafuse.files import atomic_write, check_outputs, is_own, read_text


@pytest.fixture
def earlier(tmp_path):
    path = tmp_path / "out.rttm"
    path.write_text("earlier")
    return path


SRT = "1\n00:00:00,000 --> 00:00:02,000\n{}\n"
SENTENCES = {
    "cp1252": "Zoë a déjà fini le café, “très” tôt.",
    "cp1250": "Dzień dobry, proszę usiąść.",
    "cp1251": "Доброе утро, начнём собрание.",
    "cp1253": "Καλημέρα σε όλους σας.",
    "cp932": "おはようございます。会議を始めます。",
    "gbk": "大家早上好。我们开始开会。",
    "cp949": "안녕하세요, 회의를 시작합니다.",
}


@pytest.mark.parametrize(("code_page", "sentence"), SENTENCES.items())
def test_a_short_file_is_read_in_any_encoding(earlier, code_page, sentence):
    for encoding in (code_page, "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"):
        earlier.write_text(SRT.format(sentence), encoding, newline="\r\n")
        assert read_text(earlier) == SRT.format(sentence), encoding


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(exclude_categories=["Cc", "Cs"])), st.sampled_from([0, 300_000]))
def test_utf_8_is_never_taken_for_anything_else(tmp_path_factory, text, plain_letters):
    path, text = tmp_path_factory.getbasetemp() / "text.srt", SRT.format("a" * plain_letters + text)
    path.write_bytes(text.encode())
    assert read_text(path) == text


def test_audio_is_not_text(clip):
    with pytest.raises(InputError, match="not a text file"):
        read_text(clip)


def test_a_file_is_diafuses_own_until_it_is_edited_and_only_where_it_was_written(tmp_path):
    path, copy = tmp_path / "minutes.srt", tmp_path / "copy.srt"
    with atomic_write(path) as draft:
        draft.write_text("ours")
    copy.write_text("ours")
    check_outputs([path])
    assert is_own(path) and not is_own(copy)
    path.write_text("mine")
    assert not is_own(path)
    with pytest.raises(InputError, match="--force"):
        check_outputs([path])
    check_outputs([path], force=True)
    with pytest.raises(InputError, match="also an input"):
        check_outputs([path], [path], force=True)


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
