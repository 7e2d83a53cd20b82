// Pasting URLs, and all that waits for a decision.

import { get, post } from "./api.js";
import { badge, counted, field, h, heading, link, select } from "./dom.js";
import { textFields } from "./filters.js";
import { MODES, reviewCard, taskPanel } from "./review.js";

export async function ingestPage() {
  const [sessions, changed] = await Promise.all([get("crawler/review-sessions"), get("crawler/pages", { changed: true })]);
  const work = h(".stack", sessions.map(reviewCard));
  return [
    heading("Ingest web pages", "Read a preview of each page first. Nothing enters the index until you choose it."),
    pasteForm(work),
    changed.length > 0 && changesCard(changed),
    work,
  ];
}

function pasteForm(work) {
  const urls = h("textarea", { name: "urls", rows: 4, required: true, autofocus: true, spellcheck: "false", placeholder: "https://example.com/guide\nhttps://example.com/report.pdf" });
  const onsubmit = async (event) => {
    const { urls: pasted, mode, ...ids } = Object.fromEntries(new FormData(form));
    const body = { ...Object.fromEntries(Object.entries(ids).filter(([, id]) => id)), urls: pasted.split(/\s+/).filter(Boolean) };
    const card =
      event.submitter?.value === "direct"
        ? h("section.card", taskPanel(await post("crawler/ingest-direct", { ...body, mode })))
        : reviewCard(await post("crawler/fetch-for-review", body));
    work.prepend(card);
    urls.value = "";
    card.tabIndex = -1;
    card.focus();
  };
  const onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && form.requestSubmit();
  const form = h(
    "form.card.pad.stack",
    { onsubmit, onkeydown },
    field("URLs, one a line", urls),
    h(
      "details",
      h("summary", "Options"),
      h(".fields", textFields({ collection_id: "Collection", case_id: "Case", workflow_id: "Workflow" }, {}), field("Mode without review", select("mode", MODES))),
    ),
    h(".row", h("button.primary", "Fetch for review"), h("button", { value: "direct" }, "Ingest without review")),
  );
  return form;
}

function changesCard(pages) {
  const entry = (page) => h("li.item", badge("changed"), h("a", { href: link("document", { id: page.doc_id, tab: "change" }) }, page.url));
  return h(
    "section.card",
    h("header.bar", h("h2", `${counted(pages.length, "page")} changed since approval`), h("span.muted", "The approved text is served until you decide.")),
    h("ul.items", pages.map(entry)),
  );
}
