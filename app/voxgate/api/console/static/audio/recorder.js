// The control that gathers audio: a record button with a level meter, and a place to drop files.

import { fill, h } from "../ui/dom.js";
import { failure, notice } from "../ui/feedback.js";
import { icon } from "../ui/icons.js";
import { fileDrop } from "./file-drop.js";
import { record } from "./microphone.js";

const METER_BARS = 48;
const METER_FLOOR_DB = -65;
const METER_TOP_DB = -10;
// People take a moment to begin, so silence before this is no cause for advice.
const PATIENCE_SECONDS = 2.5;
const INSECURE_ADVICE =
  "Browsers offer the microphone only at an https:// address, or at localhost on the server itself. " +
  "Give voxgate a certificate (VOXGATE_TLS_CERT and VOXGATE_TLS_KEY), or use a file.";
const QUIET_ADVICE = "Move closer, speak up, or check which microphone the browser is using.";

/**
 * `onProgress(take)` returns true to end a recording, and `onAudio(body)` sends a request's body to the service.
 * What `onAudio` resolves to, or its failure, is shown below the control.
 */
export function recorder({ signal, multiple, onProgress, onAudio }) {
  const bars = Array.from({ length: METER_BARS }, () => h("i"));
  const trigger = h("button.button.primary.large", { type: "button", onclick: toggle, disabled: !isSecureContext });
  const status = h("p.recorder-status", { role: "status" });
  const advice = h("div.slot.stack", { ariaLive: "polite" });
  const controls = h("div.recorder", h("div.meter", { ariaHidden: "true" }, bars), trigger, status);
  let stop;

  function enter(state, message = "") {
    controls.dataset.state = state;
    trigger.ariaBusy = state === "sending" ? "true" : null;
    fill(trigger, state === "recording" ? [icon("stop"), "Stop"] : [icon("try"), "Record"]);
    fill(status, message);
    showLevels([]);
  }

  function showLevels(levelsDb) {
    bars.forEach((bar, place) => {
      const levelDb = levelsDb[levelsDb.length - METER_BARS + place] ?? METER_FLOOR_DB;
      bar.style.setProperty("--level", (levelDb - METER_FLOOR_DB) / (METER_TOP_DB - METER_FLOOR_DB));
    });
  }

  async function listen() {
    stop = new AbortController();
    enter("recording", "Waiting for the microphone…");
    const levelsDb = [];
    function progress(take) {
      levelsDb.push(take.levelDb);
      showLevels(levelsDb);
      const tooQuiet = take.seconds > PATIENCE_SECONDS && take.isQuiet;
      const message = tooQuiet ? "Too quiet. Move closer or speak up." : "Listening. It stops by itself.";
      if (status.textContent !== message) fill(status, message);
      return onProgress(take);
    }
    const take = await record(progress, AbortSignal.any([signal, stop.signal]));
    if (signal.aborted || !take.seconds) return;
    if (take.isQuiet) advice.append(notice("warn", "That was very quiet", QUIET_ADVICE));
    await send(take.toBlob());
  }

  async function send(body) {
    enter("sending", "Analysing…");
    advice.append(fill(new DocumentFragment(), await onAudio(body)));
  }

  async function attempt(action) {
    if (controls.dataset.state !== "idle") return;
    fill(advice);
    await action().catch((error) => advice.append(failure(error)));
    enter("idle");
  }

  function toggle() {
    if (controls.dataset.state === "recording") stop.abort();
    else attempt(listen);
  }

  enter("idle");
  return [
    !isSecureContext && notice("warn", "This address cannot use the microphone", INSECURE_ADVICE),
    controls,
    advice,
    fileDrop({ signal, multiple, onFiles: (body) => attempt(() => send(body)) }),
  ];
}
