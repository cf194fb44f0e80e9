// What an admin must know on every page: the service's warnings, and a rebuild's progress.

import { fill, h } from "./dom.js";
import { notice } from "./feedback.js";

const REFRESH_MS = 60_000;
const REBUILD_REFRESH_MS = 2000;
const TITLES = {
  encoder_fallback: "Running on the built-in encoder",
  damaged_data: "Stored data is damaged",
  webhooks_paused: "Webhooks are paused",
};

/** It keeps itself up to date until `signal` fires. */
export function serviceStatus(api, signal) {
  const element = h("div.stack.service-status");
  let shown;

  async function refresh() {
    if (signal.aborted) return;
    const status = await api.get("v1/status").catch(() => null); // the page below reports a failure
    const news = status && JSON.stringify([status.rebuilding, status.warnings]);
    if (status && news !== shown) {
      shown = news;
      const warnings = status.warnings.map(({ code, detail }) => notice("warn", TITLES[code], detail));
      fill(element, status.rebuilding && rebuildNotice(status.rebuilding), warnings);
    }
    setTimeout(refresh, status?.rebuilding ? REBUILD_REFRESH_MS : REFRESH_MS);
  }

  refresh();
  return element;
}

function rebuildNotice({ done, total }) {
  return notice("info", "Rebuilding the voice models", `${done} of ${total} people are done. Nobody has to enrol again.`);
}
