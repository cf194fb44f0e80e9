// The audit trail, filtered and kept up to date.

import { button } from "../ui/buttons.js";
import { h } from "../ui/dom.js";
import { badge, empty } from "../ui/feedback.js";
import { fromLocalInput, score, time, words } from "../ui/format.js";
import { field, input, select } from "../ui/forms.js";
import { heading } from "../ui/page.js";
import { speakerLink } from "../ui/speaker.js";
import { PagedTable } from "../ui/table.js";
import { DECISION_TONES } from "./answer.js";

const REFRESH_MS = 2000;
const KINDS = {
  identify: "Identify",
  verify: "Verify",
  "speaker.created": "Person added",
  "speaker.updated": "Person changed",
  "speaker.deleted": "Person deleted",
  "speaker.exported": "Person exported",
  "speaker.mended": "Damaged data mended",
  "enrollment.added": "Speech added",
  "enrollment.removed": "Speech removed",
  "key.created": "Key created",
  "key.revoked": "Key revoked",
  "lockout.started": "Lock-out started",
  "lockout.cleared": "Lock-out cleared",
  "webhook.created": "Webhook created",
  "webhook.updated": "Webhook paused or resumed",
  "webhook.deleted": "Webhook deleted",
  "models.rebuilt": "Models rebuilt",
  "events.expired": "Events expired",
  "encryption.rotated": "Encryption rotated",
  "backup.restored": "Backup restored",
};
const ERASED_ID = /^erased-[0-9a-f]{16}$/;
const COLUMNS = {
  Event: (event) => twoLines(h("strong", KINDS[event.kind] ?? words(event.kind)), subject(event)),
  Time: (event) => h("time", { dateTime: event.created_at }, time(event.created_at)),
  Person: person,
  Decision: outcome,
  Score: (event) => event.score != null && twoLines(score(event.score), `needs ${score(event.threshold)}`),
  Key: (event) => twoLines(h("bdi", event.key_name ?? "The server"), event.zone),
};

export function eventsPage({ api, id = "", signal }) {
  const speakerId = input({ value: id, placeholder: "Anyone" });
  const decision = select({ "": "Any", match: "Match", no_match: "No match", retry: "Retry" });
  const kind = select({ "": "Any", ...KINDS });
  const zone = input({ placeholder: "Any" });
  const [since, until] = [input({ type: "datetime-local" }), input({ type: "datetime-local" })];
  const live = input({ type: "checkbox", checked: true });

  const filters = () => ({
    speaker_id: speakerId.value.trim(),
    decision: decision.value,
    kind: kind.value,
    zone: zone.value.trim(),
    since: fromLocalInput(since.value),
    until: fromLocalInput(until.value),
  });
  const events = new PagedTable({
    columns: COLUMNS,
    fetchPage: async (page) => api.get("v1/events", { ...page, ...filters() }),
    whenEmpty: () => empty("events", "No events", "Decisions and changes that pass the filters appear here."),
  });

  async function follow() {
    if (signal.aborted) return;
    if (live.checked && !document.hidden) await events.refresh();
    setTimeout(follow, REFRESH_MS);
  }
  setTimeout(follow, REFRESH_MS);

  const exportCsv = () => api.download("v1/events.csv", "voxgate-events.csv", filters());
  const controls = { "Person's id": speakerId, Decision: decision, Kind: kind, Zone: zone, From: since, Before: until };
  const fields = Object.entries(controls).map(([label, control]) => field(label, control));
  const actions = [field("Live", live), button("Export CSV", exportCsv, { icon: "download" })];
  return [
    heading("Events", "Every decision and change, newest first.", actions),
    h("div.fields.filters", { oninput: () => events.restart() }, fields),
    events.element,
  ];
}

function twoLines(first, second) {
  return h("div.two-lines", first, second && h("small", h("bdi", second)));
}

function person(event) {
  if (!event.speaker_id) return null;
  return ERASED_ID.test(event.speaker_id) ? twoLines(h("span.muted", "Erased"), event.speaker_id) : speakerLink(event);
}

/** Which key or which fields a change was about. */
function subject({ kind, detail }) {
  return kind === "speaker.updated" ? detail.fields.join(", ").replaceAll("_", " ") : detail?.name;
}

function outcome({ decision, reason, detail }) {
  const why = reason && words(reason) + (detail?.because ? `: ${detail.because}` : "");
  return decision && twoLines(badge(words(decision), DECISION_TONES[decision]), why);
}
