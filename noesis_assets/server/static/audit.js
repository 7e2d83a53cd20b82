// The audit trail.

import { get } from "./api.js";
import { badge, empty, h, heading, link, pager, queryForm, table, when } from "./dom.js";
import { textFields } from "./filters.js";

const SIZE = 100;
const FILTERS = { path: "URL or path", case_id: "Case", workflow_id: "Workflow", collection_id: "Collection", trace_id: "Trace" };

export async function auditPage(query) {
  const events = await get("audit", { ...query, limit: SIZE + 1 });
  const rows = events.slice(0, SIZE).map((event) => [
    h("span.unbroken", when(event.time)),
    badge(event.action),
    [h("span.broken", event.path), h("p.muted", event.detail)],
    h("span.place", event.actor),
    h("a.unbroken", { href: link("audit", { trace_id: event.trace_id }), hidden: !event.trace_id, title: event.trace_id }, event.trace_id.slice(0, 12)),
  ]);
  return [
    heading("Audit trail", "Who fetched, approved, rejected or changed what, and when."),
    queryForm("audit", h(".fields", textFields(FILTERS, query), h("button", "Filter"))),
    rows.length ? table(["Time", "Action", "What", "Who", "Trace"], rows) : empty("No events"),
    pager("audit", query, SIZE, events.length > SIZE),
  ];
}
