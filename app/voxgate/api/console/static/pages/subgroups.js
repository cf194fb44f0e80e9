// The subgroups along the pitch axis.

import { linkButton } from "../ui/buttons.js";
import { h } from "../ui/dom.js";
import { empty } from "../ui/feedback.js";
import { count, headcount, hertz } from "../ui/format.js";
import { address, card, figures, heading } from "../ui/page.js";
import { table } from "../ui/table.js";

// More bars than this are too thin to see, so neighbours are then pooled by semitone.
const MOST_BARS = 60;
// The outermost subgroups reach far beyond speaking voices, so their bars are cut off at the axis's ends.
const [AXIS_LOW_HZ, AXIS_HIGH_HZ] = [70, 360];
const TICKS_HZ = [80, 100, 125, 160, 200, 250, 320];
// A bar with less of the axis than this has no room for its count on a phone.
const LABELLED_WIDTH = 0.07;

const semitones = (hz) => 12 * Math.log2(hz);
const range = (group) => `${Math.round(group.low_hz)}–${hertz(group.high_hz)}`;

function place(hz) {
  return Math.max(0, Math.min(1, semitones(hz / AXIS_LOW_HZ) / semitones(AXIS_HIGH_HZ / AXIS_LOW_HZ)));
}

export async function subgroupsPage({ api }) {
  const { items } = await api.get("v1/subgroups");
  const title = heading("Subgroups", "Voices are grouped by pitch. A search starts with the nearest groups.");
  if (!items.length) {
    const enrol = linkButton("Enrol a person", address("enrol"), { kind: "primary", icon: "plus" });
    return [title, card(null, empty("subgroups", "No subgroups yet", "The first forms with the first voice.", enrol))];
  }
  const whole = spanning(items);
  const pooled = items.length > MOST_BARS;
  const bars = pooled ? bySemitone(items) : items.map((group) => ({ ...group, label: `Subgroup ${group.id}` }));
  const caption = pooled ? "Each bar pools the subgroups of one semitone." : "Each bar spans one subgroup's pitches.";
  const columns = { Group: (bar) => bar.label, Pitch: range, People: (bar) => bar.speakers.toLocaleString() };
  return [
    title,
    figures({
      "People ready": whole.speakers.toLocaleString(),
      Subgroups: items.length.toLocaleString(),
      "Largest subgroup": headcount(Math.max(...items.map((group) => group.speakers))),
      "Average subgroup": headcount(Math.round(whole.speakers / items.length)),
    }),
    card("People by pitch", chart(bars), h("p.muted", caption)),
    h("section.card.flush", table(columns, bars)),
  ];
}

function spanning(groups) {
  return {
    low_hz: Math.min(...groups.map((group) => group.low_hz)),
    high_hz: Math.max(...groups.map((group) => group.high_hz)),
    speakers: groups.reduce((sum, group) => sum + group.speakers, 0),
  };
}

function bySemitone(groups) {
  const pools = Map.groupBy(groups, (group) => Math.floor(semitones((group.low_hz + group.high_hz) / 2)));
  return [...pools.values()].map((pool) => ({ ...spanning(pool), label: count(pool.length, "subgroup") }));
}

function chart(bars) {
  const tallest = Math.max(...bars.map((bar) => bar.speakers));
  const shapes = bars.map((bar) => {
    const css = { from: place(bar.low_hz), to: place(bar.high_hz), height: bar.speakers / tallest };
    const title = `${bar.label}: ${headcount(bar.speakers)}, ${range(bar)}`;
    return h("i", { css, title }, css.to - css.from > LABELLED_WIDTH && h("small", bar.speakers.toLocaleString()));
  });
  return h(
    "div.pitch-chart",
    { role: "img", ariaLabel: "A bar chart of the table below" },
    h("small", headcount(tallest)),
    h("div.plot", shapes),
    h("div.axis", TICKS_HZ.map((hz) => h("small", { css: { at: place(hz) } }, hz))),
    h("small.unit", "Pitch, Hz"),
  );
}
