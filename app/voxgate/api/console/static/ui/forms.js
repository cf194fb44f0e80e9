// Labelled inputs, and forms that show their own failures.

import { whileBusy } from "./buttons.js";
import { fill, h } from "./dom.js";
import { failure } from "./feedback.js";

export function input(properties = {}) {
  return h("input", { type: "text", autocomplete: "off", spellcheck: false, ...properties });
}

/** `options` is an object of value and label. */
export function select(options) {
  return h("select", Object.entries(options).map(([value, label]) => h("option", { value }, label)));
}

export function field(label, control, hint) {
  const note = hint && h("small", hint);
  if (note) control.ariaDescribedByElements = [note];
  const parts = control.type === "checkbox" ? [control, h("span", label)] : [h("span", label), control];
  return h("div.field", h("label", parts), note);
}

export function form({ fields, submitLabel, submit, kind = "primary", beside }) {
  const problem = h("div.slot");
  const submitter = h(`button.button.${kind}`, { type: "submit" }, submitLabel);
  function onsubmit(event) {
    event.preventDefault();
    fill(problem);
    whileBusy(submitter, submit).catch((error) => fill(problem, failure(error)));
  }
  return h("form.stack", { onsubmit }, fields, problem, h("div.actions", submitter, beside));
}
