"""Correcting a result with the mouse and the keys. What is saved must be what Python's edits make."""

from dataclasses import replace

import pytest

from diafuse.result import Result
from diafuse.result.turns import Turn
from diafuse.transcript.utterances import by_turn

from .gestures import at_time, at_words, button, current, drag, expect, press, rename, saved


def indices(result, text):
    words, wanted = [word.text.strip() for word in result.words], text.split()
    first = next(i for i in range(len(words)) if words[i : i + len(wanted)] == wanted)
    return range(first, first + len(wanted))


def assert_saved(tab, expected):
    """The page saves this result, and shows it."""
    result = saved(tab)
    assert (result.turns, result.words) == (expected.turns, expected.words)
    assert [turn.confidence for turn in result.turns] == [turn.confidence for turn in expected.turns]
    expect(tab.locator(".who")).to_have_text([turn.speaker for turn in expected.turns])
    expect(tab.locator(".text")).to_have_text([turn.text for turn in by_turn(expected)])


def test_turns_and_words_go_to_other_speakers(show, meeting):
    tab = show(meeting)
    drag(tab, *at_words(tab, "behind the library"))
    press(tab, "3")
    expected = meeting.assign_words(indices(meeting, "behind the library,"), "Cori")
    tab.mouse.click(*at_words(tab, "morning")[0])
    press(tab, "Shift+ArrowRight", "Shift+ArrowRight", "n")
    expected = expected.assign_words(indices(meeting, "morning, both."), "Speaker 4")
    tab.locator(".who").last.click()
    press(tab, "1")
    expected = expected.assign(len(expected.turns) - 1, "Linda")
    drag(tab, at_time(tab, 13, "Cori"), at_time(tab, 13, "John"))
    expected = expected.assign(next(t for t in expected.turns if t.holds(13)), "John")
    assert_saved(tab, expected)

    press(tab, *["Control+z"] * 4)
    assert_saved(tab, meeting)
    press(tab, *["Control+Shift+z"] * 3)
    button(tab, "Redo").click()
    assert_saved(tab, expected)


def test_a_selection_may_span_turns(show, meeting):
    tab = show(meeting)
    drag(tab, at_words(tab, "left to do")[0], at_words(tab, "The raised")[1])
    button(tab, "Speaker").click()
    tab.get_by_role("menuitem", name="Cori").click()
    assert_saved(tab, meeting.assign_words(indices(meeting, "left to do. The raised"), "Cori"))


def test_turns_are_split_joined_and_deleted(show, meeting):
    tab = show(meeting)
    tab.mouse.click(*at_words(tab, "opens")[0])
    press(tab, ",", ",", "s")
    expected = meeting.split(word=indices(meeting, "The garden")[0])
    assert_saved(tab, expected)
    press(tab, "ArrowDown", "j", "ArrowDown", "Delete")
    expected = expected.join(2).delete(3)
    drag(tab, *at_words(tab, "real"))
    button(tab, "Delete").click()
    assert_saved(tab, expected.retype("", words=indices(expected, "real")))


def test_edges_are_moved_and_turns_added(show):
    result = Result((Turn(5, 10, "A"), Turn(20, 30, "B")), "edges", end=70)
    tab = show(result)
    drag(tab, at_time(tab, 10, "A"), at_time(tab, 14, "A"))
    drag(tab, at_time(tab, 50, "A"), at_time(tab, 40, "A"))
    tab.mouse.click(*at_time(tab, 17, "B"))
    press(tab, "i")
    tab.mouse.click(*at_time(tab, 25, "B"))
    press(tab, "s")
    tab.mouse.click(*at_time(tab, 60, "B"))
    press(tab, "a", "End", "Enter", "Enter")
    tab.keyboard.type("I was missed")
    result = saved(tab)
    assert [turn.speaker for turn in result.turns] == ["A", "B", "B", "A", "Speaker 3"]
    times = [time for turn in result.turns for time in (turn.start, turn.end)]
    assert times == pytest.approx([5, 14, 17, 25, 25, 30, 40, 50, 60, 62], abs=0.1)
    assert by_turn(result)[-1].text == "I was missed"


def test_typing_keeps_the_times_of_the_words_between_two_changes(show, meeting):
    tab = show(meeting)
    tab.mouse.dblclick(*at_words(tab, "garden opens")[0])
    tab.keyboard.type("new park 1")  # none of which is a command here
    press(tab, "Control+End", "Backspace")
    tab.keyboard.type(" now.")
    press(tab, "Enter")
    expected = meeting.retype("do now.", words=indices(meeting, "left to do.")[-1:])
    expected = expected.retype("The new park 1", words=indices(meeting, "The garden"))
    assert_saved(tab, expected)

    press(tab, "Enter", "x", "Escape")
    assert_saved(tab, expected)
    press(tab, "Control+z")
    assert_saved(tab, meeting)


def test_doubtful_turns_are_visited_and_settled(show, meeting):
    tab = show(meeting)
    expect(tab.locator(".turn .doubt")).to_have_text(["42% sure", "55% sure", "65% sure"])
    press(tab, "d", "c", "d", "1")
    expect(button(tab, "1 doubtful")).to_be_visible()
    press(tab, "Shift+D")
    expect(current(tab)).to_contain_text("65% sure")
    assert_saved(tab, meeting.assign(3, meeting.turns[3].speaker).assign(6, "Linda"))


def test_names_are_typed_over_swapped_and_suggested(show, meeting):
    tab = show(replace(meeting, suggestions={"Cori": "Cori Fox"}))
    rename(tab, 1, "Nobody", "Escape")
    expect(button(tab, "Undo")).to_be_disabled()
    rename(tab, 1, "John")
    button(tab, "Swap the two names").click()
    tab.get_by_role("button", name="Sounds like Cori Fox").click()
    expect(tab.locator("#labels bdi")).to_have_text(["John", "Linda", "Cori Fox"])
    expect(tab.locator(".suggestion:visible")).to_have_count(0)
    assert_saved(tab, meeting.rename({"Linda": "John", "John": "Linda", "Cori": "Cori Fox"}))


def test_a_merge_waits_for_a_choice_and_moves_nobody_else(show, meeting):
    tab = show(meeting)

    def others():
        labels = [tab.locator("#labels").get_by_title(name) for name in ("John", "Cori")]
        return [(label.bounding_box(), label.inner_html()) for label in labels]

    before = others()
    button(tab, "Merge Linda").focus()
    press(tab, "Home", "End", "Enter", "j", "End")
    expect(button(tab, "Undo")).to_be_disabled()
    press(tab, "Enter")
    assert others() == before
    assert_saved(tab, meeting.merge("Linda", "Cori"))


def test_words_whose_speaker_has_no_turn_can_be_given_one(show):
    result = Result((), "unheard", end=9).with_transcript([{"start": 1, "end": 3, "text": "Hello there"}])
    tab = show(result)
    press(tab, "n")
    assert_saved(tab, result.assign_words([0, 1], "Speaker 2"))
