// One review session's previews, and the progress of an ingestion.

import { get, poll, post } from "./api.js";
import { badge, counted, field, fill, h, link, outside, select, toast, when } from "./dom.js";

export const MODES = {
  rag: "Search by meaning and words (rag)",
  archive: "Words only, no model (archive)",
  ephemeral: "Show the text, store nothing (ephemeral)",
};
const TYPES = { "text/html": "HTML", "application/pdf": "PDF" };

export function reviewCard(session) {
  const path = `crawler/review-session/${session.session_id}`;
  const rows = new Map(session.items.map((item) => [item.url, h("li.item")]));
  const [title, tasks, mode] = [h("h2", { "aria-live": "polite" }), h("div"), select("mode", MODES)];
  const boxes = () => [...card.querySelectorAll("li input[type=checkbox]")];
  const chosen = () => boxes().filter((box) => box.checked).map((box) => box.value);
  const all = h("input", { type: "checkbox", onchange: () => boxes().forEach((box) => (box.checked = all.checked)) });

  function show({ items }) {
    for (const item of items) {
      const row = rows.get(item.url);
      if (row.dataset.state !== item.state) fill(row, itemParts(item, path, row.querySelector(".title")?.textContent));
      row.dataset.state = item.state;
    }
    const count = (state) => items.filter((item) => item.state === state).length;
    title.textContent = count("fetching")
      ? `Fetching: ${items.length - count("fetching")} of ${items.length} done`
      : count("ready") ? `${counted(count("ready"), "page")} to review` : "Nothing left to review";
    actions.hidden = !count("ready");
    showChoice();
  }

  function showChoice() {
    const count = chosen().length;
    all.checked = count > 0 && count === boxes().length;
    ingest.disabled = reject.disabled = !count;
    ingest.textContent = count ? `Ingest ${counted(count, "page")}` : "Ingest";
  }

  const selection = () => ({ session_id: session.session_id, urls: chosen() });
  const ingest = h("button.primary", {
    async onclick() {
      const task = await post("crawler/ingest-selected", { ...selection(), mode: mode.value });
      boxes().forEach((box) => (box.checked = false));
      const panel = taskPanel(task, async () => show(await get(path)));
      tasks.append(panel);
      showChoice();
      panel.focus();
    },
  });
  const reject = h("button", { onclick: async () => (show(await post("crawler/reject", selection())), card.focus()) }, "Reject");
  const actions = h("footer.bar", h("label.row", all, "Select all"), h(".row.end", field("Mode", mode), reject, ingest));
  const card = h(
    "section.card.review",
    { onchange: showChoice, tabindex: -1 },
    h("header.bar", title, h("span.muted", `Previews expire ${when(session.expires_at)}`)),
    h("ul.items", [...rows.values()]),
    actions,
    tasks,
  );
  show(session);
  if (session.status === "fetching") poll(path, card, show, (reply) => reply.status === "ready").catch((error) => toast(error.message));
  return card;
}

function itemParts(item, path, earlierTitle) {
  if (item.state !== "ready") {
    const text = h(".grow", earlierTitle && h("strong.title", earlierTitle), h("p.place", item.url), item.error && h("p", item.error));
    return [item.state === "fetching" ? h("span.spinner", { "aria-label": "Fetching" }) : badge(item.state), text];
  }
  const box = h("input", { type: "checkbox", value: item.url, id: `box-${crypto.getRandomValues(new Uint32Array(1))}` });
  const whole = h("pre.text.boxed", { tabindex: 0 });
  const ontoggle = async () => (whole.textContent ||= (await get(path, { url: item.url, full_text: true })).items[0].text);
  return [
    box,
    h(
      ".grow",
      h(".row", h("label.title", { for: box.id }, item.title), badge(TYPES[item.content_type] ?? item.content_type.split(/[/.]/).pop())),
      h("p.place", outside(item.url), item.final_url !== new URL(item.url).href.split("#")[0] && ` → ${item.final_url}`),
      h("p.snippet", item.snippet.replace(/^#+ /gm, "").replace(/\s+/g, " "), item.chars > 500 && "…"),
      item.warning && h("p.note.warn", item.warning),
      h("details", { ontoggle }, h("summary", `Full text, ${counted(item.chars, "character")}`), whole),
    ),
  ];
}

export function taskPanel(started, whenDone) {
  const panel = h(".task.pad.stack", { tabindex: -1, role: "status" });
  const show = (task) => fill(panel, task.status === "done" ? outcome(task) : progress(task));
  show(started);
  poll(`tasks/${started.task_id}`, panel, show, (task) => task.status === "done").then(whenDone).catch((error) => toast(error.message));
  return panel;
}

function progress(task) {
  const done = task.accepted + Object.keys(task.failed).length;
  const step = done < task.total ? `Taking in ${counted(task.total, "page")}` : "Indexing";
  return [h("strong", `${step}…`), h("progress", { max: task.total + 1, value: done, "aria-label": step })];
}

function outcome(task) {
  const count = task.completed.length;
  const isEphemeral = task.mode === "ephemeral";
  const shown = ({ url, doc_id: id, text }) =>
    id ? h("a", { href: link("document", { id }) }, url) : h("div", h("p.place", url), h("pre.text.boxed", { tabindex: 0 }, text));
  return [
    h("strong", `${counted(count, "page")} ${isEphemeral ? "returned, and not stored" : `${count === 1 ? "is" : "are"} now searchable`}.`),
    task.notice && h("p.note.warn", task.notice),
    task.documents.map(shown),
    Object.entries(task.failed).map(([url, reason]) => h("p.note.bad", `${url}: ${reason}`)),
  ];
}
