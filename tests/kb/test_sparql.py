"""The guard in front of users' queries, held against what Oxigraph really does with them."""

import csv
import io
import json
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyoxigraph import Literal, NamedNode, Quad, Store, Variable

from kbsparql.errors import QueryError
from kbsparql.kb import sparql
from kbsparql.kb.sparql import check_query, run_query, write_result


@pytest.fixture(scope="module")
def listener():
    """A loopback endpoint that counts its requests."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.server.hits += 1
            self.rfile.read(int(self.headers["content-length"]))
            self.send_error(404)

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.hits, server.url = 0, f"http://127.0.0.1:{server.server_port}/"
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def store():
    store = Store()
    node = NamedNode("urn:x:a")
    store.extend(Quad(node, node, value) for value in (node, Literal(1), Literal(True)))
    return store


def answer(store, text, format_name="json", **options):
    output = io.BytesIO()
    write_result(run_query(store, text, **options), format_name, output)
    return output.getvalue()


def unguarded(store, text, listener):
    """Whether bare Oxigraph finds a query valid, and whether it then calls the listener."""
    before, valid = listener.hits, True
    try:
        with suppress(OSError, RuntimeError):
            list(store.query(text, base_iri=listener.url))
    except SyntaxError:
        valid = False
    return valid, listener.hits > before


def prologue(listener):
    """Every IRI that the queries below can name as a service leads to the listener."""
    prefixes = ("", "x", "service", "SERVICE", "serqice", "servicex", "SILENT")
    return "".join(f"PREFIX {prefix}: <{listener.url}> " for prefix in prefixes)


KEYWORD = st.tuples(*(st.sampled_from([c, c.upper()]) for c in "service")).map("".join)
GAP = st.sampled_from(["", "", " ", "\n", "\t", "#'\n", '#"""\r', "#<\n"])
# Each would mislead a scanner about where a string, comment, IRI or name ends.
NEIGHBOUR = st.sampled_from(
    [
        *("", "{}", "?s ?p 1", "?s ?p true", "?s ?p ?o.", "?s ?p ?o", "?s ?p[]", "?s ?p ?o;"),
        *("OPTIONAL{?s ?p x:a\\'}", "OPTIONAL{?s ?p x:a\\#}", "OPTIONAL{?s ?p <#'>}"),
        *("FILTER(1<2)", "FILTER(1<'>'||true)", "FILTER(1<2)#>'''\n", "FILTER(0<1&&2>1)"),
        *("FILTER('\\''!='')", 'FILTER("\\\\"!="")', "FILTER('''a''b'''!='')", 'FILTER("#"!="")'),
        *('FILTER("""\n"#"""!="")', "FILTER('\\u0027'!='')", "#\\u000A", "#service\n", "#"),
        *("FILTER('service'!='')", "?service ?p ?o.", "$SERVICE ?p ?o.", "_:service ?p ?o."),
        *("OPTIONAL{?s service:x x:service}", "OPTIONAL{?s <service> 'a'@service}"),
        *("'", '"', "'''", "<", ">", "\\", "?", "x:", "x:a.b.", "_:b", "."),
    ]
)
TARGET = st.sampled_from(["<>", "<a#b>", ":", ":a", "x:a", "service:"])
CLAUSE = st.tuples(
    KEYWORD | st.sampled_from(["\\u0053ERVICE", "SER\\u0056ICE", "ſervice"]),
    GAP,
    st.sampled_from(["", "", "SILENT"]),
    GAP,
    TARGET,
    GAP,
    st.just("{}"),
).map("".join)


@settings(max_examples=600)
@given(st.lists(NEIGHBOUR, max_size=3), GAP, CLAUSE, st.lists(NEIGHBOUR, max_size=1))
def test_no_accepted_query_opens_a_connection(store, listener, before, gap, clause, after):
    text = f"{prologue(listener)}SELECT * {{{''.join(before)}{gap}{clause}{''.join(after)}\n}}"
    calls = listener.hits
    with suppress(QueryError):
        answer(store, text, base_iri=listener.url)
    assert listener.hits == calls


@settings(max_examples=300)
@given(st.lists(NEIGHBOUR, max_size=5), GAP)
def test_a_valid_query_that_only_holds_the_word_is_accepted(store, listener, parts, gap):
    text = f"{prologue(listener)}SELECT * {{{gap.join(parts)}\n}}"
    if unguarded(store, text, listener) == (True, False):
        check_query(text, listener.url)


