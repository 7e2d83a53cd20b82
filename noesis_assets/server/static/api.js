// Calls to the API, with the key that this browser has signed in with.

export const savedKey = {
  get: () => localStorage.getItem("noesis.key"),
  set: (key) => localStorage.setItem("noesis.key", key),
  clear: () => localStorage.removeItem("noesis.key"),
};

export async function send(method, path, { query = {}, body } = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  const headers = { Authorization: `Bearer ${encodeURIComponent(savedKey.get())}` };
  if (body) headers["Content-Type"] = "application/json";
  const request = { method, headers, body: body && JSON.stringify(body) };
  const response = await fetch(`api/v1/${path}?${new URLSearchParams(given)}`, request).catch(() => {
    throw new Error("Noesis does not answer. Is `noesis up` running?");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  throw Object.assign(new Error(detail), { status: response.status });
}

export const get = async (path, query) => (await send("GET", path, { query })).json();
export const post = async (path, body) => (await send("POST", path, { body })).json();

// Shows each reply until one is the last, or `element` has left the page.
export async function poll(path, element, show, isLast) {
  for (let pause = 150; ; pause = Math.min(pause * 1.3, 1000)) {
    const reply = await get(path);
    show(reply);
    if (isLast(reply)) return reply;
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (!element.isConnected) return null;
  }
}

// Gives each server-sent event to the listener of its name. EventSource could send no key.
export async function events(path, body, listeners) {
  const reader = (await send("POST", path, { body })).body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", part; !(part = await reader.read()).done; ) {
    const blocks = (rest + part.value).split("\n\n");
    rest = blocks.pop();
    for (const [, name, data] of blocks.map((block) => block.match(/^event: (\w+)\ndata: (.*)$/))) listeners[name](JSON.parse(data));
  }
}
