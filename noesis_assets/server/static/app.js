// Signing in, and showing the page that the address names.

import { get, savedKey } from "./api.js";
import { askPage } from "./ask.js";
import { auditPage } from "./audit.js";
import { documentPage } from "./document.js";
import { documentsPage } from "./documents.js";
import { empty, field, fill, h, heading, outside } from "./dom.js";
import { ingestPage } from "./ingest.js";
import { searchPage } from "./search.js";
import { summariesPage } from "./summaries.js";

const PAGES = {
  search: searchPage,
  ask: askPage,
  ingest: ingestPage,
  documents: documentsPage,
  document: documentPage,
  summaries: summariesPage,
  audit: auditPage,
};
const main = document.querySelector("main");
const nav = document.querySelector("nav");
const account = document.getElementById("account");
let latest = 0;
let shownPage;

async function show() {
  if (location.hash.startsWith("#key=")) {
    savedKey.set(location.hash.slice("#key=".length));
    history.replaceState(null, "", "#/");
  }
  const turn = ++latest;
  const [given, search] = location.hash.slice(2).split("?");
  let name, content, tenant;
  main.setAttribute("aria-busy", "true");
  try {
    tenant = savedKey.get() && (await get("tenant"));
    name = Object.hasOwn(PAGES, given) ? given : tenant?.sources.length ? "search" : "ingest";
    content = tenant ? await PAGES[name](Object.fromEntries(new URLSearchParams(search)), tenant) : signIn();
  } catch (error) {
    content = error.status === 401 ? signIn(true) : empty("This page cannot be shown", error.message);
  }
  if (turn !== latest) return;
  const focused = name === shownPage && document.activeElement.dataset.id;
  const focusedField = name === shownPage && document.activeElement.name;
  fill(main, content).removeAttribute("aria-busy");
  showFrame(name, tenant);
  const again = focused ? `[data-id="${CSS.escape(focused)}"]` : focusedField && `[name="${CSS.escape(focusedField)}"]`;
  const target = (again && main.querySelector(again)) || main.querySelector("[autofocus]") || main;
  if (!again) scrollTo(0, 0);
  target.focus({ preventScroll: true });
  if (target.type === "search") target.setSelectionRange(target.value.length, target.value.length);
  main.querySelector(".cited")?.scrollIntoView({ block: "center" });
  shownPage = name;
}

function showFrame(name, tenant) {
  document.title = `${main.querySelector("h1")?.textContent ?? "Error"} · Noesis`;
  nav.hidden = !tenant;
  for (const entry of nav.children) {
    entry.ariaCurrent = entry.hash === `#/${name === "document" ? "documents" : name}` ? "page" : null;
  }
  const signOut = () => (savedKey.clear(), show());
  fill(
    account,
    tenant && [
      outside(tenant.dagster_url, "Dagster"),
      h("span.tag", { title: "Tenant" }, tenant.tenant_id),
      h("button.quiet", { onclick: signOut }, "Sign out"),
    ],
  );
}

function signIn(wasRefused) {
  const key = h("input", { type: "password", required: true, autofocus: true, autocomplete: "off" });
  const onsubmit = () => (savedKey.set(key.value.trim()), show());
  return h(
    "form.card.pad.stack.narrow",
    { onsubmit },
    heading("Sign in", ["Open the link that ", h("code", "noesis up"), " prints, or paste a key from ", h("code", "noesis key create"), "."]),
    wasRefused && h("p.note.bad", "That key is not valid. A sign-in link ends when Noesis stops."),
    field("API key", key),
    h("button.primary", "Sign in"),
  );
}

addEventListener("hashchange", show);
addEventListener("keydown", (event) => {
  const box = main.querySelector("input[type=search]");
  if (event.key === "/" && box && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    box.select();
  }
});
document.getElementById("skip").addEventListener("click", () => main.focus());
show();
