// The list of documents.

import { get } from "./api.js";
import { badge, counted, empty, field, h, heading, link, pager, queryForm, select, table, tagList } from "./dom.js";
import { filterFields } from "./filters.js";

const SIZE = 50;
const STATES = { "": "Any", active: "Active", ingesting: "Ingesting", pending: "Pending", failed: "Failed" };

export async function documentsPage(query, tenant) {
  const { total, documents } = await get("documents", { ...query, limit: SIZE });
  const offset = Number(query.offset ?? 0);
  const rows = documents.map((doc) => [
    [h("a.title", { href: link("document", { id: doc.doc_id }) }, doc.title), h("p.place", doc.path)],
    doc.source,
    badge(doc.state),
    doc.mode,
    h(".row", tagList(doc.tags)),
  ]);
  const none = Object.keys(query).length
    ? empty("No document matches", "Try fewer filters.")
    : empty("Nothing is indexed yet", h("a", { href: link("ingest") }, "Ingest web pages"), ", or run ", h("code", "noesis sync FOLDER"), ".");
  return [
    heading("Documents", total > SIZE ? `${offset + 1}–${offset + rows.length} of ${total.toLocaleString()}` : counted(total, "document")),
    queryForm(
      "documents",
      h(".row", h("input.large", { type: "search", name: "q", value: query.q, "aria-label": "Words of the path or title", placeholder: "Words of the path or title" }), h("button", "Filter")),
      filterFields(query, tenant, field("State", select("state", STATES, query.state))),
    ),
    rows.length ? table(["Document", "Source", "State", "Mode", "Tags"], rows) : none,
    pager("documents", query, SIZE, offset + SIZE < total),
  ];
}
