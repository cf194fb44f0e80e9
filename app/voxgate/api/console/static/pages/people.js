// Everyone enrolled, searched by the service and shown a page at a time.

import { linkButton } from "../ui/buttons.js";
import { h } from "../ui/dom.js";
import { badge, empty } from "../ui/feedback.js";
import { hertz, NOTHING, seconds } from "../ui/format.js";
import { input } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { address, heading } from "../ui/page.js";
import { speakerLink, statusBadge } from "../ui/speaker.js";
import { PagedTable } from "../ui/table.js";

const ZONES_SHOWN = 3;
const COLUMNS = {
  Person: speakerLink,
  Status: statusBadge,
  Zones: zoneBadges,
  Speech: (speaker) => seconds(speaker.speech_seconds),
  Pitch: (speaker) => hertz(speaker.pitch_hz),
  Consent: (speaker) => (speaker.consent ? "On record" : h("span.muted", "None")),
};

export function peoplePage({ api }) {
  const label = "Search by name or id";
  const search = input({ type: "search", placeholder: label, ariaLabel: label, oninput: () => people.restart() });
  const enrolLink = () => linkButton("Enrol a person", address("enrol"), { kind: "primary", icon: "plus" });
  const people = new PagedTable({
    columns: COLUMNS,
    fetchPage: (page) => api.get("v1/speakers", { ...page, q: search.value.trim() }),
    whenEmpty: () =>
      search.value.trim()
        ? empty("search", "Nobody found", "No name or id contains that.")
        : empty("people", "Nobody is enrolled yet", "It takes about a minute a person.", enrolLink()),
  });
  return [
    heading("People", "Whose voices are known, and where they may enter.", enrolLink()),
    h("div.search", icon("search"), search),
    h("div.people", people.element),
  ];
}

function zoneBadges({ zones }) {
  if (!zones.length) return h("span.muted", NOTHING);
  const more = zones.length > ZONES_SHOWN && badge(`+${zones.length - ZONES_SHOWN}`);
  return h("div.badges", zones.slice(0, ZONES_SHOWN).map((zone) => badge(zone)), more);
}
