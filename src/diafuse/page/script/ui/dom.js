// Finding and making elements. Users' text reaches the page only through these, as text nodes and values.

const COLOURS = [
  ["#2f7ed8", "#e07b1a", "#1f9e74", "#c4519c", "#7d63d6", "#a38d00"],
  ["#d9453d", "#1597ab", "#8c6239", "#63991c", "#d9738f", "#708090"],
].flat();

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * Give `parent` these children, leaving alone those that it has: they keep their focus and their layout.
 * @param {Element} parent
 * @param {Element[]} children
 */
export function setChildren(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

/** @param {number} lane */
export function colourOf(lane) {
  return COLOURS[lane % COLOURS.length];
}

/** A speaker's number key, in their colour. @param {number} lane */
export function badge(lane) {
  const made = element("span", { className: "badge", ariaHidden: "true" }, `${lane + 1}`);
  made.style.setProperty("--colour", colourOf(lane));
  return made;
}

/** Say what just happened, or why it did not. @param {string} message */
export function say(message) {
  byId("status").textContent = message;
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** `1:05`, or `2:01:05`. @param {number} seconds */
export function clock(seconds) {
  const whole = Math.floor(Math.max(seconds, 0));
  const pad = (/** @type {number} */ number) => String(number).padStart(2, "0");
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return `${hours ? `${hours}:${pad(minutes)}` : minutes}:${pad(whole % 60)}`;
}
