"""The library of voices: managing it, and remembering people from one meeting to the next."""

import json
import os
import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from recordings import RATE, cut, meeting, write
from tiny_model import DIMENSIONS, save_tiny_model

import diafuse
from diafuse import InputError, ModelError, Result, Turn, VoiceLibrary
from diafuse.models.embedder import load_embedder
from diafuse.speakers import store

ANN, BOB, CY, *OTHERS = -np.eye(DIMENSIONS)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("model") / "tiny.onnx")


@pytest.fixture
def library(tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("DIAFUSE_VOICE_MODEL", str(tiny))
    return VoiceLibrary(tmp_path / "voices")


@pytest.fixture
def met(tiny):
    """Make the result of a meeting in which these voices talk in turn, each a little unlike before."""
    rng = np.random.default_rng(0)

    def make(*voices, seconds=5):
        labels = [f"SPEAKER_{number:02}" for number in range(len(voices))]
        varied = [voice + rng.normal(0, 0.08, DIMENSIONS) for voice in voices]
        return Result(
            tuple(Turn(10 * n, 10 * n + seconds, label) for n, label in enumerate(labels)),
            end=10 * len(voices),
            method="fused",
            voice_model=load_embedder(tiny).fingerprint,
            embeddings={
                s: tuple((v / np.linalg.norm(v)).tolist()) for s, v in zip(labels, varied, strict=True)
            },
        )

    return make


def remembered(result, library):
    return diafuse.name_speakers(result, library, remember=True)


def known(library):
    return {person.name: person.samples for person in library.list()}


def test_nothing_is_stored_unless_asked(library, met):
    library.folder.mkdir()
    result = diafuse.name_speakers(met(ANN), library)
    assert result.speakers == ("SPEAKER_00",) and "no named voice" in result.notes[0]
    assert not list(library.folder.iterdir())
    with pytest.raises(InputError, match="--remember needs --voices"):
        diafuse.name_speakers(met(ANN), remember=True)


def test_a_person_keeps_their_label_and_is_named_once_for_all_meetings(library, met):
    monday, tuesday = remembered(met(ANN, BOB), library), remembered(met(CY, ANN), library)
    assert (monday.speakers, tuesday.speakers) == (("VOICE_001", "VOICE_002"), ("VOICE_003", "VOICE_001"))
    library.rename("VOICE_001", "Ann")
    again = [diafuse.name_speakers(each, library).speakers for each in (monday, tuesday, met(BOB, ANN))]
    assert again == [("Ann", "VOICE_002"), ("VOICE_003", "Ann"), ("VOICE_002", "Ann")]
    assert known(library) == {"Ann": 2, "VOICE_002": 1, "VOICE_003": 1}


def test_a_meeting_is_learnt_once_and_a_person_within_bounds(library, met):
    monday = met(ANN)
    remembered(remembered(monday, library), library)
    remembered(monday, library)
    remembered(met(BOB, seconds=1), library)
    assert known(library) == {"VOICE_001": 1}
    for _ in range(store.MOST_LEARNT + 3):
        remembered(met(ANN), library)
    assert known(library) == {"VOICE_001": store.MOST_LEARNT}


def test_a_sample_names_the_label_that_has_its_voice(library, met):
    remembered(met(ANN, BOB), library)
    assert library.add(met(CY, ANN), "Ann", speaker="SPEAKER_01") == ("Ann",)
    assert known(library) == {"Ann": 2, "VOICE_002": 1}
    met(BOB).rename({"SPEAKER_00": "Bob"}).save(library.folder / "monday.json")
    assert diafuse.name_speakers(met(BOB, ANN), library).speakers == ("Bob", "Ann")


def test_meetings_that_end_at_once_agree_on_labels(library, met):
    orders = [np.random.default_rng(seed).permutation(6)[:3] for seed in range(8)]
    meetings = [met(*(OTHERS[person] for person in order)) for order in orders]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda each: remembered(each, library), meetings))
    pairs = {
        pair for order, r in zip(orders, results, strict=True) for pair in zip(order, r.speakers, strict=True)
    }
    assert len(pairs) == len(dict(pairs)) == len(known(library)) == 6


def test_merging_and_renaming(library, met):
    monday = remembered(met(ANN, BOB), library)
    library.rename("VOICE_001", "Ann")
    with pytest.raises(InputError, match="already knows 'Ann'; merge"):
        library.rename("VOICE_002", "Ann")
    library.merge("VOICE_002", "Ann")
    library.rename("Ann", "Ann Lee")
    assert known(library) == {"Ann Lee": 2}
    assert diafuse.name_speakers(monday, library).speakers == ("Ann Lee",)
    for change in (lambda: library.merge("Ann Lee", "Bob"), lambda: library.forget("Bob")):
        with pytest.raises(InputError, match="knows no voice called 'Bob'"):
            change()
    for name in (" ", "SPEAKER_00", "VOICE_009", None):
        with pytest.raises(InputError, match="needs a name"):
            library.rename("Ann Lee", name)


def test_forgetting_leaves_nothing_and_no_label_is_used_twice(library, met):
    remembered(met(ANN), library)
    library.rename("VOICE_001", "Ann")
    library.forget("Ann")
    left = b"".join(file.read_bytes() for file in library.folder.iterdir())
    assert b"Ann" not in left and b"embedding" not in left
    assert remembered(met(ANN), library).speakers == ("VOICE_002",)


