// Keys: list, create and revoke them, and clear their lock-outs.

import { button } from "../ui/buttons.js";
import { confirmFirst } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { badge, loaded, toast } from "../ui/feedback.js";
import { count, date, time, words } from "../ui/format.js";
import { card, heading } from "../ui/page.js";
import { table } from "../ui/table.js";
import { askForNewKey } from "./new-key.js";

const keyPath = (key) => `v1/keys/${encodeURIComponent(key.id)}`;

export function keysPage({ api, me }) {
  return loaded(async (reload) => {
    const { items: keys } = await api.get("v1/keys");

    function askToRevoke(key) {
      const own = key.id === me.id ? " You signed in with it, so you will be signed out." : "";
      const consequence = ["Whatever uses ", h("strong", h("bdi", key.name)), ` stops working at once.${own}`];
      confirmFirst("Revoke this key?", consequence, "Revoke", async () => {
        await api.send("DELETE", keyPath(key));
        toast("The key is revoked.");
        await reload();
      });
    }

    const columns = {
      Name: (key) => h("div.badges", h("strong", h("bdi", key.name)), key.id === me.id && badge("Yours", "info")),
      Role: (key) => words(key.role),
      Zone: (key) => key.zone && (key.zone === "*" ? "Everyone enrolled" : badge(key.zone)),
      Created: (key) => date(key.created_at),
      "": (key) => button("Revoke", () => askToRevoke(key), { kind: "quiet", ariaLabel: `Revoke ${key.name}` }),
    };
    const create = button("New key", () => askForNewKey(api, reload), { kind: "primary", icon: "plus" });
    return [
      heading("Keys", "Give each door, desk and program a key of its own.", create),
      h("section.card.flush", table(columns, keys)),
      card("Lock-outs", lockouts(api, keys)),
    ];
  });
}

function lockouts(api, keys) {
  return loaded(async (reload) => {
    const byKey = Map.groupBy((await api.get("v1/lockouts")).items, (lockout) => lockout.key_id);

    function row(key) {
      async function clear() {
        await api.send("DELETE", `${keyPath(key)}/lockouts`);
        toast("The key's lock-outs are cleared.");
        await reload();
      }
      const text = h("div.two-lines", h("strong", h("bdi", key.name)), byKey.get(key.id).map(describe));
      return h("li", text, button("Clear", clear, { ariaLabel: `Clear the lock-outs of ${key.name}` }));
    }

    const rows = keys.filter((key) => byKey.has(key.id)).map(row);
    return rows.length ? h("ul.rows", rows) : h("p.muted", "None. Repeated failures lock a door for a while.");
  });
}

function describe({ speaker_id: id, failures, locked_until: until }) {
  const what = id === null ? "Identification" : ["Verifying ", h("bdi", id)];
  return h("small", what, `: ${count(failures, "failure")}, locked until ${time(until)}`);
}
