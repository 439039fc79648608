// YASGUI's editor and result viewer. They keep nothing in the browser and look nothing up elsewhere.

import { $, element, script, shortened } from "./common.js";

/** The viewer's table would parse values as HTML to sort them, and paste IRIs into links. */
function keepAsText(Table) {
  const { getColumns } = Table.prototype;
  Table.prototype.getColumns = function () {
    const [numbers, ...columns] = getColumns.call(this);
    const safely = (render) => (term, purpose) =>
      term && purpose !== "display" ? element("span", {}, term.value).innerHTML : render(term, purpose);
    return [numbers, ...columns.map((column) => ({ ...column, render: safely(column.render) }))];
  };
  Table.prototype.getUriLinkFromBinding = ({ value }, prefixes) =>
    element("span", { class: "iri", title: value }, shortened(value, prefixes)).outerHTML;
}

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
  keepAsText(Yasr.plugins.table);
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
