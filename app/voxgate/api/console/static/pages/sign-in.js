// Sign in with a key.

import { h } from "../ui/dom.js";
import { failure } from "../ui/feedback.js";
import { field, form, input } from "../ui/forms.js";
import { brand, card } from "../ui/page.js";

export function signInPage(signIn, error) {
  const key = input({ type: "password", required: true, pattern: "\\s*[!-~]+\\s*", title: "A key has no spaces." });
  const earlier = error && failure(error);
  function submit() {
    earlier?.remove();
    return signIn(key.value.trim());
  }
  const hint = ["To see the first key, run ", h("code", "voxgate keys show-admin")];
  const fields = field("Key", key, hint);
  return h(
    "main.sign-in",
    brand(),
    card(null, h("h1", "Sign in"), earlier, form({ fields, submitLabel: "Sign in", submit })),
    h("p", "The key stays in this tab until you close it. ", h("a", { href: "docs" }, "API reference")),
  );
}
