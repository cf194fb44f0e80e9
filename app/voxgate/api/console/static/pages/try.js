// Speak, and see what voxgate decides.

import { speakerPath } from "../api.js";
import { PROBE_SENTENCES } from "../audio/passages.js";
import { recorder } from "../audio/recorder.js";
import { fill, h } from "../ui/dom.js";
import { empty } from "../ui/feedback.js";
import { field, input } from "../ui/forms.js";
import { card, heading } from "../ui/page.js";
import { explain } from "./answer.js";

// A take ends with about as much speech as a door hears, or at a pause after less.
const ENOUGH_SPEECH_SECONDS = 3;
const LEAST_SPEECH_SECONDS = 1;
const END_PAUSE_SECONDS = 1;
const LONGEST_SECONDS = 8;

export function tryPage({ api, me, id = "", signal }) {
  const claim = input({ value: id, placeholder: "Anyone" });
  const zone = input({ placeholder: "Any zone" });
  const sentence = h("blockquote.passage", PROBE_SENTENCES[0]);
  const result = h("div.stack", { ariaLive: "polite" });
  let attempts = 0;

  function clear() {
    fill(result, card(null, empty("try", "No decision yet", "Record a sentence, and the answer appears here.")));
  }

  function onProgress(take) {
    if (result.querySelector(".verdict")) clear();
    const { speechSeconds } = take;
    const paused = speechSeconds > LEAST_SPEECH_SECONDS && take.pauseSeconds > END_PAUSE_SECONDS;
    return paused || speechSeconds > ENOUGH_SPEECH_SECONDS || take.seconds > LONGEST_SECONDS;
  }

  async function onAudio(body) {
    clear(); // an earlier match must not stand beside a failure
    const claimed = claim.value.trim();
    const path = claimed ? `${speakerPath(claimed)}/verify` : "v1/identify";
    const answer = await api.send("POST", path, { body, query: { zone: zone.value.trim() } });
    const candidates = await Promise.all((answer.candidates ?? []).map(withName));
    fill(result, explain({ ...answer, candidates }, claimed));
    fill(sentence, PROBE_SENTENCES[++attempts % PROBE_SENTENCES.length]);
    result.firstChild.scrollIntoView({ block: "nearest" });
  }

  async function withName(candidate) {
    const { name } = await api.get(speakerPath(candidate.speaker_id)).catch(() => ({}));
    return { ...candidate, name };
  }

  clear();
  const options = h("div.fields", field("Verify an id", claim), me.role === "admin" && field("Require a zone", zone));
  const speak = card("Say this, or anything", sentence, recorder({ signal, onProgress, onAudio }), options);
  return [
    heading("Try it", "Speak, and see who voxgate hears. The recording is not stored."),
    h("div.columns.even", speak, result),
  ];
}
