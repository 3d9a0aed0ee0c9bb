// The menu and the question. Nothing is chosen in either but by a click, Enter, Space or an item's own key.

import { byId, element } from "./dom.js";

const MARGIN = 8; // px from the window's edge

/** @typedef {{ label: string, icon?: Node, hint?: string, key?: string, run: () => unknown }} Item */

/**
 * @param {Element} anchor what the menu opens beside
 * @param {Item[][]} groups
 */
export function openMenu(anchor, ...groups) {
  const menu = byId("menu");
  const buttons = groups.filter((group) => group.length).map((group) => group.map(menuButton));
  menu.replaceChildren(...buttons.flatMap((group) => [element("hr"), ...group]).slice(1));
  menu.ariaLabel = anchor.ariaLabel ?? anchor.textContent;
  menu.onkeydown = (event) => onMenuKey(event, buttons.flat());
  menu.showPopover();
  const [at, size] = [anchor.getBoundingClientRect(), menu.getBoundingClientRect()];
  menu.style.left = `${Math.max(MARGIN, Math.min(at.left, innerWidth - size.width - MARGIN))}px`;
  menu.style.top = `${Math.max(MARGIN, Math.min(at.bottom + 4, innerHeight - size.height - MARGIN))}px`;
  buttons[0][0].focus();
}

/** @param {Item} item */
function menuButton({ label, icon, hint, key, run }) {
  const onclick = () => {
    byId("menu").hidePopover();
    run();
  };
  const note = hint ? element("span", { className: "quiet" }, hint) : "";
  return element(
    "button",
    { role: "menuitem", ariaKeyShortcuts: key, onclick },
    icon ?? "",
    element("bdi", {}, label),
    note,
  );
}

/** @param {KeyboardEvent} event @param {HTMLElement[]} buttons */
function onMenuKey(event, buttons) {
  const at = buttons.indexOf(/** @type {HTMLElement} */ (event.target));
  const to = { ArrowDown: (at + 1) % buttons.length, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
  if (event.key === "Tab") byId("menu").hidePopover();
  const chosen = buttons.find((button) => button.ariaKeyShortcuts === event.key);
  if (to === undefined && !chosen) return;
  event.preventDefault();
  if (to === undefined) chosen?.click();
  else buttons.at(to)?.focus();
}

/**
 * @param {string} question
 * @param {string[]} answers
 * @returns {Promise<string>} one of the answers, or "" if the question was cancelled
 */
export function ask(question, ...answers) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("question"));
  const buttons = answers.map((answer) => element("button", { value: answer }, answer));
  byId("question-text").textContent = question;
  byId("answers").replaceChildren(...buttons, element("button", { value: "" }, "Cancel"));
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue);
  });
}
