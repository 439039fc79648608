// The ontology's reference: each class, with the properties that its instances have.

import { $, element, select, shortened } from "./common.js";

export async function start({ prefixes }) {
  $("namespace").textContent = prefixes.kb;
  const short = (iri) => shortened(iri, prefixes);
  const terms = await select("ontology-terms");
  const classes = terms.filter((term) => term.kind.endsWith("#Class"));
  const properties = terms.filter((term) => !classes.includes(term));
  const aside = (words, iri) => (iri ? [element("small", {}, ` ${words} ${short(iri)}`)] : []);

  const entry = ({ term, comment, range }) => [
    element("dt", {}, element("code", {}, short(term)), ...aside("→", range)),
    element("dd", {}, comment),
  ];
  const card = (title, comment, members) =>
    element(
      "article",
      { class: "card" },
      element("h2", {}, ...title),
      element("p", {}, comment),
      ...(members.length ? [element("dl", {}, ...members.flatMap(entry))] : []),
    );
  const shared = properties.filter(({ domain }) => !classes.some(({ term }) => term === domain));
  $("terms").append(
    ...classes.map(({ term, parent, comment }) =>
      card(
        [element("code", {}, short(term)), ...aside("a kind of", parent)],
        comment,
        properties.filter(({ domain }) => domain === term),
      ),
    ),
    card(["Shared properties"], "More than one class has these.", shared),
  );
}
