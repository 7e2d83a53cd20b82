// A question, and its answer as it is written.

import { events } from "./api.js";
import { empty, fill, h, heading, queryForm } from "./dom.js";
import { filterFields } from "./filters.js";
import { linkTo, marked, passageCard } from "./search.js";

let last = {}; // coming back from a citation must not pay for the answer again

export function askPage(query, tenant) {
  const box = h("input.large", { type: "search", name: "question", value: query.question, autofocus: true, "aria-label": "Question", placeholder: "What would you like to know?" });
  const form = queryForm("ask", h(".row", box, h("button.primary", "Ask")), filterFields(query, tenant));
  form.addEventListener("submit", () => (last = {}), { capture: true });
  const key = JSON.stringify([tenant.tenant_id, query]);
  if (query.question?.trim() && last.key !== key) last = { key, panel: answerPanel(query) };
  return [heading("Ask"), form, last.key === key ? last.panel : empty("Answers come from the index alone", "Each statement cites its passage.")];
}

function answerPanel(query) {
  const text = h("p.text");
  const panel = h(".stack", { "aria-live": "polite", "aria-busy": "true" }, h(".card.pad.row", h("span.spinner"), text));
  const listeners = {
    text: (piece) => (text.append(piece), fill(text.parentNode, text)),
    answer: (answer) => fill(panel, outcome(answer)),
    error: ({ detail }) => panel.append(h("p.note.bad", detail)),
  };
  events("ask", { ...query, stream: true }, listeners)
    .catch((error) => fill(panel, empty("That question cannot be answered now", error.message)))
    .finally(() => panel.removeAttribute("aria-busy"));
  return panel;
}

function outcome({ answer, found, model, notice, citations, passages }) {
  if (!found) return empty(answer, notice || "Try other words, or fewer filters.");
  const linked = (part) => {
    const cited = citations.find((passage) => part === `[${passage.number}]`);
    if (cited) return h("a.citation", { href: linkTo(cited), title: cited.place }, part);
    return /^`[^`]+`$/.test(part) ? h("code", part.slice(1, -1)) : part;
  };
  const shown = citations.length ? citations : passages;
  return [
    model && h("p.card.pad.text.answer", answer.split(/(`[^`\n]+`|\[\d+\])/).map(linked)),
    notice && h("p.note.warn", notice),
    h("h2", citations.length ? "Cited passages" : "Passages"),
    h("ol.list", shown.map((passage) => passageCard(passage, marked(passage.text), h("span.tag", passage.number)))),
  ];
}
