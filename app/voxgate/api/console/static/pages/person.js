// One person: their details, their recordings, and export and erasure.

import { speakerPath } from "../api.js";
import { button, linkButton } from "../ui/buttons.js";
import { confirmFirst } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { notice, toast } from "../ui/feedback.js";
import { date, hertz, NOTHING, seconds, time } from "../ui/format.js";
import { address, card, figures, heading } from "../ui/page.js";
import { nameOf, statusBadge } from "../ui/speaker.js";
import { detailsForm } from "./person-details.js";

export async function personPage({ api, me, id }) {
  const isAdmin = me.role === "admin";
  const path = speakerPath(id);
  const summary = h("div.stack");
  const recordings = h("div.stack");

  function show(speaker) {
    const mayRecord = isAdmin || !speaker.zones.length;
    const actions = [
      isAdmin && linkButton("Events", address("events", id)),
      isAdmin && speaker.status === "ready" && linkButton("Verify", address("try", id)),
      mayRecord && linkButton("Add speech", address("enrol", id), { kind: "primary", icon: "try" }),
    ];
    const since = [h("bdi", id), ` · added ${date(speaker.created_at)}`];
    const voice = {
      Status: statusBadge(speaker),
      Speech: seconds(speaker.speech_seconds),
      Pitch: hertz(speaker.pitch_hz),
      Subgroup: speaker.subgroup ?? NOTHING,
    };
    fill(summary, heading(h("bdi", nameOf(speaker)), since, actions), figures(voice));
    const clips = speaker.enrollments.map((clip) => clipRow(clip, mayRecord));
    fill(recordings, clips.length ? h("ul.rows", clips) : h("p.muted", "None yet, so they cannot be recognised."));
  }

  function clipRow(clip, mayRemove) {
    async function remove() {
      await api.send("DELETE", `${path}/enrollments/${encodeURIComponent(clip.id)}`);
      show(await api.get(path));
      toast("The recording is erased.");
    }
    const consequence = "It is erased, and their voice is learnt again from the rest.";
    const ask = () => confirmFirst("Remove this recording?", consequence, "Remove", remove);
    const text = h("div.two-lines", `${seconds(clip.speech_seconds)} of speech`, h("small", time(clip.created_at)));
    return h("li", text, mayRemove && button("Remove", ask, { kind: "quiet" }));
  }

  async function save(changes) {
    const speaker = await api.send("PATCH", path, { json: changes });
    show(speaker);
    toast("Saved.");
    return speaker;
  }

  const speaker = await api.get(path);
  show(speaker);
  const beside = h("div.stack", card("Recordings", recordings), isAdmin && dataCard(api, id));
  const lookalikes = h("div.stack", { hidden: true });
  if (isAdmin) showLookalikes(api, path, lookalikes);
  return [summary, lookalikes, h("div.columns", card("Details", detailsForm(speaker, me, save)), beside)];
}

async function showLookalikes(api, path, place) {
  // While voiceprints are being rebuilt there is no answer, and the rest of the page still works.
  const { items } = await api.get(`${path}/lookalikes`).catch(() => ({ items: [] }));
  const advice = ". A door can name neither until one is deleted, disabled or expired.";
  const line = (other) => ["This voice is also enrolled as ", h("a", { href: address("people", other) }, h("bdi", other)), advice];
  place.hidden = !items.length;
  fill(place, items.map((other) => notice("warn", "One voice, two ids", line(other))));
}

function dataCard(api, id) {
  async function erase() {
    await api.send("DELETE", speakerPath(id));
    toast("Their voice and details are erased.");
    location.replace(address("people"));
  }
  const consequence = [
    "The recordings, voiceprint and details of ",
    h("strong", h("bdi", id)),
    " are erased, and their events no longer name them. This cannot be undone.",
  ];
  return card(
    "Their data",
    h("p.muted", "Export all that is held on them as a ZIP file, or erase it for good."),
    h(
      "div.actions",
      button("Export", () => api.download(`${speakerPath(id)}/export`, `voxgate-${id}.zip`), { icon: "download" }),
      button("Delete…", () => confirmFirst("Delete this person?", consequence, "Delete", erase), { kind: "danger" }),
    ),
  );
}