def test_the_users_own_files_are_renamed_in_place_and_forgotten_only_when_told(library, met):
    library.folder.mkdir()
    sample = write(library.folder / "Anne.wav", cut(meeting()[2], 20, 26))
    met(ANN, BOB).rename({"SPEAKER_00": "Anne", "SPEAKER_01": "Bob"}).save(saved := library.folder / "m.json")
    before = saved.read_bytes()
    library.rename("Anne", "Ann")
    assert [(each.name, each.files) for each in library.list()] == [
        ("Ann", (sample, saved)),
        ("Bob", (saved,)),
    ]
    with pytest.raises(InputError, match=r"Anne\.wav.*--files"):
        library.forget("Ann")
    assert sample.exists() and saved.read_bytes() == before
    library.forget("Ann", files=True)
    assert not sample.exists() and list(diafuse.load(saved).embeddings) == ["Bob"]
    assert diafuse.name_speakers(met(ANN, BOB), library).speakers == ("SPEAKER_00", "Bob")


def test_samples_may_be_arrays(library, clip, example):
    assert library.add(cut(meeting()[2], 20, 26), "John", sample_rate=RATE) == ("John",)
    reference = diafuse.load(example.with_suffix(".rttm")).rename({"Linda": "a", "John": "b", "Cori": "c"})
    assert diafuse.name_speakers(reference, library, audio=clip).speakers == ("a", "John", "c")
    assert os.name == "nt" or (library.folder / store.FILE).stat().st_mode & 0o077 == 0
    with pytest.raises(InputError, match="needs a name"):
        library.add(cut(meeting()[2], 20, 26), sample_rate=RATE)


def test_version_1_opens(library, met, tiny):
    library.folder.mkdir()
    content = {"format": "diafuse-voices", "version": 1, "id": "0123", "issued": 7}
    content |= {"voice_model": load_embedder(tiny).fingerprint, "aliases": {"VOICE_007": "Ann"}}
    content |= {"samples": [{"name": "Ann", "embedding": ANN.tolist(), "learnt": True}]}
    (library.folder / "diafuse-voices.json").write_text(json.dumps(content))
    assert remembered(met(BOB, ANN), library).speakers == ("VOICE_008", "Ann")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version":1', '"version":2', "upgrade it"),
        ("]}", "", "not a library"),
        ('"embedding":[', '"embedding":[0,', "different lengths"),
        ('"voice_model":"', '"voice_model":"0', "another model"),
    ],
)
def test_a_library_that_cannot_be_used_is_left_as_it_is(library, met, old, new, cause):
    remembered(met(ANN, BOB), library)
    path = library.folder / store.FILE
    path.write_text(text := path.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=f"{store.FILE}: .*{cause}"):
        remembered(met(CY), library)
    assert path.read_text() == text


def test_a_model_of_unknown_scale_cannot_remember(library, met, tmp_path):
    with pytest.raises(ModelError, match="same_cosine"):
        diafuse.name_speakers(
            met(ANN), library, remember=True, voice_model=save_tiny_model(tmp_path / "m", ())
        )


def test_the_commands(command, library, met, tmp_path):
    folder, sample = library.folder, write(tmp_path / "John.wav", cut(meeting()[2], 20, 26))
    met(ANN, BOB).rename({"SPEAKER_00": "Ann"}).save(saved := tmp_path / "monday.json")
    assert command("voices", "list", folder)[0] == 1
    assert command("voices", "add", folder, sample, saved)[0] == 0
    assert command("voices", "add", folder, saved, "--speaker", "SPEAKER_01", "--name", "A. Lee")[0] == 0
    for arguments in (("rename", "Ann", "Ann Lee"), ("merge", "A. Lee", "Ann Lee"), ("forget", "John")):
        assert command("voices", arguments[0], folder, *arguments[1:]) == (0, "", "")
    assert command("voices", "list", folder)[1].splitlines()[1:] == ["Ann Lee       2"]
    assert sample.exists()


def test_a_batch_links_its_meetings_and_resumes(library, tmp_path, monkeypatch):
    monkeypatch.setattr("diafuse.batch.scheduling.LocalExecutor", ThreadPoolExecutor)
    (corpus := tmp_path / "corpus").mkdir()
    for name, start, end in (("linda", 56.6, 65), ("john", 20, 26), ("john-again", 6.5, 11.5)):
        write(corpus / f"{name}.wav", cut(meeting()[0], start, end))

    def run():
        summary = diafuse.diarize_folder(corpus, tmp_path / "out", voices=library, remember=True, speakers=1)
        return summary.done, {f.stem: diafuse.load(f).speakers[0] for f in (tmp_path / "out").glob("*.rttm")}

    done, labels = run()
    assert len(done) == 3 and labels["john"] == labels["john-again"] != labels["linda"]
    assert run() == ((), labels)
    library.rename(labels["john"], "John")
    assert run()[1] == labels | {"john": "John", "john-again": "John"}


def test_the_manuals_example(command, library, example, tmp_path, monkeypatch):
    text = (Path(__file__).parent.parent / "docs" / "names.md").read_text("utf-8")
    shutil.copytree(example.parent, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for line in text.split("```sh\n")[1].split("```")[0].splitlines():
        assert command(*shlex.split(line, comments=True)[1:])[0] == 0, line
    assert "Linda" in diafuse.load("monday-named.json").speakers
    assert diafuse.load("tuesday.json").speakers == ("VOICE_003", "VOICE_002", "Linda")
    exec(text.split("```python\n")[1].split("```")[0], {"diafuse": diafuse})
    assert "John" in known(VoiceLibrary("team"))
