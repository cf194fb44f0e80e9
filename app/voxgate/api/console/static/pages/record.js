// The second step of enrolling: collect a person's speech.

import { speakerPath } from "../api.js";
import { ENROLMENT_PASSAGES } from "../audio/passages.js";
import { recorder } from "../audio/recorder.js";
import { button, linkButton } from "../ui/buttons.js";
import { confirmFirst } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { notice } from "../ui/feedback.js";
import { count, seconds } from "../ui/format.js";
import { address, card, heading } from "../ui/page.js";
import { nameOf, statusBadge } from "../ui/speaker.js";

// A take ends at a pause longer than a reader makes between sentences, once it holds a sentence or so.
const END_PAUSE_SECONDS = 1.6;
const LEAST_SPEECH_SECONDS = 3;
const LONGEST_SECONDS = 25;
const WARNING_TITLES = {
  clipping: "Too loud",
  noise: "Noisy",
  narrow_band: "Telephone quality",
  lookalike: "A familiar voice",
  doubtful_voice: "Is this the same person?",
  duplicate: "Already enrolled",
};
const TIPS = [
  "Find a quiet place, and speak as you would at the door, about a hand's length from the microphone.",
  "Two or three passages fill the bar. Slips do not matter, and pauses do not count.",
];
// The refusals that an admin may override: a title, a text, and the question and consequence of overriding.
const DOUBTS = {
  different_voice: [
    "That sounds like another voice",
    "It does not match the rest of their speech, so nothing was added. Check who is speaking.",
    "Is it the same person?",
    "If it is someone else, they will be let in wherever this person is.",
  ],
  several_voices: [
    "More than one person is speaking",
    null,
    "Is it all one person?",
    "If someone else speaks in it, they may be let in wherever this person is.",
  ],
  already_enrolled: [
    "This voice is enrolled already",
    null,
    "Are these two people?",
    "If they sound this alike, a door may be unable to tell which of them is speaking.",
  ],
};

export async function recordPage({ api, me, id, signal }) {
  let speaker = await api.get(speakerPath(id));
  const title = heading(["Enrol ", h("bdi", nameOf(speaker))], "Press Record, and read the passage aloud.");
  if (me.role !== "admin" && speaker.zones.length) {
    return [title, notice("info", "This needs an admin", "Only an admin may add speech to a person who has zones.")];
  }
  const passage = h("blockquote.passage");
  const bar = h("progress", { ariaLabel: "Speech collected" });
  const tally = h("div.tally");
  const nextStep = h("div.stack", { ariaLive: "polite" });

  function showCollected(extraSeconds) {
    const collected = speaker.speech_seconds + extraSeconds;
    const goal = speaker.speech_seconds + speaker.speech_seconds_wanted;
    Object.assign(bar, { max: goal, value: collected });
    const ofGoal = collected < goal ? ` of ${Math.round(goal)} s` : "";
    fill(tally, h("p", h("strong", seconds(collected)), h("span", `${ofGoal} of speech`)), statusBadge(speaker));
  }

  function show() {
    fill(passage, ENROLMENT_PASSAGES[speaker.enrollments.length % ENROLMENT_PASSAGES.length]);
    fill(nextStep, whatNext(speaker, me));
    showCollected(0);
  }

  function onProgress(take) {
    const { speechSeconds } = take;
    showCollected(speechSeconds);
    const finished = speechSeconds > LEAST_SPEECH_SECONDS && take.pauseSeconds > END_PAUSE_SECONDS;
    return finished || take.seconds > LONGEST_SECONDS;
  }

  async function enrol(body, force) {
    const before = speaker.speech_seconds;
    try {
      speaker = await api.send("POST", `${speakerPath(id)}/enrollments`, { body, query: { force } });
    } finally {
      show();
    }
    const added = speaker.speech_seconds - before;
    return [
      added > 0 && notice("good", `Added ${seconds(added)} of speech`),
      speaker.warnings.map(({ code, detail }) => notice("warn", WARNING_TITLES[code], detail)),
    ];
  }

  function doubt(error, body) {
    const [title, plainText, question, consequence] = DOUBTS[error.code];
    const force = async () => message.replaceWith(h("div.stack", await enrol(body, true)));
    const ask = () => confirmFirst(question, consequence, "Add the speech", force);
    const override = me.role === "admin" ? [button("Add it anyway…", ask)] : [];
    // Only the service's own words say which of several files it was, when each voice spoke, or whose it is.
    const isOneOfMany = body instanceof FormData && body.getAll("audio").length > 1;
    const [cause] = error.message.split(", so nothing was enrolled");
    const text = plainText && !isOneOfMany ? plainText : `${cause}, so nothing was added.`;
    const message = notice("bad", title, text, ...override);
    return message;
  }

  const onAudio = (body) =>
    enrol(body).catch((error) => (error.code in DOUBTS ? doubt(error, body) : Promise.reject(error)));

  show();
  return [
    title,
    h(
      "div.columns",
      card(null, tally, bar, passage, recorder({ signal, multiple: true, onProgress, onAudio })),
      nextStep,
    ),
  ];
}

function whatNext(speaker, me) {
  const details = linkButton("Their details", address("people", speaker.speaker_id));
  if (speaker.status !== "ready") {
    return card("For a good result", TIPS.map((tip) => h("p.muted", tip)), h("div.actions", details));
  }
  const wanted = Math.round(speaker.speech_seconds_wanted);
  const text = wanted
    ? `They can be recognised now, and more reliably after ${count(wanted, "more second")} of speech.`
    : "That is enough. A recording on another day, or at the door itself, helps further.";
  const onward = { kind: wanted ? "plain" : "primary" };
  const actions = [
    me.role === "admin" ? linkButton("Try it", address("try"), onward) : linkButton("Next person", address("enrol")),
    details,
  ];
  return card(wanted ? "Nearly there" : "Enrolled", h("p.muted", text), h("div.actions", actions));
}
