"""Playing and reading a result in Chromium."""

import pytest

from diafuse.result import Result, Source
from diafuse.result.turns import Turn

from .gestures import at_time, at_words, audio, button, current, expect, press, rename, saved


def test_a_click_plays_from_there_to_the_end_of_the_turn_and_the_view_stays(show, meeting):
    tab = show(meeting, audio=True)
    turn, timeline = max(meeting.turns, key=lambda turn: turn.duration), tab.get_by_role("slider")
    x, y = at_time(tab, turn.end - 0.6, turn.speaker)
    tab.mouse.move(x, y)
    tab.locator("canvas").dispatch_event("wheel", {"ctrlKey": True, "deltaY": -460, "clientX": x})
    scrolled = timeline.evaluate("view => view.scrollLeft")
    assert scrolled > 1000
    tab.mouse.click(x, y)
    assert audio(tab, "currentTime") > turn.end - 1
    expect(tab.locator("audio")).to_have_js_property("paused", True)
    assert audio(tab, "currentTime") == pytest.approx(turn.end, abs=0.3)
    assert timeline.evaluate("view => view.scrollLeft") == scrolled
    expect(current(tab)).to_contain_text("real problem")


def test_the_keyboard_plays_seeks_and_zooms(show, meeting):
    tab = show(meeting, audio=True)
    timeline = tab.get_by_role("slider")
    press(tab, "ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft", "+", "+", "+", ">", ">", ">", "<")
    expect(timeline).to_have_attribute("aria-valuetext", "0:10")
    assert timeline.evaluate("view => view.scrollWidth / view.clientWidth") == pytest.approx(8, rel=0.01)
    assert audio(tab, "playbackRate") == 1.5
    press(tab, "Space")
    expect(current(tab)).to_contain_text("I ordered them")
    press(tab, "Space", "End")
    assert audio(tab, "paused")
    assert timeline.evaluate("view => view.scrollLeft / view.scrollWidth") == pytest.approx(7 / 8, abs=0.01)
    expect(current(tab)).to_be_in_viewport()
    press(tab, "?")
    expect(tab.get_by_role("dialog")).to_contain_text("Split the turn")


def test_playing_disturbs_neither_undo_nor_typing(show, meeting):
    tab = show(meeting, audio=True)
    rename(tab, 1, "Ann")
    rename(tab, 2, "Bo")
    button(tab, "Undo").click()
    press(tab, "Space")
    assert not audio(tab, "paused")
    expect(tab.locator("#labels bdi")).to_have_text(["Ann", "John", "Cori"])

    tab.mouse.dblclick(*at_words(tab, "nearest")[0])
    for key, is_paused in ("Tab", True), ("Tab", False), ("Control+Space", True), ("Shift+Tab", False):
        press(tab, key)
        assert audio(tab, "paused") == is_paused
    button(tab, "Pause").click()
    tab.keyboard.type("only")
    expect(tab.locator(".text:focus")).to_contain_text("The only tap")


def test_a_phone_shows_the_player_the_spoken_turn_and_whole_names(show, meeting):
    name = "Dr. Maria-Magdalena Featherstonehaugh"
    tab = show(meeting.rename({"John": name}), width=390, audio=True)
    press(tab, "End")
    for part in button(tab, "Play"), current(tab), tab.locator("canvas"):
        expect(part).to_be_in_viewport(ratio=0.95)
    button(tab, "Speakers").click()
    is_cut = "shown => shown.scrollWidth > shown.clientWidth"
    for shown in (
        tab.locator("#labels").get_by_text(name),
        tab.get_by_label("Name of speaker 2"),
        tab.locator("html"),
    ):
        expect(shown).to_be_visible()
        assert not shown.evaluate(is_cut)


def test_users_text_stays_text_and_without_audio_nothing_offers_to_play(show):
    markup = '</script><!--<script><img src=x onerror="console.log(1)">$name'
    names = [markup, "__proto__", "W" * 80]
    result = Result(
        tuple(Turn(i, i + 1.0, name) for i, name in enumerate(names)),
        name="<b>&amp;",
        end=3.0,
        sources=(Source("<img src=x>" + "W" * 80, 0, 3),),
        weights={markup: 1.0},
        notes=("<img src=x>",),
        suggestions={"__proto__": markup + "?"},
    ).with_transcript([{"start": 0, "end": 1, "text": markup + "W" * 80}])
    tab = show(result, width=320)
    expect(tab.locator("h1")).to_have_text("<b>&amp;")
    expect(tab.locator("#labels bdi")).to_have_text(names)
    expect(tab.locator(".text").first).to_contain_text(markup)
    assert tab.locator("html").evaluate("page => page.scrollWidth") == 320
    press(tab, "2", "g", "Escape")
    button(tab, "Speakers").click()
    expect(tab.locator("img, b, #play:visible, #speed:visible, :text-is('Hear'):visible")).to_have_count(0)
    edited = saved(tab)
    assert (edited.turns, edited.suggestions) == (result.assign(0, "__proto__").turns, result.suggestions)


def test_four_hours_can_be_walked_to_the_end(show):
    turns = tuple(Turn(4.0 * i, 4.0 * i + 3, f"SPEAKER_{i % 8:02}") for i in range(3600))
    tab = show(Result(turns, end=14400.0))
    press(tab, "End", "1")
    expect(tab.locator(".turn").last).to_be_in_viewport()
    expect(tab.locator(".who").last).to_have_text("SPEAKER_00")
    expect(tab.locator("#clock")).to_have_text("3:59:56")


def test_a_result_without_speech_says_so(show):
    tab = show(Result(()))
    press(
        tab,
        "ArrowDown",
        "Enter",
        "s",
        "j",
        "d",
        "1",
        "c",
        "i",
        "o",
        "g",
        "Delete",
        "Shift+ArrowRight",
        ".",
        "+",
    )
    expect(tab.get_by_text("No speech was found")).to_be_visible()
    assert saved(tab) == Result(())
