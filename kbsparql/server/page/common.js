// What the views share. Strings reach the document only through `element`, so they stay text.

export const $ = (id) => document.getElementById(id);

export function element(tag, attributes = {}, ...children) {
  const [name, space] = tag.split("@");
  const node = space
    ? document.createElementNS("http://www.w3.org/2000/svg", name)
    : document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(key, value);
    else node.setAttribute(key, value);
  }
  node.append(...children);
  return node;
}

export function meter(share) {
  const fill = element("span");
  fill.style.width = `${100 * Math.min(Math.max(share || 0, 0), 1)}%`;
  return element("span", { class: "meter", "aria-hidden": "true" }, fill);
}

export const count = (n, one, many = `${one}s`) => `${n.toLocaleString("en")} ${n === 1 ? one : many}`;
export const figure = (x) => x.toLocaleString("en", { maximumSignificantDigits: 3 });

export function percent(share) {
  if (share > 0 && share < 0.005) return "<1%";
  return share >= 0.995 && share < 1 ? ">99%" : `${Math.round(100 * share)}%`;
}

export function shortened(iri, prefixes) {
  const [prefix, namespace] = Object.entries(prefixes).find(([, n]) => iri.startsWith(n)) ?? [];
  return namespace ? `${prefix}:${iri.slice(namespace.length)}` : `<${iri}>`;
}

export async function get(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The server does not answer. Is kbsparql serve still running?");
  });
  if (response.ok) return response;
  const isJson = response.headers.get("content-type") === "application/json";
  throw new Error(isJson ? (await response.json()).error : await response.text());
}

/** The rows of a shipped query, with variables bound to IRIs. */
export async function select(name, bindings = {}) {
  const body = new URLSearchParams({ query: await (await get(`queries/${name}.rq`)).text() });
  for (const [variable, iri] of Object.entries(bindings)) body.append(`$${variable}`, `<${iri}>`);
  const { results } = await (await get("sparql", { method: "POST", body })).json();
  return results.bindings.map((row) =>
    Object.fromEntries(Object.entries(row).map(([variable, term]) => [variable, term.value])),
  );
}

export function script(src) {
  return new Promise((load, fail) => {
    const error = () => fail(new Error("The server does not answer. Reload the page."));
    document.head.append(element("script", { src, load, error }));
  });
}

/** A view's status line. */
export class Status {
  #latest = 0;

  constructor(section) {
    this.line = section.querySelector(".status");
  }

  say(text, isError = false) {
    this.line.textContent = text;
    this.line.classList.toggle("error", isError);
  }

  /** Waits for `work`, then shows its result or its failure, unless newer work has begun. */
  async during(text, work, show) {
    const turn = ++this.#latest;
    this.say(text);
    try {
      const result = await work;
      if (turn === this.#latest) show(result);
    } catch (error) {
      if (turn === this.#latest) this.say(error.message, true);
    }
  }
}
