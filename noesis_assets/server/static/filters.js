// The filters that search and the document list share.

import { field, h, select } from "./dom.js";

const TEXTS = {
  path: "Path or glob",
  tag: "Tag",
  collection_id: "Collection",
  case_id: "Case",
  workflow_id: "Workflow",
  trace_id: "Trace",
};

export const textFields = (labels, query) =>
  Object.entries(labels).map(([name, label]) => field(label, h("input", { name, value: query[name] })));

export function filterFields(query, tenant, ...others) {
  const sources = Object.fromEntries([["", "All"], ...tenant.sources.map((name) => [name, name])]);
  const used = ["source", ...Object.keys(TEXTS)].filter((name) => query[name]).length;
  const isOpen = used > 0 || ["by", "kind", "state"].some((name) => query[name]);
  return h(
    "details",
    { open: isOpen },
    h("summary", used ? `Filters (${used})` : "Filters"),
    h(".fields", others, field("Source", select("source", sources, query.source)), textFields(TEXTS, query)),
  );
}
