// YASGUI's editor and result viewer. They keep nothing in the browser and look nothing up elsewhere.

import { $, element, script } from "./common.js";

export async function start({ examples, prefixes }, status) {
  $("endpoint").textContent = new URL("sparql", location).href;
  await script("static/vendor/yasgui.min.js");
  const { Yasqe, Yasr } = Yasgui;
  Yasqe.defaults.autocompleters = ["variables"];
  const editor = new Yasqe($("editor"), {
    value: examples[0].text,
    requestConfig: { endpoint: $("endpoint").textContent, method: "POST" },
    persistenceId: null,
    createShareableLink: null,
    consumeShareLink: null,
    showQueryButton: false,
    editorHeight: "340px",
    extraKeys: { Tab: false, "Shift-Tab": false },
  });
  editor.getInputField().ariaLabel = "SPARQL query";
  const viewer = new Yasr($("results"), {
    persistenceId: null,
    plugins: { table: { dynamicConfig: { compact: true } } },
    prefixes: () => ({ ...prefixes, ...editor.getPrefixesFromQuery() }),
  });

  editor.on("queryBefore", () => status.say("Running…"));
  editor.on("queryResponse", (_, response, milliseconds) => {
    const failed = response instanceof Error;
    status.say(failed ? response.message : "", failed);
    $("results").hidden = failed;
    if (!failed) viewer.setResponse(response, milliseconds);
  });
  const run = () => editor.query().catch(() => {}); // queryResponse has shown the failure
  $("run").onclick = run;
  $("example").append(...examples.map(({ title }) => element("option", {}, title)));
  $("example").onchange = () => {
    editor.setValue(examples[$("example").selectedIndex].text);
    run();
  };
  await run();
}
