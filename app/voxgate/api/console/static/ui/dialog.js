// Modal dialogs. The browser traps the focus in them and closes them on Escape.

import { button } from "./buttons.js";
import { h } from "./dom.js";
import { form } from "./forms.js";

/** `build` is given a function that closes the dialog. */
export function openDialog(title, build) {
  const dialog = h("dialog", { ariaLabel: title, onclose: () => dialog.remove() });
  dialog.append(h("div.stack", h("h2", title), build(() => dialog.close())));
  document.body.append(dialog);
  addEventListener("hashchange", () => dialog.close(), { once: true });
  dialog.showModal();
}

/** A form in a dialog, which closes once `submit` has succeeded. */
export function formDialog(title, { submit, ...options }) {
  openDialog(title, (close) => {
    const cancel = button("Cancel", close, { autofocus: options.kind === "danger" });
    return form({ ...options, submit: () => submit().then(close), beside: cancel });
  });
}

/** Ask before doing what cannot be undone. */
export function confirmFirst(title, consequence, submitLabel, submit) {
  formDialog(title, { fields: h("p", consequence), submitLabel, submit, kind: "danger" });
}
