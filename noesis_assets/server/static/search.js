// Search, with the query's words marked in each passage.

import { send } from "./api.js";
import { badge, counted, empty, field, h, heading, isUrl, link, queryForm, select, tagList } from "./dom.js";
import { filterFields } from "./filters.js";

const HARD_WRAP = /(?<=.{59}[^;{}|])\n(?=[\p{L}([]|`\w)/gu;
const COMMON = new Set("a an and are as at be by do does for from how i in is it of on or the to was what when where which who why with".split(" "));

export async function searchPage(query, tenant) {
  const form = queryForm(
    "search",
    h(".row", h("input.large", { type: "search", name: "q", value: query.q, autofocus: true, "aria-label": "Query", placeholder: "A question, some words, or an exact name" }), h("button.primary", "Search")),
    filterFields(
      query,
      tenant,
      field("Match by", select("by", { "": "Both", keyword: "Words", vector: "Meaning" }, query.by)),
      field("Find", select("kind", { "": "Passages", summary: "Summaries" }, query.kind)),
    ),
  );
  const idle = empty("Search everything that is indexed", "Press ", h("kbd", "/"), " to come back to the box.");
  return [heading("Search"), form, query.q?.trim() ? await results(query).catch(refused) : idle];
}

const refused = (error) => empty("That search cannot be run", error.message);

async function results(query) {
  const response = await send("GET", "search", { query: { k: 20, ...query } });
  const notice = decodeURIComponent(response.headers.get("Noesis-Notice") ?? "");
  const hits = await response.json();
  if (!hits.length) return empty("Nothing matches", notice || "Try other words, or fewer filters.");
  const pattern = wordPattern(query.q);
  return [
    notice && h("p.note.warn", notice),
    h("p.muted", { role: "status" }, counted(hits.length, "result")),
    h("ol.list", hits.map((hit) => passageCard(hit, marked(hit.text, pattern)))),
  ];
}

function placeOf(hit) {
  if (hit.page) return `${hit.path}, page ${hit.page}`;
  return hit.start_line && !isUrl(hit.path) ? `${hit.path}:${hit.start_line}` : hit.path || hit.source;
}

export function linkTo(hit) {
  if (!hit.doc_id) return link("summaries", { source: hit.source, path: hit.path });
  return link("document", { id: hit.doc_id, from: hit.start_line, to: hit.end_line });
}

export function passageCard(hit, text, label) {
  return h(
    "li.card.pad.hit",
    h(".row", label, h("a.title", { href: linkTo(hit) }, hit.heading || hit.path || hit.source), hit.kind === "summary" && badge(hit.level ?? "summary"), hit.stale && badge("stale"), tagList(hit.tags ?? [])),
    h("p.place", `${hit.source} · ${placeOf(hit)}`),
    h("p.passage", text),
  );
}

// A word's ending is left open, which comes near to what the index's stemming finds.
function wordPattern(query) {
  const words = query.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const telling = words.filter((word) => !COMMON.has(word));
  const forms = (telling.length ? telling : words).map((word) => {
    if (/[^\p{Script=Latin}\p{N}]/u.test(word)) return word;
    const stem = word.replace(/(?<=.{4})(?:es|e|y)$|(?<=.{3})(?:ing|ed|s)$/, "");
    return `(?<![\\p{L}\\p{N}])${stem}${stem.length > 2 ? "\\p{L}{0,4}" : ""}(?![\\p{L}\\p{N}])`;
  });
  return forms.length ? new RegExp(`(${forms.join("|")})`, "giu") : null;
}

export function marked(text, pattern) {
  const body = text.replace(/^(?:#{1,6} .*\n+)+(?=\S)/, "").replace(HARD_WRAP, " ");
  return pattern ? body.split(pattern).map((part, index) => (index % 2 ? h("mark", part) : part)) : body;
}
