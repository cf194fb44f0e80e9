// Create a key, and show its secret this once.

import { button } from "../ui/buttons.js";
import { formDialog, openDialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { notice } from "../ui/feedback.js";
import { field, input, select } from "../ui/forms.js";

const ROLES = {
  door: "Door: identifies and verifies",
  enroller: "Enroller: enrols people with no zones yet",
  monitor: "Monitor: reads metrics",
  admin: "Admin: does everything",
};

export function askForNewKey(api, onCreated) {
  const name = input({ required: true, maxLength: 256, placeholder: "Front door" });
  const role = select(ROLES);
  const zone = input({ required: true });
  const zoneField = field("Zone", zone, "It admits the people who have this zone. Enter * for everyone enrolled.");
  role.onchange = () => (zoneField.hidden = zone.disabled = role.value !== "door");

  async function submit() {
    const json = { name: name.value.trim(), role: role.value, zone: zone.disabled ? null : zone.value.trim() };
    const { key } = await api.send("POST", "v1/keys", { json });
    showSecret(key);
    onCreated();
  }

  const fields = [field("Name", name), field("Role", role), zoneField];
  formDialog("New key", { fields, submitLabel: "Create", submit });
}

function showSecret(secret) {
  const text = input({ value: secret, readOnly: true, className: "secret", onfocus: () => text.select() });
  const write = () => navigator.clipboard.writeText(secret).then(() => fill(copy, "Copied"));
  const copy = button("Copy", write, { kind: "primary" });
  openDialog("Your new key", (close) => [
    notice("warn", null, "Store it now. It cannot be shown again."),
    field("Key", text),
    h("div.actions", isSecureContext && copy, button("Done", close)),
  ]);
}
