// The subgroups along the pitch axis.

import { linkButton } from "../ui/buttons.js";
import { h } from "../ui/dom.js";
import { empty } from "../ui/feedback.js";
import { count, headcount, hertz } from "../ui/format.js";
import { address, card, figures, heading } from "../ui/page.js";
import { table } from "../ui/table.js";

// More bars than this are too thin to see, so neighbours are then pooled by semitone.
const MOST_BARS = 60;
const TICKS_HZ = [50, 60, 80, 100, 125, 150, 200, 250, 300, 400, 500, 600];
const MARGIN_SEMITONES = 1.5;

const semitones = (hz) => 12 * Math.log2(hz);
const range = (group) => `${Math.round(group.low_hz)}–${hertz(group.high_hz)}`;
const total = (groups) => groups.reduce((sum, group) => sum + group.speakers, 0);

export async function subgroupsPage({ api }) {
  const { items } = await api.get("v1/subgroups");
  const title = heading("Subgroups", "Voices are grouped by pitch. A search starts near the voice it hears, and widens.");
  if (!items.length) {
    const enrol = linkButton("Enrol a person", address("enrol"), { kind: "primary", icon: "plus" });
    return [title, card(null, empty("subgroups", "No subgroups yet", "The first forms with the first voice.", enrol))];
  }
  const whole = spanning(items);
  const pooled = items.length > MOST_BARS;
  const bars = pooled ? bySemitone(items) : items.map((group) => ({ ...group, label: `Subgroup ${group.id}` }));
  const caption = pooled ? "Each bar pools the subgroups of one semitone." : "Each bar spans one subgroup's pitches.";
  const columns = { Bar: (bar) => bar.label, Pitch: range, People: (bar) => bar.speakers.toLocaleString() };
  return [
    title,
    figures({
      "People ready": whole.speakers.toLocaleString(),
      Subgroups: items.length.toLocaleString(),
      "Largest subgroup": headcount(Math.max(...items.map((group) => group.speakers))),
      "Pitch covered": range(whole),
    }),
    card("People by pitch", chart(bars, whole), h("p.muted", caption)),
    h("section.card.flush", table(columns, bars)),
  ];
}

function spanning(groups) {
  return {
    low_hz: Math.min(...groups.map((group) => group.low_hz)),
    high_hz: Math.max(...groups.map((group) => group.high_hz)),
    speakers: total(groups),
  };
}

function bySemitone(groups) {
  const pools = Map.groupBy(groups, (group) => Math.floor(semitones((group.low_hz + group.high_hz) / 2)));
  return [...pools.values()].map((pool) => ({ ...spanning(pool), label: count(pool.length, "subgroup") }));
}

function chart(bars, whole) {
  const [low, high] = [semitones(whole.low_hz) - MARGIN_SEMITONES, semitones(whole.high_hz) + MARGIN_SEMITONES];
  const place = (hz) => (semitones(hz) - low) / (high - low);
  const tallest = Math.max(...bars.map((bar) => bar.speakers));
  const shapes = bars.map((bar) => {
    const css = { from: place(bar.low_hz), to: place(bar.high_hz), height: bar.speakers / tallest };
    return h("i", { css, title: `${bar.label}: ${headcount(bar.speakers)}, ${range(bar)}` });
  });
  const ticks = TICKS_HZ.filter((hz) => place(hz) > 0 && place(hz) < 1);
  return h(
    "div.pitch-chart",
    { role: "img", ariaLabel: `${headcount(whole.speakers)}, ${range(whole)}. The table below has the figures.` },
    h("small", headcount(tallest)),
    h("div.plot", shapes),
    h("div.axis", ticks.map((hz) => h("small", { css: { at: place(hz) } }, hz))),
    h("small.unit", "Pitch, Hz"),
  );
}