@pytest.mark.parametrize(
    "pattern",
    [
        "SERVICE <> {}",
        "sErViCe<>{}",
        "SERVICESILENT<>{}",
        "service:{}",
        "servicex:a{}",
        "?s ?p 1SERVICE:a{}",
        "?s ?p trueSERVICE:a{}",
        "FILTER(1<2)SERVICE:a#>\n{}",
        "FILTER(1<'>'||true)SERVICE:a{}#'\n",
        "OPTIONAL{?s ?p x:a\\#}SERVICE:a{}",
        "FILTER EXISTS{SERVICE<>{}}",
    ],
)
def test_spellings_that_oxigraph_would_follow_are_refused(store, listener, pattern):
    text = f"{prologue(listener)}SELECT * {{{pattern}}}"
    assert unguarded(store, text, listener) == (True, True)
    calls = listener.hits
    with pytest.raises(QueryError):
        answer(store, text, base_iri=listener.url)
    assert listener.hits == calls


def test_the_word_is_kept_in_the_result(store):
    text = 'SELECT ?service { BIND ("Service <x> {}" AS ?service) } # SERVICE <x> {}'
    (row,) = json.loads(answer(store, text))["results"]["bindings"]
    assert row["service"]["value"] == "Service <x> {}"


def test_checking_evaluates_nothing():
    endless = " ".join(f"VALUES ?x{i} {{1 2 3 4 5 6 7 8 9}}" for i in range(15))
    assert check_query(f"ASK {{ {endless} FILTER (STR(RAND()) = 'service') }}") is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ASK { SERVICE <urn:x:a> {} }", "SERVICE is not allowed"),
        ("INSERT DATA { <urn:x:a> <urn:x:a> 2 }", "Updates are not allowed"),
        ("load <urn:x:a>", "Updates are not allowed"),
        ("SELECT ?service {\n ?s nope:p ?service }", "line 2, .* Declare the prefix"),
        ("SELECT ?x {} GROUP BY ?y", "Group by every variable"),
        ("SELECT (<urn:x:f>(1) AS ?x) {}", "urn:x:f.* not supported"),
        ("ASK {" + "{" * 70 + "}" * 70 + "}", "over 64 deep"),
        ("ASK { FILTER (" + "!" * 30_000 + "true) }", "over 2,000 operators"),
        ("ASK {" + "{} UNION " * 30_000 + "{} }", "over 2,000 operators"),
        ("ASK {} #" + "." * sparql.MAX_QUERY_CHARACTERS, "characters long"),
    ],
    ids=lambda value: value[:24],
)
def test_a_refusal_is_one_line_that_names_the_cause(store, text, message):
    with pytest.raises(QueryError, match=message) as caught:
        answer(store, text)
    assert "\n" not in str(caught.value)


def test_long_data_is_not_taken_for_depth(store):
    rows = " ".join(f"(<urn:x:a/{i}> -{i}e-1 '(((')" for i in range(5000))
    text = f"SELECT (COUNT(*) AS ?n) {{ VALUES (?a ?b ?c) {{ {rows} }} }}"
    assert answer(store, text, "csv") == b"n\r\n5000\r\n"


def test_the_projects_prefixes_are_declared(store):
    assert b"http://dbpedia.org/resource/Boston" in answer(store, "SELECT (dbr:Boston AS ?x) {}")


def test_a_format_must_suit_the_query(store):
    with pytest.raises(QueryError, match="Choose from turtle, ntriples"):
        answer(store, "DESCRIBE <urn:x:a>", "csv")


def test_only_a_selected_variable_can_be_bound(store):
    bound = {Variable("o"): Literal(1)}
    assert answer(store, "SELECT ?o { ?s ?p ?o }", "csv", substitutions=bound) == b"o\r\n1\r\n"
    with pytest.raises(QueryError, match=r"To bind \?o"):
        answer(store, "SELECT ?s { ?s ?p ?o }", substitutions=bound)


@given(st.text(st.characters(codec="utf-8")))
def test_csv_keeps_every_value_in_its_own_cell(store, text):
    query = (
        f"SELECT (<urn:Portland,_Maine> AS ?a) ({Literal(text)} AS ?b) ?c (BNODE('n') AS ?d) {{}}"
    )
    header, row = csv.reader(io.StringIO(answer(store, query, "csv").decode(), newline=""))
    assert (header, row[:3], row[3][:2]) == (list("abcd"), ["urn:Portland,_Maine", text, ""], "_:")
