// What the console says besides data: notices, badges, toasts, and loading, empty and failed states.
// A tone is "good", "warn", "bad" or "info".

import { fill, h } from "./dom.js";
import { icon } from "./icons.js";

const TOAST_MS = 5000;

export function notice(tone, title, ...content) {
  const text = h("div", title && h("strong", title), content.map((part) => h("p", part)));
  return h(`div.notice.${tone}`, { role: tone === "bad" ? "alert" : null }, icon(tone), text);
}

export function failure(error, ...content) {
  return notice("bad", error.title, error.message, ...content);
}

export function badge(label, tone = "neutral") {
  return h(`bdi.badge.${tone}`, label);
}

export function toast(text, tone = "good") {
  const element = h(`div.toast.${tone}`, icon(tone), text);
  fill(document.getElementById("toasts"), element);
  setTimeout(() => element.remove(), TOAST_MS);
}

export function loading() {
  return h("div.loading", { role: "status", ariaLabel: "Loading" }, h("i"), h("i"), h("i"));
}

export function empty(iconName, title, text, action) {
  return h("div.empty", icon(iconName), h("h2", title), h("p", text), action);
}

/** Shows what `build` resolves to, or its failure with a way to try again. `build` is given a `reload`. */
export function loaded(build) {
  const element = h("div.stack", loading());
  async function reload() {
    try {
      fill(element, await build(reload));
    } catch (error) {
      fill(element, failure(error, h("button.button.plain", { onclick: reload }, "Try again")));
    }
  }
  reload();
  return element;
}
