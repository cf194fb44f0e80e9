// The first step of enrolling: who it is, and whether they agree.

import { speakerPath } from "../api.js";
import { h } from "../ui/dom.js";
import { field, form, input } from "../ui/forms.js";
import { address, card, heading } from "../ui/page.js";
import { CONSENT_LABEL, consentGivenNow } from "./consent.js";

const MAX_ID_CHARACTERS = 128;
const STEPS = {
  "Say who it is": "A name, and their agreement.",
  "Read aloud": "About half a minute, in a quiet place. Any language will do.",
  "Try it": "Speak once more, then have someone else try.",
};

export function enrolPage({ api, me }) {
  const id = input({ required: true, maxLength: MAX_ID_CHARACTERS, oninput: () => (name.oninput = null) });
  const name = input({ maxLength: 256, oninput: () => (id.value = suggestedId(name.value)) });
  const consent = input({ type: "checkbox" });

  async function submit() {
    const speakerId = id.value.trim();
    if (await exists(api, speakerId)) {
      throw new Error(`The id “${speakerId}” is taken. Choose another, or find them under People to add speech.`);
    }
    const json = { name: name.value.trim() || null, consent: consent.checked ? consentGivenNow(me) : null };
    await api.send("PUT", speakerPath(speakerId), { json });
    location.hash = address("enrol", speakerId);
  }

  const fields = [
    field("Name", name),
    field("Id", id, "What doors and other programs call them. It cannot be changed later."),
    field(CONSENT_LABEL, consent, "Kept with their details, with the time and the name of your key."),
  ];
  const steps = Object.entries(STEPS).map(([title, text]) => h("li", h("strong", title), h("span", text)));
  return [
    heading("Enrol a person", "Teach voxgate a voice, from the microphone or from recordings."),
    h(
      "div.columns",
      card("Who is it?", form({ fields, submitLabel: "Continue", submit })),
      card("How it goes", h("ol.steps", steps)),
    ),
  ];
}

function suggestedId(name) {
  const parts = name.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  return [...parts.join("-")].slice(0, MAX_ID_CHARACTERS).join("");
}

async function exists(api, id) {
  try {
    await api.get(speakerPath(id));
    return true;
  } catch (error) {
    if (error.status === 404) return false;
    throw error;
  }
}
