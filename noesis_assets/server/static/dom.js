// Building pages. Strings become text nodes and nothing else, so that no document can inject markup.

export function h(selector, ...parts) {
  const [name, ...classes] = selector.split(".");
  const element = document.createElement(name || "div");
  element.classList.add(...classes);
  if (parts[0]?.constructor === Object) {
    for (const [key, value] of Object.entries(parts.shift())) {
      if (key.startsWith("on")) element.addEventListener(key.slice(2), guarded(value));
      else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
    }
  }
  return fill(element, ...parts);
}

export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

let toastTimer;

export function toast(text) {
  const box = fill(document.getElementById("toast"), h("p", text));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(box), 8000);
}

// Shows a handler's failure, and ignores a second press while the first is at work.
function guarded(handler) {
  let isBusy = false;
  return async (event) => {
    const target = event.submitter ?? event.currentTarget;
    if (event.type === "submit") event.preventDefault();
    if (isBusy) return;
    isBusy = ["click", "submit"].includes(event.type);
    if (isBusy) target.setAttribute("aria-busy", "true");
    try {
      await handler(event);
    } catch (error) {
      toast(error.message);
    } finally {
      isBusy = false;
      target.removeAttribute("aria-busy");
    }
  };
}

export const counted = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const isUrl = (path) => /^https?:\/\//.test(path);
export const heading = (title, lead) => h(".heading", h("h1", title), lead && h("p.muted", lead));
export const empty = (title, ...advice) => h(".empty", h("strong", title), h("p.muted", advice));
export const field = (label, control) => h("label.field", h("span", label), control);

export const outside = (url, text = url) =>
  isUrl(url) ? h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, text) : text;

const TONES = {
  good: ["active", "current", "ingested", "approved", "updated", "back"],
  warn: ["changed", "pending", "ingesting", "failing", "stale"],
  bad: ["failed", "gone", "rejected", "removed", "erased"],
};

export function badge(text) {
  const tone = Object.keys(TONES).find((name) => TONES[name].includes(text)) ?? "plain";
  return h(`span.badge.${tone}`, text);
}

export const tagList = (tags) => tags.map((tag) => h("span.tag", tag));

// `options` maps each value to its label.
export function select(name, options, chosen) {
  const listed = Object.entries(options);
  return h("select", { name }, listed.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));
}

export function table(columns, rows) {
  const head = h("thead", h("tr", columns.map((name) => h("th", { scope: "col" }, name))));
  return h(".card.scroll", h("table", head, h("tbody", rows.map((cells) => h("tr", cells.map((cell) => h("td", [cell])))))));
}

export function link(page, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value);
  return `#/${page}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

// A form whose fields become the page's address, so that the back button and bookmarks work.
export function queryForm(page, ...children) {
  const go = () => {
    const next = link(page, Object.fromEntries(new FormData(form)));
    if (next === location.hash) dispatchEvent(new HashChangeEvent("hashchange"));
    else location.hash = next;
  };
  const onchange = (event) => event.target.tagName === "SELECT" && go();
  const form = h("form.query", { role: "search", onsubmit: go, onchange }, children);
  return form;
}

export function pager(page, query, size, hasMore) {
  const offset = Number(query.offset ?? 0);
  const to = (label, start) => h("a.button", { href: link(page, { ...query, offset: start }) }, label);
  return h(".row.pager", offset > 0 && to("Previous", Math.max(0, offset - size)), hasMore && to("Next", offset + size));
}
