"""A small endpoint on loopback that can misbehave as public ones do."""

import json
from urllib.parse import parse_qs

import pytest
from pyoxigraph import QueryResultsFormat, RdfFormat, Store

from kbsparql.sources import endpoint as endpoints
from kbsparql.sources import network
from tests.sources.loopback import serving


class Endpoint:
    """Cuts every result at `cap` rows without a word. `meddle` may answer in its place."""

    def __init__(self):
        self.store, self.cap, self.queries, self.pauses = Store(), 7, [], []
        self.meddle = lambda request, query, rows: False

    def hold(self, turtle):
        self.store.clear()
        self.store.load(turtle, RdfFormat.TURTLE)

    def answer(self, request):
        form = parse_qs(request.rfile.read(int(request.headers["Content-Length"])).decode())
        (query,) = form["query"]
        self.queries.append(query)
        results = json.loads(self.store.query(query).serialize(format=QueryResultsFormat.JSON))
        rows = results["results"]["bindings"]
        del rows[self.cap :]
        request.body = lambda: json.dumps(results).encode()
        if not self.meddle(request, query, rows):
            request.reply(200, request.body())


@pytest.fixture
def endpoint(monkeypatch):
    endpoint = Endpoint()
    monkeypatch.setattr(network, "sleep", endpoint.pauses.append)
    with serving(endpoint.answer) as address:
        endpoint.url = f"{address}/sparql"
        yield endpoint


@pytest.fixture
def large(monkeypatch):
    """Makes every endpoint count as too large to copy."""
    monkeypatch.setattr(endpoints, "SMALL_TRIPLES", 0)
