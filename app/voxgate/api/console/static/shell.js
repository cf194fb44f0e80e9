// The frame around every page: navigation, who is signed in, and the page that the address names.

import { enrolPage } from "./pages/enrol.js";
import { eventsPage } from "./pages/events.js";
import { keysPage } from "./pages/keys.js";
import { peoplePage } from "./pages/people.js";
import { personPage } from "./pages/person.js";
import { recordPage } from "./pages/record.js";
import { subgroupsPage } from "./pages/subgroups.js";
import { tryPage } from "./pages/try.js";
import { button } from "./ui/buttons.js";
import { h } from "./ui/dom.js";
import { loaded } from "./ui/feedback.js";
import { icon } from "./ui/icons.js";
import { brand } from "./ui/page.js";
import { serviceStatus } from "./ui/status.js";

// `#/people` shows a section's `page`, and `#/people/ID` its `pageForId`. The service enforces the roles itself.
const SECTIONS = [
  { path: "enrol", label: "Enrol", roles: ["admin", "enroller"], page: enrolPage, pageForId: recordPage },
  { path: "try", label: "Try it", roles: ["admin", "door"], page: tryPage, pageForId: tryPage },
  { path: "people", label: "People", roles: ["admin", "enroller"], page: peoplePage, pageForId: personPage },
  { path: "subgroups", label: "Subgroups", roles: ["admin"], page: subgroupsPage },
  { path: "events", label: "Events", roles: ["admin"], page: eventsPage, pageForId: eventsPage },
  { path: "keys", label: "Keys", roles: ["admin"], page: keysPage },
];

/** A page is a function of `{api, me, id, signal}`. Its signal fires when the user leaves it. */
export function shell({ api, me, signOut, signal }) {
  const sections = SECTIONS.filter(({ roles }) => roles.includes(me.role));
  const links = sections.map(({ path, label }) => h("a", { href: `#/${path}` }, icon(path), label));
  const main = h("main", { tabIndex: -1 });
  const status = me.role === "admin" ? [serviceStatus(api, signal)] : [];
  let visit;

  function show() {
    visit?.abort();
    visit = new AbortController();
    const [, path, id] = location.hash.split("/");
    const section = sections.find((candidate) => candidate.path === path) ?? sections[0];
    const page = (id && section.pageForId) || section.page;
    const context = { api, me, signal: AbortSignal.any([signal, visit.signal]) };
    links.forEach((link, place) => (link.ariaCurrent = sections[place] === section ? "page" : null));
    document.title = `${section.label} · voxgate`;
    main.replaceChildren(...status, loaded(() => page({ ...context, id: id && decodeURIComponent(id) })));
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  }

  addEventListener("hashchange", show, { signal });
  show();
  const account = h(
    "div.account",
    h("div.who", h("bdi", me.name), h("small", `${me.role} key`)),
    button("Sign out", () => signOut(), { kind: "quiet", icon: "leave" }),
  );
  return h("div.shell", h("header.sidebar", brand(), h("nav", { ariaLabel: "Pages" }, links), account), main);
}
