// Numbers, times and codes as people read them.

const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

export const NOTHING = "–";

export const time = (iso) => TIME.format(new Date(iso));
export const date = (iso) => DATE.format(new Date(iso));
export const seconds = (value) => `${value.toFixed(1)} s`;
export const hertz = (value) => (value == null ? NOTHING : `${Math.round(value)} Hz`);
export const score = (value) => (value == null ? NOTHING : value.toFixed(1).replace("-", "−"));
export const count = (number, one, many = `${one}s`) => `${number.toLocaleString()} ${number === 1 ? one : many}`;
export const headcount = (number) => count(number, "person", "people");

/** "unknown_voice" as "Unknown voice". */
export const words = (code) => code[0].toUpperCase() + code.slice(1).replace(/[._]/g, " ");

/** Between the API's times and the local ones that a datetime-local input holds. */
export const fromLocalInput = (value) => (value ? new Date(value).toISOString() : null);

export function toLocalInput(iso) {
  if (!iso) return "";
  const moment = new Date(iso);
  return new Date(moment - moment.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}
