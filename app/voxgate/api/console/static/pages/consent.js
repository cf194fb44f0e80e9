// The consent record that the console writes, and how it shows one written by anyone.

import { time } from "../ui/format.js";

export const CONSENT_LABEL = "They agree to their voice being stored and recognised";

export function consentGivenNow(me) {
  return { given_at: new Date().toISOString(), recorded_by: me.name };
}

export function describeConsent(consent) {
  if (consent === false) return "Refused or withdrawn, so they are turned away everywhere. Only an admin can change that.";
  if (!consent) return "No consent is on record.";
  if (consent === true) return "On record.";
  if (consent.recorded_by && Date.parse(consent.given_at)) {
    return `Recorded on ${time(consent.given_at)} with the key “${consent.recorded_by}”.`;
  }
  return `The record says: ${typeof consent === "string" ? consent : JSON.stringify(consent)}`;
}
