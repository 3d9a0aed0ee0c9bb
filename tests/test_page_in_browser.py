"""The page in Chromium, used as a person would."""

import shutil
from dataclasses import replace

import pytest

from diafuse import formats
from diafuse.result import Channel, Result, Source
from diafuse.result.turns import Turn

playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright")
expect = playwright.expect

QUIET_BROWSER = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture(scope="module")
def tab():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("needs Chromium on the PATH")
    with playwright.sync_playwright() as driver:
        tab = driver.chromium.launch(executable_path=chromium, args=QUIET_BROWSER).new_page()
        tab.on(
            "dialog", lambda dialog: dialog.accept() if dialog.type == "beforeunload" else dialog.dismiss()
        )
        yield tab


@pytest.fixture
def show(tab, tmp_path):
    """Open a result's page. Afterwards, check that it raised no error and asked for nothing."""
    trouble = []
    listeners = {
        "pageerror": lambda error: trouble.append(error),
        "console": lambda message: trouble.append(message.text),
        "request": lambda r: r.url.startswith(("blob:", "data:", tmp_path.as_uri())) or trouble.append(r.url),
    }

    def show(result, width=1100, **choices):
        result.save(tmp_path / "page.html", **choices)
        tab.set_viewport_size({"width": width, "height": 700})
        tab.goto((tmp_path / "page.html").as_uri())
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield show
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert trouble == []


@pytest.fixture(scope="module")
def meeting(example):
    return replace(
        formats.load(example.with_suffix(".rttm")),
        end=70.0,
        sources=(Source(str(example), 0.0, 70.0),),
        channels=(Channel(0, 0), Channel(0, 1, "silent"), Channel(0, 2), Channel(0, 3)),
        method="fused",
        weights={"mfcc": 0.25, "place": 0.75},
        embeddings={"Linda": (1.0, 0.0), "John": (0.0, 1.0), "Cori": (0.6, 0.8)},
    ).with_transcript(example.with_suffix(".json"))


def downloaded(tab):
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Download result").press("Enter")
    return formats.load(download.value.path())


def player(tab, key):
    return tab.locator("audio").evaluate(f"audio => audio.{key}")


def test_a_click_on_a_turn_plays_just_that_turn(show, meeting):
    tab = show(meeting)
    expect(tab.locator("#decisions")).to_contain_text("3 of 4 used")
    expect(tab.locator("#decisions")).to_contain_text("0.75")
    reply = min(meeting.turns, key=lambda turn: turn.duration)
    box, label = tab.locator("canvas").bounding_box(), tab.locator("#labels").get_by_text(reply.speaker)
    x = box["x"] + box["width"] * (reply.start + reply.end) / 2 / meeting.end
    tab.mouse.click(x, label.bounding_box()["y"] + 15)
    expect(tab.get_by_role("option", selected=True).filter(has_text="Mm-hm")).to_be_visible()
    expect(tab.locator("audio")).to_have_js_property("paused", True)
    assert reply.end <= player(tab, "currentTime") < reply.end + 3
    assert player(tab, "duration") == pytest.approx(70, abs=0.2)


def test_the_keyboard_plays_seeks_and_zooms(show, meeting):
    tab = show(meeting)
    timeline = tab.get_by_role("slider")
    timeline.focus()
    for key in "ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft", "+", "+", "+":
        tab.keyboard.press(key)
    expect(timeline).to_have_attribute("aria-valuetext", "0:10")
    assert timeline.evaluate("view => view.scrollWidth / view.clientWidth") == pytest.approx(8, rel=0.01)
    tab.keyboard.press("Space")
    # Playback reaches the line. Checked at every frame, as it lasts only a second.
    selected = "document.querySelector('.line[aria-selected]')"
    tab.wait_for_function(f"() => {selected}?.textContent.includes('I ordered them')")
    tab.keyboard.press("Space")
    assert player(tab, "paused")
    tab.keyboard.press("End")
    assert timeline.evaluate("view => view.scrollLeft / view.scrollWidth") == pytest.approx(7 / 8, abs=0.01)
    tab.keyboard.press("ArrowUp")
    expect(tab.locator(".line[aria-selected]")).to_contain_text("bring cake")
    expect(tab.locator(".line[aria-selected]")).to_be_in_viewport()


def test_corrections_download_as_python_would_make_them(show, meeting):
    tab = show(meeting)
    tab.get_by_label("Merge Linda into").select_option("John")
    tab.get_by_role("button", name="Undo").click()
    tab.get_by_label("Merge Cori into").select_option("John")
    expect(tab.get_by_label("Name of John")).to_be_focused()
    tab.get_by_label("Name of John").fill("Zoë Lee")
    tab.keyboard.press("Enter")
    expect(tab.locator("#labels div")).to_have_text(["Linda", "Zoë Lee"])

    corrected, expected = downloaded(tab), meeting.rename({"John": "Zoë Lee", "Cori": "Zoë Lee"})
    assert corrected.turns == expected.turns
    assert corrected.transcript == expected.transcript
    assert corrected.embeddings == {
        name: pytest.approx(vector) for name, vector in expected.embeddings.items()
    }
    assert corrected.weights == meeting.weights


def test_users_text_stays_text_and_fits_a_phone(show):
    markup = '</script><!--<script><img src=x onerror="console.log(1)">$name'
    names = [markup, "__proto__", "W" * 80]
    result = Result(
        tuple(Turn(i, i + 1.0, name) for i, name in enumerate(names)),
        name="<b>&amp;",
        end=3.0,
        sources=(Source("<img src=x>" + "W" * 80, 0, 3),),
        method=markup,
        weights={markup: 1.0},
        notes=("<img src=x>",),
    ).with_transcript([{"start": 0, "end": 1, "text": markup + "W" * 80}])
    tab = show(result, width=320, audio=False)
    expect(tab.locator("h1")).to_have_text("<b>&amp;")
    expect(tab.locator("#labels div")).to_have_text(names)
    expect(tab.locator(".line")).to_contain_text(markup)
    expect(tab.locator("img, b")).to_have_count(0)
    expect(tab.get_by_role("button", name="Play", exact=True)).to_be_disabled()
    assert tab.locator("html").evaluate("page => page.scrollWidth") == 320
    assert downloaded(tab).turns == result.turns


def test_four_hours_can_be_walked_to_the_end(show):
    turns = tuple(Turn(4.0 * i, 4.0 * i + 3, f"SPEAKER_{i % 8:02}") for i in range(3600))
    tab = show(Result(turns, end=14400.0))
    tab.locator("#script").press("End")
    expect(tab.locator("#line-3599")).to_be_in_viewport()
    expect(tab.locator("#clock")).to_have_text("4:00:00")


def test_an_empty_result_has_a_page(show):
    tab = show(Result(()))
    tab.get_by_role("slider").press("ArrowDown")
    expect(tab.locator("#summary")).to_contain_text("0 speakers")
    assert downloaded(tab) == Result(())
