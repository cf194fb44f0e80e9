// How a person appears wherever they are mentioned.

import { h } from "./dom.js";
import { badge } from "./feedback.js";
import { address } from "./page.js";

export const nameOf = (speaker) => speaker.name || speaker.speaker_id;

/** Names are not unique, so the id always shows too. `bdi` keeps right-to-left text from reordering its neighbours. */
export function speakerLink(speaker) {
  const link = h("a", { href: address("people", speaker.speaker_id) }, h("bdi", nameOf(speaker)));
  return h("div.two-lines", link, nameOf(speaker) !== speaker.speaker_id && h("small", h("bdi", speaker.speaker_id)));
}

export function statusBadge(speaker) {
  if (!speaker.enabled) return badge("Disabled", "bad");
  if (speaker.consent === false) return badge("Consent refused", "bad");
  if (speaker.valid_until && new Date(speaker.valid_until) <= new Date()) return badge("Expired", "bad");
  return speaker.status === "ready" ? badge("Ready", "good") : badge("Enrolling", "warn");
}
