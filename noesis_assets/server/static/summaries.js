// The summary tree. A folder's or file's children are fetched when it is opened.

import { get } from "./api.js";
import { badge, empty, fill, h, heading, link } from "./dom.js";

const AT_A_TIME = 200; // the browser takes seconds to lay out a folder of 20,000

export async function summariesPage(query) {
  const trees = await get("summaries", query);
  return [
    heading("Summaries", "From each source down to its folders, files, classes and functions."),
    trees.length ? summaryTree(trees, true) : empty("There are no summaries here", "Archived documents have none."),
  ];
}

export const summaryTree = (trees, hasLinks) => h(".card.pad.tree", trees.map((tree) => branch(tree, "", hasLinks)));

function branches(nodes, above, hasLinks) {
  const onclick = ({ target }) => {
    const next = branches(nodes.slice(AT_A_TIME), above, hasLinks);
    target.replaceWith(...next);
    next[0].querySelector("summary")?.focus();
  };
  const left = nodes.length - AT_A_TIME;
  const more = left > 0 ? [h("button", { onclick }, `Show more (${left.toLocaleString()} left)`)] : [];
  return [...nodes.slice(0, AT_A_TIME).map((node) => branch(node, above, hasLinks)), ...more];
}

function branch(node, above, hasLinks) {
  const name = node.name || (above ? node.path.slice(above.length).replace(/^\/(?=.)/, "") : node.path) || node.source;
  const label = [h("strong", name), badge(node.kind), node.stale && badge("stale"), h("p.passage", node.text)];
  const isPath = hasLinks && !node.name;
  if (!isPath && !node.children.length) return h(".leaf", label);
  const below = h(".branches");
  const show = (children) =>
    fill(
      below,
      hasLinks && node.kind === "file" && h("a", { href: link("document", { id: node.doc_id }) }, "Open the document"),
      branches(children, node.path, hasLinks),
    );
  const ontoggle = async () => {
    if (below.hasChildNodes()) return;
    const [loaded] = await get("summaries", { source: node.source, path: node.path, depth: node.kind === "file" ? 4 : 1 });
    show(loaded?.children ?? []);
  };
  if (node.children.length) show(node.children);
  return h("details", { open: node.children.length > 0 && !node.name, ontoggle }, h("summary", label), below);
}
