// Posts in; ranked cities, their evidence and the marked posts out.

import { $, count, element, figure, get, meter, percent } from "./common.js";
import { CityMap } from "./map.js";

let map, status, file;
let predictions = [];

const prediction = () => predictions[$("account").selectedIndex];

function locate() {
  const options = { measure: $("measure").value, top: 5, explain: true, highlight: true };
  const posts = $("posts").value.split("\n").filter((line) => line.trim());
  if (!file && !posts.length) return status.say("Paste some posts, or open a file.", true);
  const url = `predict?${new URLSearchParams(options)}`;
  const request = file
    ? get(`${url}&${new URLSearchParams({ filename: file.name })}`, { method: "POST", body: file })
    : get(url, { method: "POST", body: JSON.stringify({ posts }) });
  request.catch(() => map.show([]));
  $("answer").hidden = $("accounts").hidden = true;
  status.during(
    file ? `Reading ${file.name}…` : "Reading the posts…",
    request.then((response) => response.json()),
    (reply) => showAccounts([reply].flat()),
  );
}

function showAccounts(found) {
  predictions = found;
  const option = ({ id, cities }) => element("option", {}, `${id}: ${cities[0]?.name ?? "no evidence"}`);
  $("account").replaceChildren();
  for (const one of predictions) $("account").append(option(one));
  $("accounts").hidden = predictions.length < 2;
  if (predictions.length) showAccount();
  else status.say("The file holds no account.", true);
}

function showAccount() {
  const { cities } = prediction();
  const read = file ? [`${count(predictions.length, "account")} in ${file.name}.`] : [];
  const source = [...read, ...(predictions[0].notes ?? []), ""].join(" ");
  $("answer").hidden = !cities.length;
  if (!cities.length) {
    map.show([]);
    return status.say(`${source}No evidence: the posts mention nothing that is local to a known city.`);
  }
  const [best] = cities;
  const sure = best.confidence !== null;
  const chance = sure ? `, with ${percent(best.confidence)} confidence` : "";
  status.say(`${source}The posts point to ${best.name}${chance}.`);
  $("ranking-note").textContent = sure
    ? "Confidence is the chance that the account is within 100 miles, the ring on the map."
    : "This measure gives a score, and no confidence. The ring on the map is 100 miles.";
  const item = (city, rank) =>
    element(
      "button",
      { type: "button", click: () => showCity(rank) },
      element("span", { class: "rank" }, rank + 1),
      element("span", { class: "city" }, city.name),
      element("span", { class: "number" }, sure ? percent(city.confidence) : figure(city.score)),
      meter(sure ? city.confidence : city.score / best.score),
    );
  $("ranking").replaceChildren(...cities.map((city, rank) => element("li", {}, item(city, rank))));
  showCity(0);
}

function showCity(rank) {
  const { cities, highlights, post_count: postCount } = prediction();
  const { name, evidence = [] } = cities[rank];
  map.show(cities, rank);
  $("ranking").querySelectorAll("button").forEach((b, i) => (b.ariaPressed = i === rank));

  $("why-title").textContent = `Why ${name}`;
  const heading = (text, kind = "") => element("th", { scope: "col", class: kind }, text);
  const row = (part) =>
    element(
      "tr",
      {},
      element("td", {}, part.name, element("small", {}, part.words.map((w) => `“${w}”`).join(" "))),
      element("td", { class: "number" }, part.mentions),
      element("td", { class: "number" }, percent(part.share), meter(part.share)),
    );
  $("why").replaceChildren(
    element("tr", {}, heading("Entity"), heading("Mentions", "number"), heading("Share", "number")),
    ...evidence.map(row),
  );

  const names = new Map(evidence.map((part) => [part.entity, part.name]));
  const items = highlights.map((post) => marked(post, names));
  const counted = items.filter((item) => item.querySelector("mark"));
  $("marked").replaceChildren(...counted);
  $("marked-note").textContent = `Showing ${counted.length} of ${count(postCount, "post")}.`;
}

/** A post with the words marked that name one of the entities. Offsets count code points. */
function marked({ text, marks }, names) {
  const letters = [...text];
  const item = element("li", { dir: "auto" });
  let done = 0;
  for (const { start, end, entity } of marks) {
    if (start < done || !names.has(entity)) continue;
    const words = letters.slice(start, end).join("");
    item.append(letters.slice(done, start).join(""), element("mark", { title: names.get(entity) }, words));
    done = end;
  }
  item.append(letters.slice(done).join(""));
  return item;
}

function take(chosen) {
  if (!chosen) return;
  file = chosen;
  $("posts").value = $("file").value = "";
  locate();
}

export function start({ measures, samples }, line, section) {
  status = line;
  map = new CityMap(showCity);
  $("measure").append(...measures.map((name) => element("option", {}, name)));
  $("measure").onchange = () => (file || $("posts").value.trim()) && locate();
  $("account").onchange = showAccount;
  $("locate-form").onsubmit = (event) => {
    event.preventDefault();
    locate();
  };
  $("posts").oninput = () => (file = undefined);
  $("posts").onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) locate();
  };
  let sample = 0;
  $("sample").onclick = () => {
    $("posts").value = samples[sample++ % samples.length].join("\n");
    file = undefined;
    locate();
  };
  $("choose").onclick = () => $("file").click();
  $("file").onchange = () => take($("file").files[0]);
  document.ondragover = document.ondragleave = document.ondrop = (event) => {
    if (section.hidden || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    section.classList.toggle("dropping", event.type === "dragover");
    if (event.type !== "drop") return;
    const { files } = event.dataTransfer;
    if (files.length > 1) status.say("Drop one file at a time.", true);
    else take(files[0]);
  };
  return map.loaded;
}
