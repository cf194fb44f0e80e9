// Line icons on a 24 by 24 grid.

const RING = "M12 3a9 9 0 1 0 0 18a9 9 0 0 0 0-18";
const PATHS = {
  enrol: "M9 4a4 4 0 1 0 0 8a4 4 0 0 0 0-8M2 21a7 6 0 0 1 14 0M19 8v6M16 11h6",
  try: "M12 3a3 3 0 0 0-3 3v5a3 3 0 0 0 6 0V6a3 3 0 0 0-3-3M5 11a7 7 0 0 0 14 0M12 18v3",
  people: "M9 4a4 4 0 1 0 0 8a4 4 0 0 0 0-8M2 21a7 6 0 0 1 14 0M17 4.5a4 4 0 0 1 0 7M19 16a6 6 0 0 1 3 5",
  subgroups: "M4 20v-6M9.3 20V5M14.7 20v-9M20 20V8",
  events: `${RING}M12 7v5l3 2`,
  keys: "M8 11a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9M11.5 12.5L20 4M17 7l3 3",
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4l-4 4",
  stop: "M7 7h10v10H7z",
  upload: "M12 15V4M8 8l4-4l4 4M4 15v5h16v-5",
  download: "M12 4v11M8 11l4 4l4-4M4 15v5h16v-5",
  plus: "M12 5v14M5 12h14",
  search: "M11 4a7 7 0 1 0 0 14a7 7 0 0 0 0-14M16 16l5 5",
  good: `${RING}M8 12.5l3 3l5-6`,
  bad: `${RING}M9 9l6 6M15 9l-6 6`,
  warn: "M12 3.5L2.5 20h19zM12 10v4M12 17v.1",
  info: `${RING}M12 11v5M12 8v.1`,
};
const SVG = "http://www.w3.org/2000/svg";

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.classList.add("icon");
  svg.ariaHidden = "true";
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}
