// Buttons, and links that look like them. A `kind` is "plain", "primary", "quiet" or "danger".

import { h } from "./dom.js";
import { toast } from "./feedback.js";
import { icon } from "./icons.js";

/** It takes no clicks while `action` runs, and a failure shows as a toast. */
export function button(label, action, { kind = "plain", icon: name, ...properties } = {}) {
  const onclick = () => whileBusy(element, action).catch((error) => toast(error.message, "bad"));
  const element = h(`button.button.${kind}`, { type: "button", onclick, ...properties }, name && icon(name), label);
  return element;
}

export function linkButton(label, href, { kind = "plain", icon: name } = {}) {
  return h(`a.button.${kind}`, { href }, name && icon(name), label);
}

/** The element is not disabled, since that would throw the keyboard's focus off it. */
export async function whileBusy(element, action) {
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  try {
    await action();
  } finally {
    element.ariaBusy = null;
  }
}
