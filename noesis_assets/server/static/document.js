// One document: its text, passages, summaries and history, and what can be done to it.

import { get, post, send } from "./api.js";
import { badge, counted, empty, field, fill, h, isUrl, link, outside, pager, select, toast, when } from "./dom.js";
import { summaryTree } from "./summaries.js";

const CHARS = 200_000;
const CHUNKS = 100;
const TABS = {
  content: ["Content", content],
  chunks: ["Chunks", chunks],
  summary: ["Summary", summary],
  why: ["Why", why],
  change: ["Pending change", change],
};
const reload = () => dispatchEvent(new HashChangeEvent("hashchange"));

export async function documentPage(query) {
  const path = `documents/${encodeURIComponent(query.id)}`;
  const range = query.from ? { first_line: Math.max(1, query.from - 200) } : {};
  const doc = await get(path, { ...range, start: query.offset, end: Number(query.offset ?? 0) + CHARS });
  const tabs = Object.keys(TABS).filter((name) => name !== "change" || doc.page?.state === "changed");
  const shown = tabs.includes(query.tab) ? query.tab : "content";
  const tab = (name) => h("a", { href: link("document", { id: doc.doc_id, tab: name }), "data-id": name, "aria-current": name === shown && "page" }, TABS[name][0]);
  return [
    h(".heading", h("h1", doc.title), h("p.place", `${doc.source} · `, outside(doc.path))),
    doc.problem && h("p.note.bad", doc.problem),
    doc.page?.error && h("p.note.warn", `The last refresh failed: ${doc.page.error}.`),
    h(".split", h(".stack", h("nav.tabs", { "aria-label": "Views" }, tabs.map(tab)), await TABS[shown][1](doc, path, query)), sidebar(doc, path)),
  ];
}

function content(doc, path, query) {
  if (!doc.text) return empty("This document has no text");
  const lines = doc.text.split("\n");
  const [from, to] = [query.from - doc.first_line, (query.to ?? query.from) - doc.first_line + 1];
  const part = (start, end) => lines.slice(start, end).map((line) => `${line}\n`).join("");
  const text = query.from ? [part(0, from), h("mark.cited", part(from, to)), part(to)] : doc.text;
  return [
    doc.first_line > 1 && h("p.muted", `From line ${doc.first_line.toLocaleString()}. `, h("a", { href: link("document", { id: doc.doc_id }) }, "Go to the beginning")),
    h(`pre.card.pad.text${["code", "json"].includes(doc.format) ? ".code" : ""}`, text),
    pager("document", query, CHARS, doc.has_more),
  ];
}

async function chunks(doc, path, query) {
  const found = await get(`${path}/chunks`, { offset: query.offset, limit: CHUNKS });
  const card = (chunk) =>
    h(
      "li.card.pad",
      h(".row", h("strong", chunk.heading), h("span.place", chunk.page ? `page ${chunk.page}` : `line ${chunk.start_line}`), !chunk.embedded && badge("no vector")),
      h("p.passage", chunk.text),
    );
  if (!found.length) return empty("This document has no chunks");
  return [h("ol.list", found.map(card)), pager("document", query, CHUNKS, Number(query.offset ?? 0) + CHUNKS < doc.chunks)];
}

async function summary(doc) {
  const trees = await get("summaries", { source: doc.source, path: doc.path, depth: 4 });
  const why = doc.mode === "archive" ? "Archived documents have none." : "It follows within moments, unless summaries are switched off.";
  const above = h("a", { href: link("summaries", { source: doc.source }) }, `All summaries of ${doc.source}`);
  return trees.length ? [summaryTree(trees, false), above] : empty("No summary", why);
}

async function why(doc, path) {
  const { steps, total, run_url: url } = await get(`${path}/why`);
  if (!steps.length) return empty("Nothing was recomputed for it lately");
  const entry = (step) => {
    const cost = [step.llm_calls && counted(step.llm_calls, "LLM call"), step.tokens && counted(step.tokens, "token"), step.usd && `$${step.usd.toFixed(4)}`];
    const subject = step.name || (step.path === doc.path ? "" : step.path);
    const line = h("li", h("strong", step.kind), subject && ` of ${subject}`, `: ${step.cause} `, h("span.muted", [!step.depth && when(step.time), ...cost].filter(Boolean).join(", ")));
    line.style.marginLeft = `${Math.min(step.depth, 10) * 1.25}rem`;
    return line;
  };
  return h(
    ".card.pad.stack",
    h("ul.steps", steps.map(entry)),
    total > steps.length && h("p.muted", `And ${counted(total - steps.length, "more step")}.`),
    url ? outside(url, "Open its Dagster run") : h("p.muted", "Its Dagster run has not begun yet, or is no longer kept."),
  );
}

async function change(doc, path) {
  const { diff, content_hash, final_url: url } = await get(`${path}/change`);
  const line = (text) => h({ "+": "ins", "-": "del" }[text[0]] ?? "span", text.startsWith("@@") ? "⋯" : text);
  const decide = (verb) => async () => {
    await post(`${path}/${verb}`, { content_hash });
    toast(verb === "approve" ? "The new text is searchable." : "The approved text stays.");
    reload();
  };
  return h(
    "section.card",
    url !== doc.path && h("p.note.warn", `It now leads to ${url}.`),
    h("pre.diff", diff.split("\n").slice(2).map(line)),
    h("footer.bar", h(".row.end", h("button", { onclick: decide("reject") }, "Keep the approved text"), h("button.primary", { onclick: decide("approve") }, "Approve the change"))),
  );
}

function sidebar(doc, path) {
  const edit = async (body) => (await send("PATCH", path, { body })).json();
  const input = h("input", { "aria-label": "New tag", placeholder: "Add a tag", required: true });
  const tags = h(".row");
  const showTags = (edited) =>
    fill(tags, edited.tags.map((tag) => h("button.tag", { "aria-label": `Remove the tag ${tag}`, onclick: async () => (showTags(await edit({ remove_tags: [tag] })), input.focus()) }, `${tag} ×`)));
  const addTag = async () => (showTags(await edit({ add_tags: [input.value.trim()] })), (input.value = ""));
  const mode = select("mode", { rag: "rag: meaning and words", archive: "archive: words only" }, doc.mode);
  const remove = async () => {
    if (!confirm("Take this page out of the index?")) return;
    await send("DELETE", path);
    location.hash = link("documents");
  };
  const filter = (name) => doc[name] && h("a", { href: link("documents", { [name]: doc[name] }) }, doc[name]);
  const facts = {
    State: badge(doc.state),
    Format: doc.format,
    Size: `${counted(doc.chars, "character")}, ${counted(doc.chunks, "chunk")}`,
    [doc.page?.reviewed ? "Approved" : "Ingested"]: doc.page && when(doc.page.approved_at),
    Checked: doc.page && when(doc.page.checked_at),
    Category: doc.category,
    Type: doc.doc_type,
    Collection: filter("collection_id"),
    Case: filter("case_id"),
    Workflow: filter("workflow_id"),
    Trace: filter("trace_id"),
  };
  showTags(doc);
  return h(
    "aside.card.pad.stack",
    h("dl", Object.entries(facts).map(([name, value]) => value && [h("dt", name), h("dd", [value])])),
    h("div", { onchange: async () => (await edit({ mode: mode.value }), reload()) }, field("Mode", mode)),
    h("form.field", { onsubmit: addTag }, h("span", "Tags"), tags, input),
    h("a", { href: link("audit", { path: doc.path }) }, "Audit trail"),
    isUrl(doc.path) && h("button.danger", { onclick: remove }, "Remove from the index"),
  );
}
