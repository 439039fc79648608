"""The protocol, its formats, and the clients that people use."""

import io
import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyoxigraph import Literal
from rdflib import VOID, Graph, Namespace, URIRef
from rdflib.plugins.stores.sparqlstore import SPARQLStore
from rdflib.query import Result
from SPARQLWrapper import JSON, POST, SPARQLWrapper

SD = Namespace("http://www.w3.org/ns/sparql-service-description#")
NAME = 'Zürich, "<b>"\n'
SELECT = "SELECT ?name { ?s <urn:x:name> ?name }"
CONSTRUCT = "CONSTRUCT WHERE { ?s <urn:x:name> ?name }"
DIRECT = {"content-type": "application/sparql-query"}


def test_get_and_both_kinds_of_post_agree(plain):
    got = plain.http.get("/sparql", params={"query": SELECT})
    assert got.json()["results"]["bindings"][0]["name"]["value"] == NAME
    assert plain.http.post("/sparql", data={"query": SELECT}).content == got.content
    assert plain.http.post("/sparql/", content=SELECT, headers=DIRECT).content == got.content


@given(st.text(st.characters(codec="utf-8")))
def test_any_text_comes_back_as_it_was_sent(plain, text):
    query = f"SELECT ({Literal(text)} AS ?x) {{}}"
    response = plain.http.get("/sparql", params={"query": query})
    assert response.json()["results"]["bindings"] == [{"x": {"type": "literal", "value": text}}]


@pytest.mark.parametrize(
    "media_type",
    [
        "application/sparql-results+json",
        "application/sparql-results+xml",
        "text/csv",
        "text/tab-separated-values",
    ],
)
def test_table_formats(plain, media_type):
    response = plain.query(SELECT, media_type)
    assert response.headers["content-type"].partition(";")[0] == media_type
    (row,) = Result.parse(io.BytesIO(response.content), content_type=media_type)
    assert str(row.name) == NAME


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    "media_type",
    ["text/turtle", "application/n-triples", "application/rdf+xml", "application/ld+json"],
)
def test_graph_formats(plain, media_type):
    response = plain.query(CONSTRUCT, media_type)
    assert response.headers["content-type"].partition(";")[0] == media_type
    assert [str(o) for o in Graph().parse(data=response.text, format=media_type).objects()] == [
        NAME
    ]


@pytest.mark.parametrize(
    ("query", "accept", "chosen"),
    [
        (SELECT, "", "application/sparql-results+json"),
        (SELECT, "text/csv;q=0.5, application/xml", "application/sparql-results+xml"),
        (SELECT, "*/*, TEXT/CSV", "text/csv"),
        (SELECT, "text/*, text/csv;q=0", "text/tab-separated-values"),
        (SELECT, "text/turtle, application/json;q=0.1", "application/sparql-results+json"),
        (CONSTRUCT, "*/*", "text/turtle"),
        (CONSTRUCT, "application/sparql-results+xml, application/rdf+xml", "application/rdf+xml"),
    ],
)
def test_negotiation(plain, query, accept, chosen):
    assert plain.query(query, accept).headers["content-type"].partition(";")[0] == chosen


def test_dataset_parameters_replace_the_querys_own(plain):
    def count(query, **graphs):
        parameters = {name.replace("_", "-"): iri for name, iri in graphs.items()}
        text = f"SELECT (COUNT(*) AS ?n) {query}"
        response = plain.http.get("/sparql", params={"query": text, **parameters})
        return int(response.json()["results"]["bindings"][0]["n"]["value"])

    assert count("{ ?s ?p ?o }") == count("{ ?s ?p ?o }", default_graph_uri="") == 1001
    assert count("FROM <urn:x:none> { ?s ?p ?o }", default_graph_uri="urn:x:graph") == 1
    assert count("{ ?s ?p ?o }", named_graph_uri="urn:x:graph") == 0
    assert count("{ GRAPH ?g { ?s ?p ?o } }", named_graph_uri="urn:x:graph") == 1
    assert count("{ GRAPH ?g { ?s ?p ?o } }", default_graph_uri="urn:x:graph") == 0


