// The pieces that pages are laid out with.

import { h } from "./dom.js";

export function brand() {
  return h("div.brand", h("img", { src: "console/logo.svg", alt: "", width: 28, height: 28 }), "voxgate");
}

export function heading(title, lead, ...actions) {
  return h("header.heading", h("div", h("h1", title), h("p", lead)), h("div.actions", actions));
}

export function card(title, ...content) {
  return h("section.card", title && h("h2", title), content);
}

/** Headline figures, from an object of label and value. */
export function figures(values) {
  const pairs = Object.entries(values).map(([label, value]) => h("div", h("dt", label), h("dd", value)));
  return h("dl.figures", pairs);
}

/** The address of a page, or of a page about one person. */
export function address(section, id) {
  return id === undefined ? `#/${section}` : `#/${section}/${encodeURIComponent(id)}`;
}
