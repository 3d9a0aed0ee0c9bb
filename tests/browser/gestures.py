"""What a person does on the page."""

import pytest

from diafuse import formats

expect = pytest.importorskip("playwright.sync_api").expect

WORD_BOXES = """(turn, words) => {
    const [text, range] = [turn.querySelector(".text").firstChild, new Range()];
    turn.scrollIntoView({block: "nearest"});
    range.setStart(text, text.data.indexOf(words));
    range.setEnd(text, text.data.indexOf(words) + words.length);
    return [...range.getClientRects()].map((line) => line.toJSON());
}"""


def press(tab, *keys):
    for key in keys:
        tab.keyboard.press(key)


def button(tab, name):
    return tab.get_by_role("button", name=name, exact=True)


def current(tab):
    return tab.locator(".turn[aria-current]")


def audio(tab, key):
    return tab.locator("audio").evaluate(f"audio => audio.{key}")


def at_words(tab, words):
    """Points in the first and in the last letter of some words of the transcript."""
    lines = tab.locator(".turn", has_text=words).evaluate(WORD_BOXES, words)
    return (lines[0]["left"] + 2, lines[0]["top"] + 8), (lines[-1]["right"] - 2, lines[-1]["top"] + 8)


def at_time(tab, seconds, speaker, length=70):
    """A point in a speaker's lane of the whole timeline."""
    box, label = tab.locator("canvas").bounding_box(), tab.locator("#labels").get_by_title(speaker)
    return box["x"] + box["width"] * seconds / length, label.bounding_box()["y"] + 14


def drag(tab, start, end):
    tab.mouse.move(*start)
    tab.mouse.down()
    tab.mouse.move(*end, steps=3)
    tab.mouse.up()


def rename(tab, number, name, key="Enter"):
    tab.get_by_label(f"Name of speaker {number}").click()
    tab.keyboard.type(name)
    press(tab, key)


def download(tab, label):
    with tab.expect_download() as started:
        button(tab, "Save").click()
        tab.get_by_role("menuitem", name=label).click()
    return started.value


def saved(tab):
    with tab.expect_download() as started:
        press(tab, "Control+s")
    return formats.load(started.value.path())
