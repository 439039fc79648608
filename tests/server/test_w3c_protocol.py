"""The W3C's SPARQL 1.1 Protocol tests, run from their manifest."""

import pytest
from pyoxigraph import NamedNode, Quad, QueryBoolean, QueryResultsFormat, QuerySolutions, RdfFormat
from pyoxigraph import parse as parse_rdf
from pyoxigraph import parse_query_results as parse_results
from rdflib import FOAF, RDF, RDFS, Graph, Namespace

MF = Namespace("http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#")
HT = Namespace("http://www.w3.org/2011/http#")
CNT = Namespace("http://www.w3.org/2011/content#")
UT = Namespace("http://www.w3.org/2009/sparql/tests/test-update#")


@pytest.fixture(scope="module")
def manifest(shared_data):
    return Graph().parse(shared_data / "w3c" / "protocol-manifest.ttl")


@pytest.fixture(scope="module")
def server(manifest, make_kb, serving, tmp_path_factory):
    """Each graph of the suite says that it is a document, which is all that its queries ask."""
    graphs = {NamedNode(name) for name in manifest.objects(None, UT.graphData / RDFS.label)}
    quads = [Quad(graph, NamedNode(RDF.type), NamedNode(FOAF.Document), graph) for graph in graphs]
    with serving("--kb", make_kb(tmp_path_factory.mktemp("w3c") / "kb", quads)) as server:
        yield server


def exchanges(manifest, *, updates):
    for case in manifest.subjects(RDF.type, MF.ProtocolTest):
        if case.fragment.startswith("update_") == updates:
            (requests,) = manifest.objects(case, MF.action / HT.requests)
            yield case.fragment, next(manifest.items(requests))


def send(server, manifest, request):
    value = manifest.value
    headers = manifest.items(value(request, HT.headers) or RDF.nil)
    body = value(request, HT.body)
    return server.http.request(
        str(value(request, HT.methodName)),
        value(request, HT.absolutePath).replace("/sparql/", "/sparql"),
        headers={str(value(h, HT.fieldName)): str(value(h, HT.fieldValue)) for h in headers},
        content=body and value(body, CNT.chars).encode(value(body, CNT.characterEncoding)),
    )


def meets(response, manifest, expected):
    statuses = {status.fragment for status in manifest.objects(expected, MF.expectedStatus)}
    if f"StatusCode{response.status_code // 100}xx" not in statuses:
        return False
    kind, media_type = manifest.value(expected, MF.expectedFormat), response.headers["content-type"]
    if kind is None:
        return True
    if str(kind) == "RDF":
        return list(parse_rdf(response.content, RdfFormat.from_media_type(media_type))) is not None
    result = parse_results(response.content, QueryResultsFormat.from_media_type(media_type))
    truth = manifest.value(expected, MF.expectedBoolean)
    shape = QueryBoolean if str(kind) == "boolean" else QuerySolutions
    return isinstance(result, shape) and (truth is None or bool(result) == truth.value)


def test_every_case_that_needs_no_update_passes(server, manifest):
    passed = {
        name: meets(send(server, manifest, request), manifest, manifest.value(request, HT.resp))
        for name, request in exchanges(manifest, updates=False)
    }
    assert [name for name in passed if not passed[name]] == []
    assert len(passed) == 27


def test_every_update_is_refused(server, manifest):
    sent = [send(server, manifest, request) for _, request in exchanges(manifest, updates=True)]
    assert [response.status_code for response in sent] == [403] * 7
