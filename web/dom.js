// Making and changing elements. A string only ever becomes a text node.

import { language } from "./strings/index.js";

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`The page has no ${id}`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string | null | undefined | false)[]} children Those that are not there are left out.
 */
export function make(tag, className = "", ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children) if (child) made.append(child);
  return made;
}

/**
 * One of the page's own texts, in which backticks mark a command.
 * @param {string} text
 */
export function withCommands(text) {
  return text.split("`").map((part, index) => (index % 2 ? make("code", "", part) : part));
}

/**
 * Only a change is written, because a screen reader reads out every write.
 * @param {Element} target
 * @param {string} text
 */
export function write(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/** @type {WeakMap<Element, {id: string | number, version: string}>} */
const drawn = new WeakMap();

/**
 * Makes `list` show `items`. What has not changed is left alone, with its focus, selection and scrolling.
 * @template T
 * @param {HTMLElement} list
 * @param {T[]} items
 * @param {(item: T) => [string | number, ...unknown[]]} describe An id, then all that its look depends on.
 * @param {(item: T) => HTMLElement} build
 */
export function showList(list, items, describe, build) {
  const old = new Map([...list.children].map((child) => [drawn.get(child)?.id, child]));
  const children = items.map((item) => {
    const [id, ...look] = describe(item);
    const version = JSON.stringify([language, look]);
    const before = old.get(id);
    old.delete(id);
    if (before && drawn.get(before)?.version === version) return before;
    const after = build(item);
    drawn.set(after, { id, version });
    if (before) replace(before, after);
    return after;
  });
  for (const child of old.values()) child.remove();
  children.forEach((child, index) => {
    if (list.children[index] !== child) list.insertBefore(child, list.children[index] ?? null);
  });
}

/**
 * @param {Element} before
 * @param {HTMLElement} after
 */
function replace(before, after) {
  /** @param {Element} parent */
  const controls = (parent) => /** @type {HTMLElement[]} */ ([parent, ...parent.querySelectorAll("button, a")]);
  const focused = controls(before).indexOf(/** @type {HTMLElement} */ (document.activeElement));
  before.replaceWith(after);
  controls(after)[focused]?.focus({ preventScroll: true });
}
