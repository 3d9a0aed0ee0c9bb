"""One Chromium for all these tests, and the meeting that they correct."""

import shutil
from dataclasses import replace

import pytest

from diafuse import formats
from diafuse.result import Channel, Source

QUIET_BROWSER = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
DOUBTFUL = {3: 0.42, 6: 0.55, 9: 0.65}  # confidence by index of turn


@pytest.fixture(scope="package")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not path:
        pytest.skip("needs Chromium on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=QUIET_BROWSER)


@pytest.fixture(scope="package")
def tab(chromium):
    tab = chromium.new_context().new_page()
    tab.on("dialog", lambda dialog: dialog.accept())
    return tab


@pytest.fixture
def show(tab, tmp_path):
    """Open a result's page. Afterwards, check that it raised no error and asked for nothing."""
    trouble = []
    listeners = {
        "pageerror": lambda error: trouble.append(error),
        "console": lambda message: trouble.append(message.text),
        "request": lambda r: r.url.startswith(("blob:", "data:", tmp_path.as_uri())) or trouble.append(r.url),
    }

    def show(result, width=1100, audio=False):
        result.save(tmp_path / "page.html", audio=audio)
        tab.set_viewport_size({"width": width, "height": 700})
        tab.goto((tmp_path / "page.html").as_uri())
        tab.wait_for_selector("#summary:not(:empty)", state="attached")
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield show
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert trouble == []


@pytest.fixture(scope="package")
def example_result(example):
    result = formats.load(example.with_suffix(".rttm"))
    return replace(
        result,
        turns=tuple(replace(turn, confidence=DOUBTFUL.get(i, 0.97)) for i, turn in enumerate(result.turns)),
        end=70.0,
        sources=(Source(str(example), 0.0, 70.0),),
        channels=(Channel(0, 0), Channel(0, 1, "silent"), Channel(0, 2), Channel(0, 3)),
        method="fused",
        weights={"mfcc": 0.25, "place": 0.75},
        embeddings={"Linda": (1.0, 0.0), "John": (0.0, 1.0), "Cori": (0.6, 0.8)},
    ).with_transcript(example.with_suffix(".json"))


@pytest.fixture
def meeting(example_result, request):
    """Under a name of its own, as the browser keeps each result's corrections."""
    return replace(example_result, name=request.node.originalname)