@pytest.mark.parametrize(
    ("method", "options", "status", "message"),
    [
        ("GET", {"params": {"query": "ASK {"}}, 400, "line 1"),
        ("GET", {"params": {"query": ["ASK {}", "ASK {}"]}}, 400, "exactly one query"),
        ("GET", {"params": {"q": "ASK {}"}}, 400, "exactly one query"),
        ("GET", {"params": {"query": "ASK {}", "named-graph-uri": "a b"}}, 400, "absolute IRI"),
        ("GET", {"params": {"query": "ASK {}"}, "headers": {"accept": "image/png"}}, 406, "csv"),
        ("POST", {"data": {"update": "CLEAR ALL"}}, 403, "read-only"),
        ("POST", {"data": {"query": "CLEAR ALL"}}, 400, "Updates are not allowed"),
        ("POST", {"data": {"query": "ASK { SERVICE <urn:x:a> {} }"}}, 400, "SERVICE"),
        ("POST", {"content": "ASK {}"}, 415, "application/sparql-query"),
        ("POST", {"content": b"ASK {} #\xff", "headers": DIRECT}, 400, "UTF-8"),
        ("POST", {"content": b" " * 4_000_001, "headers": DIRECT}, 413, "over 4 MB"),
        ("POST", {"content": [b" " * 100_000] * 41, "headers": DIRECT}, 413, "over 4 MB"),
        ("PUT", {}, 405, "Not Allowed"),
    ],
)
def test_a_bad_request_gets_one_clear_line(plain, method, options, status, message):
    response = plain.http.request(method, "/sparql", **options)
    assert response.status_code == status
    assert message in response.text
    assert len(response.text.splitlines()) == 1


def test_a_head_has_a_limit_and_a_body_does_not_count_towards_it(plain):
    padding = "a" * 60_000
    assert plain.http.get("/sparql", params={"query": f"ASK {{}} #{padding}"}).json()["boolean"]
    assert plain.query(f"ASK {{}} #{padding * 9}").json()["boolean"]
    response = plain.http.get("/sparql", headers={"x-padding": padding * 2})
    assert (response.status_code, "Use POST" in response.text) == (400, True)


def test_the_service_describes_itself_with_counts(plain):
    graph = Graph().parse(f"{plain.url}/sparql")
    service = URIRef(f"{plain.url}/sparql")
    assert graph.value(service, SD.endpoint) == service
    assert len(list(graph.objects(service, SD.resultFormat))) == 8
    (data,) = graph.objects(service, SD.defaultDataset / SD.defaultGraph)
    assert graph.value(data, VOID.triples).value == 1001
    assert {
        str(graph.value(part, VOID.property)): graph.value(part, VOID.triples).value
        for part in graph.objects(data, VOID.propertyPartition)
    } == {"urn:x:value": 1000, "urn:x:name": 1}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_sparqlwrapper(plain):
    client = SPARQLWrapper(f"{plain.url}/sparql")
    client.setQuery(CONSTRUCT)
    assert len(client.queryAndConvert()) == 1
    client.setQuery(SELECT)
    client.setReturnFormat(JSON)
    client.setMethod(POST)
    assert client.queryAndConvert()["results"]["bindings"][0]["name"]["value"] == NAME


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_rdflib_store(plain):
    graph = Graph(SPARQLStore(f"{plain.url}/sparql"))
    assert len(graph) == 1001
    assert graph.value(URIRef("urn:x:7"), URIRef("urn:x:value")).value == 7
    assert [str(row.name) for row in graph.query(SELECT)] == [NAME]


def test_classes_are_counted(tiny):
    graph = Graph().parse(f"{tiny.url}/sparql")
    cities = graph.value(None, VOID["class"], URIRef("https://w3id.org/kbsparql#City"))
    assert graph.value(cities, VOID.entities).value == 4


def test_curl(plain, program):
    command = [program("curl"), "-sf", "--data-urlencode", "query=ASK {}", f"{plain.url}/sparql"]
    assert json.loads(subprocess.check_output(command))["boolean"] is True


def test_a_parameter_binds_a_variable_to_one_term(plain):
    def ask(value):
        query = "SELECT ?s ?n { ?s <urn:x:value> ?n }"
        return plain.http.get("/sparql", params={"query": query, "$n": value})

    assert [row["s"]["value"] for row in ask("7").json()["results"]["bindings"]] == ["urn:x:7"]
    assert ask("dbr:Boston").json()["results"]["bindings"] == []
    for value in ("", "seven", "7, 8", "[]", "7 } UNION { ?s ?p ?o"):
        assert "Give a variable one term" in ask(value).text
