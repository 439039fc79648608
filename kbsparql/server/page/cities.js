// A city's local entities, side by side under every measure.

import { $, count, element, figure, meter, select } from "./common.js";

const PAGE = 50;
const SUGGESTIONS = 12;

let status, measures, cities, entities, sortedBy, shown;

const plain = (text) =>
  text.normalize("NFKD").replace(/\p{M}/gu, "").replace(/[^\p{L}\p{N}]+/gu, " ").trim().toLowerCase();

/** The cities that fit typed text, the closest fits first and then the largest. */
function matches(typed) {
  const wanted = plain(typed);
  if (!wanted) return [];
  const words = wanted.split(" ").map((word) => ` ${word}`);
  const exact = cities.filter((city) => city.key === wanted);
  return exact.length ? exact : cities.filter((city) => words.every((w) => city.words.includes(w)));
}

function lookUp(typed) {
  const found = matches(typed);
  const choice = (city) => element("button", { type: "button", click: () => open(city) }, describe(city));
  $("namesakes").replaceChildren(...found.slice(1, SUGGESTIONS).map(choice));
  if (found.length > 1) $("namesakes").prepend("Or:");
  $("city-result").hidden = true;
  if (found.length) open(found[0]);
  else status.say(`This knowledge base has no city “${typed}”.`, true);
}

function describe({ name, region, population }) {
  const place = region && !name.includes(region) ? `${name}, ${region}` : name;
  return population ? `${place} (${Number(population).toLocaleString("en")})` : place;
}

function open(city) {
  status.during(`Looking up ${city.name}…`, select("entities", { place: city.city }), (rows) => {
    entities = rows.map((row) => ({ ...row, name: row.name ?? row.entity }));
    const people = city.population ? ` and ${count(Number(city.population), "inhabitant")}` : "";
    status.say(`${city.name} has ${count(rows.length, "local entity", "local entities")}${people}.`);
    $("city-name").textContent = city.name;
    $("entity-filter").value = "";
    $("city-result").hidden = false;
    sort(sortedBy);
  });
}

function sort(measure) {
  const value = (row, column) => Number(row[column] ?? -Number.MAX_VALUE);
  const by = (column, a, b) => value(b, column) - value(a, column);
  // Ties fall as in `kbsparql entities`.
  entities.sort(
    (a, b) => by(measure, a, b) || by("lift", a, b) || by("co_links", a, b) || (a.entity < b.entity ? -1 : 1),
  );
  [sortedBy, shown] = [measure, PAGE];
  draw();
}

function draw() {
  const wanted = plain($("entity-filter").value);
  const rows = entities.filter((row) => !wanted || plain(row.name).includes(wanted));
  const most = Object.fromEntries(
    measures.map((m) => [m, entities.reduce((best, row) => Math.max(best, row[m] ?? 0), 0)]),
  );
  const resort = (measure) => () => {
    sort(measure);
    $("entities").querySelector("[aria-sort] button").focus();
  };
  const heading = (measure) =>
    element(
      "th",
      { scope: "col", class: "number", ...(measure === sortedBy && { "aria-sort": "descending" }) },
      element("button", { type: "button", click: resort(measure) }, measure),
    );
  const cell = (row, measure) =>
    element(
      "td",
      { class: measure === sortedBy ? "number sorted" : "number" },
      ...(measure in row ? [figure(Number(row[measure])), meter(row[measure] / most[measure])] : ["–"]),
    );
  const line = (row) =>
    element(
      "tr",
      {},
      element("th", { scope: "row", title: row.entity }, row.name),
      ...measures.map((measure) => cell(row, measure)),
    );
  $("entities").replaceChildren(
    element("tr", {}, element("th", { scope: "col" }, "Entity"), ...measures.map(heading)),
    ...rows.slice(0, shown).map(line),
  );
  $("more").hidden = rows.length <= shown;
}

export async function start(catalog, line) {
  [status, measures, sortedBy] = [line, catalog.measures, catalog.measures[0]];
  const loading = select("city-list");
  $("city-form").onsubmit = (event) => {
    event.preventDefault();
    loading.then(() => lookUp($("city").value));
  };
  cities = (await loading).map((city) => {
    return { ...city, key: plain(city.name), words: ` ${plain(`${city.name} ${city.region ?? ""}`)}` };
  });
  $("city").oninput = () => {
    const names = matches($("city").value).slice(0, SUGGESTIONS).map((city) => city.name);
    $("city-names").replaceChildren(...names.map((value) => element("option", { value })));
  };
  $("entity-filter").oninput = () => sort(sortedBy);
  $("more").onclick = () => {
    shown += 4 * PAGE;
    draw();
  };
  $("city").placeholder = `Search ${count(cities.length, "city", "cities")}`;
  if (cities.length) open(cities[0]);
}
