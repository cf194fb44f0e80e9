// An answer to identify or verify, explained: the decision, the candidates and the way through the stages.

import { h } from "../ui/dom.js";
import { count, headcount, hertz, score, seconds, words } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { card } from "../ui/page.js";
import { nameOf, speakerLink } from "../ui/speaker.js";

export const DECISION_TONES = { match: "good", no_match: "bad", retry: "warn" };

const REASONS = {
  unknown_voice: ["Not recognised", "This voice is not close enough to anyone who may enter."],
  no_speakers: ["Nobody is enrolled", "Enrol someone first, then try again."],
  no_speech: ["No speech was heard", "Check the microphone, and let one person speak."],
  too_short: ["Too short", "Say a whole sentence."],
  too_noisy: ["Too noisy", "Move closer to the microphone, or somewhere quieter."],
  whispered: ["Whispered", "Speak aloud, in your usual voice."],
  several_voices: ["Several voices", "Let one person speak alone."],
  uncertain: ["Not sure", "It was close. Speak again, for a little longer."],
  replay: ["Heard before", "This very recording has been played already."],
  not_allowed: ["Recognised, but not allowed", "They are disabled, expired, without this zone, or have refused consent."],
};
// Room at each end of the score axis, as a share of its span.
const AXIS_MARGIN = 0.04;
// The axis runs at least this far either side of the threshold, so that a near miss looks like one.
const AXIS_REACH = 10;

/** A door key's answer has no candidates or search, so it shows the decision alone. */
export function explain(answer, claimed) {
  return [
    verdict(answer, claimed),
    answer.candidates.length > 0 && card("Candidates", candidateChart(answer)),
    answer.search?.rescored > 0 && card("The way through the stages", stages(answer)),
  ];
}

function verdict(answer, claimed) {
  const tone = DECISION_TONES[answer.decision];
  let [title, text] = [h("bdi", nameOf(answer)), ["Recognised as ", h("bdi", answer.speaker_id), "."]];
  if (answer.decision !== "match") [title, text] = REASONS[answer.reason] ?? [words(answer.reason)];
  if (claimed && answer.reason === "unknown_voice") text = ["This was not accepted as ", h("bdi", claimed), "."];
  const lines = h("div", h("small", words(answer.decision)), h("h2", title), h("p", text));
  return h(`section.verdict.${tone}`, icon(tone), lines);
}

function candidateChart({ candidates, threshold, speaker_id: matched }) {
  const scores = [threshold - AXIS_REACH, threshold + AXIS_REACH, ...candidates.map((candidate) => candidate.score)];
  const [low, high] = [Math.min(...scores), Math.max(...scores)];
  const place = (value) => AXIS_MARGIN + ((1 - 2 * AXIS_MARGIN) * (value - low)) / (high - low);
  const rows = candidates.map((candidate) => {
    const track = h("div.track", h("i", { css: { length: place(candidate.score) } }));
    const row = candidate.speaker_id === matched ? "li.matched" : "li";
    return h(row, speakerLink(candidate), track, h("span.score", score(candidate.score)));
  });
  const legend = h("p.legend", h("i"), `A match needs ${score(threshold)}, and a clear lead.`);
  return [h("ol.candidates", { css: { threshold: place(threshold) } }, rows), legend];
}

function stages({ audio, search, score: best }) {
  const line = audio.band === "narrow" ? ", by telephone" : "";
  const steps = [
    ["Speech", seconds(audio.speech_seconds), `${Math.round(audio.snr_db)} dB over noise${line}`],
    ["Pitch", hertz(audio.pitch_hz), audio.pitch_hz ? "starts the search" : "none, as in a whisper"],
    ["Subgroups", search.subgroups.toLocaleString(), `with ${headcount(search.speakers)}`],
    ["Shortlist", search.rescored.toLocaleString(), `of ${count(search.speakers, "voice")}`],
    ["Rescoring", score(best), search.neural ? "with the neural model" : "by the built-in model"],
  ];
  const item = ([name, value, note]) => h("li", h("span", name), h("strong", value), h("small", note));
  return h("ol.stages", steps.map(item));
}
