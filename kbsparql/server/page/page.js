// Shows the view that the address names, and starts each view when it is first shown.

import { $, Status, get } from "./common.js";

const catalog = get("catalog.json").then((response) => response.json());
const started = new Set();

function show() {
  const sections = [...document.querySelectorAll("[data-view]")];
  const section = sections.find((s) => `#${s.dataset.view}` === location.hash) ?? sections[0];
  const view = section.dataset.view;
  for (const other of sections) other.hidden = other !== section;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
    if (link.ariaCurrent) document.title = `${link.textContent} · kbsparql`;
  }
  if (started.has(view)) return;
  started.add(view);
  const status = new Status(section);
  Promise.all([import(`./${view}.js`), catalog])
    .then(([module, known]) => module.start(known, status, section))
    .catch((error) => status.say(error.message, true))
    .finally(() => (section.dataset.ready = ""));
}

addEventListener("hashchange", show);
show();
catalog.then(({ starter, version }) => {
  $("about").textContent = `${starter ? "Starter knowledge base · " : ""}version ${version}`;
});
