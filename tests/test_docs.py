"""The README and the manual: their examples run, and their links lead somewhere.

A page's examples run in order, in a folder that holds `examples/`. Those that need other recordings, or the
network, are only parsed.
"""

import json
import re
import shlex
import shutil
import sys
from dataclasses import make_dataclass
from pathlib import Path
from types import SimpleNamespace

import pytest
from markdown_it import MarkdownIt
from typer.main import get_command

import diafuse
from diafuse.cli.app import app
from diafuse.methods.fused import offline

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", ROOT / "examples" / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RECIPES = ("faster_whisper", "aligned")  # examples that need a recogniser, and have tests of their own

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


def tokens(page):
    """A page's Markdown tokens, with each line of text followed by its parts."""
    blocks = MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))
    return [token for block in blocks for token in (block, *(block.children or []))]


def commands(token):
    """The arguments of each `diafuse` command in a block of shell, or in a line's code."""
    if token.type != "code_inline" and token.info not in ("sh", "bash", "console"):
        return []
    lines = re.findall(r"^(?:\$ )?(?:\w+=\S+ )?diafuse (.+)", token.content.replace("\\\n", ""), re.M)
    return [shlex.split(re.split(r" [|>] ", line)[0], comments=True) for line in lines]


def anchors(page):
    found = tokens(page)
    titles = (found[at + 1].content for at, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.fixture(scope="module", autouse=True)
def diarize_each_way_once():
    outcomes, run = {}, offline.run

    def remembered(recording, options, models, runtime):
        key = repr((recording.name, recording.start, recording.samples, recording.channels, options))
        if key not in outcomes:
            outcomes[key] = run(recording, options, models, runtime)
        return outcomes[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(offline, "run", remembered)
        yield


@pytest.fixture(autouse=True)
def beside_the_examples(example, tmp_path, monkeypatch):
    (tmp_path / "examples").mkdir()
    for file in example.parent.glob("meeting.*"):
        shutil.copy(file, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def transcript(example):
    return json.loads(example.with_suffix(".json").read_bytes())


def run_recipe(text, **names):
    """Run the block of docs/outputs.md that holds some text."""
    [code] = [
        t.content for t in tokens(ROOT / "docs" / "outputs.md") if t.info == "python" and text in t.content
    ]
    exec(code, {"diafuse": diafuse, **names})


@each_page
def test_the_examples_run(page, command):
    if page.name == "names.md":
        pytest.skip("needs a voice model, so test_voice_library.py runs it")
    names = {"diafuse": diafuse}
    for block in (token for token in tokens(page) if token.type == "fence"):
        if block.info == "python":
            code = compile(block.content, page, "exec")
            if "examples/" in block.content and not any(word in block.content for word in RECIPES):
                exec(code, names)
        for arguments in commands(block):
            if any(word.startswith("examples/") or Path(word).is_file() for word in arguments[1:2]):
                status, _, errors = command(*arguments)
                assert status == 0, f"diafuse {shlex.join(arguments)}: {errors}"


@each_page
def test_every_command_and_option_exists(page):
    known = get_command(app).commands
    for name, *arguments in (line for token in tokens(page) for line in commands(token)):
        if not name.startswith("-"):
            options = {"--help", *(spelling for option in known[name].params for spelling in option.opts)}
            assert {word for word in arguments if re.match(r"--?[a-z]", word)} <= options


def test_the_reference_lists_every_option_and_public_name():
    text = (ROOT / "docs" / "reference.md").read_text("utf-8")
    parameters = [each for command in get_command(app).commands.values() for each in command.params]
    options = [each.opts for each in parameters if each.param_type_name == "option"]
    assert not [names for names in options if not any(re.search(rf"{name}[ `]", text) for name in names)]
    assert not [name for name in diafuse.__all__ if f"`{name}" not in text]


@each_page
def test_the_links_lead_somewhere(page):
    links = [token.attrs.get("href") or token.attrs.get("src") for token in tokens(page)]
    for link in (link for link in links if link and "://" not in link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_saving_and_converting():
    run_recipe("minutes.vtt")
    assert "<v Linda>Good morning, both.</v>" in Path("minutes.vtt").read_text("utf-8")


def test_the_faster_whisper_recipe(transcript, monkeypatch):
    # Shaped as faster-whisper returns them: a generator of dataclasses, and some information.
    word = make_dataclass("Word", ["start", "end", "word"])
    segment = make_dataclass("Segment", ["start", "end", "text", "words"])
    segments = (
        segment(s["start"], s["end"], s["text"], [word(w["start"], w["end"], w["word"]) for w in s["words"]])
        for s in transcript["segments"]
    )
    model = SimpleNamespace(transcribe=lambda path, word_timestamps: (segments, None))
    monkeypatch.setitem(sys.modules, "faster_whisper", SimpleNamespace(WhisperModel=lambda size: model))
    run_recipe("faster_whisper")
    assert "] SPEAKER_01: The raised beds are finished." in Path("meeting.txt").read_text("utf-8")


def test_the_whisperx_recipe(transcript, capsys):
    run_recipe("aligned", aligned=transcript)
    assert capsys.readouterr().out.startswith("SPEAKER_00  Good morning, both.\n")


def test_97_in_100_words_outside_overlap_get_the_right_speaker(example, transcript):
    diarized, reference = diafuse.diarize(example), diafuse.load(example.with_suffix(".rttm"))
    names = dict(zip(diarized.speakers, reference.speakers, strict=True))  # both are by first appearance
    right = []
    for segment in diarized.rename(names).with_transcript(transcript).transcript["segments"]:
        for word in segment["words"]:
            talking = {t.speaker for t in reference.turns if t.start < word["end"] and word["start"] < t.end}
            if len(talking) == 1:
                right.append(talking == {word["speaker"]})
    assert len(right) > 150
    assert sum(right) / len(right) >= 0.97
