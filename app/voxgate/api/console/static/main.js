// Start the console: the sign-in page, or the shell if this tab has signed in.

import { Api } from "./api.js";
import { signInPage } from "./pages/sign-in.js";
import { shell } from "./shell.js";
import { loading } from "./ui/feedback.js";

// Session storage ends with the tab, so a shared computer keeps no key.
const STORED_KEY = "voxgate.key";

const root = document.getElementById("app");

async function signIn(secret) {
  const me = await new Api(secret).get("v1/me");
  if (me.role === "monitor") throw new Error("A monitor key only reads metrics. Use an admin, enroller or door key.");
  sessionStorage.setItem(STORED_KEY, secret);
  const session = new AbortController();
  const signOut = (error) => {
    session.abort();
    sessionStorage.removeItem(STORED_KEY);
    showSignIn(error);
  };
  root.replaceChildren(shell({ api: new Api(secret, signOut), me, signOut, signal: session.signal }));
}

function showSignIn(error) {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  document.title = "Sign in · voxgate";
  root.replaceChildren(signInPage(signIn, error));
  root.querySelector("input").focus();
}

const stored = sessionStorage.getItem(STORED_KEY);
if (stored) {
  root.replaceChildren(loading());
  signIn(stored).catch(showSignIn);
} else {
  showSignIn();
}
