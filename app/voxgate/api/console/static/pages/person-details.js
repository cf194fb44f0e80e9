// The form for a person's details. It sends only what was edited, so it undoes nobody else's change.

import { fill, h } from "../ui/dom.js";
import { fromLocalInput, toLocalInput } from "../ui/format.js";
import { field, form, input } from "../ui/forms.js";
import { CONSENT_LABEL, consentGivenNow, describeConsent } from "./consent.js";

export function detailsForm(speaker, me, save) {
  const name = input({ maxLength: 256 });
  const zones = h("textarea", { rows: 3, spellcheck: false });
  const validUntil = input({ type: "datetime-local", max: "9999-12-30T00:00" });
  const enabled = input({ type: "checkbox" });
  const consent = input({ type: "checkbox" });
  const consentNote = h("span");
  let saved;

  const read = () => ({
    name: name.value.trim() || null,
    zones: zones.value.split("\n").map((zone) => zone.trim()).filter(Boolean),
    valid_until: fromLocalInput(validUntil.value),
    enabled: enabled.checked,
    consent: consent.checked,
  });

  function show(details) {
    name.value = details.name ?? "";
    zones.value = details.zones.join("\n");
    validUntil.value = toLocalInput(details.valid_until);
    enabled.checked = details.enabled;
    consent.checked = details.has_consent;
    fill(consentNote, describeConsent(details.consent));
    saved = read();
  }

  async function submit() {
    const edited = ([key, value]) => JSON.stringify(value) !== JSON.stringify(saved[key]);
    const changes = Object.fromEntries(Object.entries(read()).filter(edited));
    if ("consent" in changes) changes.consent = changes.consent ? consentGivenNow(me) : false;
    show(await save(changes));
  }

  show(speaker);
  const access = [
    field("Zones", zones, "One a line. A door admits the people who have its zone."),
    field("Valid until", validUntil, "In your local time. Leave it empty for no expiry."),
    field("Enabled", enabled, "A disabled person is turned away at every door."),
  ];
  const fields = [field("Name", name), me.role === "admin" && access, field(CONSENT_LABEL, consent, consentNote)];
  return form({ fields, submitLabel: "Save", submit });
}
