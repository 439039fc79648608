"""The service description that `/sparql` gives when it is asked no query."""

from pyoxigraph import NamedNode, RdfFormat, Triple, parse, serialize

from kbsparql.kb.sparql import GRAPH_FORMATS, TABLE_FORMATS
from kbsparql.server.jobs import Reply
from kbsparql.server.negotiation import choose
from kbsparql.vocab import PREFIXES, RDF

_SD = "http://www.w3.org/ns/sparql-service-description#"
_VOID = "http://rdfs.org/ns/void#"
_DATASET = "urn:kbsparql:dataset"


def describe(counts: bytes, url: str, accept: str) -> Reply:
    """The service at `url`, with `counts`: the result of `queries/void.rq` as N-Triples."""
    formats = [format.iri for format in TABLE_FORMATS.values()]
    formats += [format.iri for format in GRAPH_FORMATS.values()]
    statements = [
        (url, RDF + "type", _SD + "Service"),
        (url, _SD + "endpoint", url),
        (url, _SD + "supportedLanguage", _SD + "SPARQL11Query"),
        *((url, _SD + "resultFormat", iri) for iri in formats),
        (url, _SD + "defaultDataset", _DATASET),
    ]
    triples = [Triple(*map(NamedNode, statement)) for statement in statements]
    counted = {quad.triple for quad in parse(counts, RdfFormat.N_TRIPLES)}
    name, media_type = choose(accept, GRAPH_FORMATS)
    body = serialize(
        triples + sorted(counted, key=str),
        format=GRAPH_FORMATS[name],
        prefixes={**PREFIXES, "sd": _SD, "void": _VOID},
    )
    assert body is not None
    return Reply(media_type, body)
