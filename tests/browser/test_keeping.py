"""Work outlives a reload, a crash and a failed download, and comes back from a file."""

import json
from dataclasses import replace

from diafuse import formats
from diafuse.result import Result

from .gestures import at_words, button, download, expect, press, rename, saved

NO_STORAGE = "Object.defineProperty(window, 'indexedDB', {get() { throw new DOMException('off') }})"
STORED = """async (put) => {
    const outcome = (request) => new Promise((done) => { request.onsuccess = () => done(request.result) });
    const database = await outcome(indexedDB.open("diafuse"));
    const store = database.transaction("steps", "readwrite").objectStore("steps");
    if (put) store.put(...put);
    const text = (_, value) => (value instanceof ArrayBuffer ? new TextDecoder().decode(value) : value);
    return JSON.stringify(await outcome(store.getAll()), text);
}"""


def test_a_reload_keeps_every_step_also_after_a_download(show, meeting):
    tab = show(meeting)
    rename(tab, 1, "Ann")
    press(tab, "2", "ArrowDown", "Delete", "Control+z")
    download(tab, "The result").delete()
    tab.reload()
    expect(tab.get_by_role("status")).to_contain_text("Restored 2 changes")
    press(tab, "Control+y")
    assert saved(tab).turns == meeting.rename({"Linda": "Ann"}).assign(0, "John").delete(1).turns

    button(tab, "Save").click()
    tab.get_by_role("menuitem", name="Discard").click()
    button(tab, "Discard").click()
    expect(button(tab, "Undo")).to_be_disabled()
    assert saved(tab).turns == meeting.turns
    tab.reload()
    expect(tab.locator(".who").first).to_have_text("Linda")
    expect(button(tab, "Redo")).to_be_disabled()


def test_a_crash_keeps_what_was_half_typed_and_another_tab_takes_it_up(show, meeting):
    first = show(meeting)
    tab = first.context.new_page()
    tab.goto(first.url)
    tab.locator(".turn").first.wait_for()
    tab.mouse.dblclick(*at_words(tab, "garden opens")[0])
    tab.keyboard.type("park")
    tab.wait_for_function("() => dispatchEvent(new Event('beforeunload', {cancelable: true}))")  # stored
    tab.close(run_before_unload=False)  # the page is not asked, as in a crash
    first.evaluate("dispatchEvent(new Event('focus'))")
    expect(first.locator(".text").first).to_contain_text("The park opens")


def test_another_local_file_cannot_read_the_changes_and_plain_ones_are_still_restored(
    show, meeting, tmp_path
):
    tab = show(meeting)
    key = [tab.locator("#data").get_attribute("data-id"), 0]
    (tmp_path / "other.html").write_text("<!doctype html>")
    other = tab.context.new_page()
    other.goto((tmp_path / "other.html").as_uri())
    head = {"at": 0, "stamp": 0.5, "typing": [{"op": "retype", "turn": 0, "text": "Kept by 0.2.0"}]}
    assert "Kept by" in other.evaluate(STORED, [head, key])
    tab.reload()
    expect(tab.locator(".text").first).to_have_text("Kept by 0.2.0")

    rename(tab, 1, "Ann Lee")
    tab.wait_for_function("() => dispatchEvent(new Event('beforeunload', {cancelable: true}))")  # stored
    stored = other.evaluate(STORED, None)
    other.close()
    assert len(stored) > 100 and "Kept by" not in stored and "Ann Lee" not in stored


def test_without_storage_the_page_says_so_and_asks_before_closing(show, meeting):
    first = show(meeting)
    tab = first.context.new_page()
    tab.add_init_script(NO_STORAGE)
    tab.goto(first.url)
    rename(tab, 1, "Ann")
    expect(tab.locator("#kept")).to_contain_text("cannot keep your changes")
    with tab.expect_event("dialog") as asked:
        tab.close(run_before_unload=True)
    assert asked.value.type == "beforeunload"
    asked.value.accept()


def test_a_saved_result_opens_again(show, meeting, tmp_path):
    tab, path = show(meeting), tmp_path / "result.json"
    edited = meeting.assign(0, "Ann").retype("Hello", turn=1)
    untimed = replace(meeting, transcript=None).with_transcript([{"start": 1, "end": 4, "text": "Hi all"}])
    for result in edited, untimed:
        result.save(path)
        tab.locator("#chooser").set_input_files(path)
        expect(tab.locator(".text").first).to_contain_text(result.words[0].text)
        expect(tab.locator(".who").first).to_have_text(result.speakers[0])
        assert [(w.text, w.speaker) for w in saved(tab).words] == [(w.text, w.speaker) for w in result.words]
    press(tab, "Control+z", "Control+z")

    by_hand = json.loads(formats.dumps(meeting, "json"))
    by_hand["turns"][0]["speaker"] = "Bo"
    refused = {
        "edited by hand": json.dumps(by_hand),
        "not a diafuse result": "{",
        "newer": '{"format": "diafuse", "version": 2}',
        "damaged": '{"format": "diafuse", "version": 1, "turns": [null]}',
    }
    for message, text in refused.items():
        path.write_text(text)
        tab.locator("#chooser").set_input_files(path)
        expect(tab.get_by_role("status")).to_contain_text(message)
    path.write_text(formats.dumps(Result((), "other"), "json"))
    tab.locator("#chooser").set_input_files(path)
    button(tab, "Cancel").click()
    assert saved(tab).words == meeting.words
