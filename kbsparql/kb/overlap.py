"""Each city's local entities and the links among them, by SPARQL on all cores."""

import polars as pl
import rustworkx
from pyoxigraph import NamedNode, QuerySolutions, Store, Variable

from kbsparql.parallel import side_by_side
from kbsparql.progress import Advance
from kbsparql.shipped import query_text

_SCHEMA = {
    "city": pl.String,
    "entity": pl.String,
    "shared_links": pl.Int64,
    "betweenness": pl.Float64,
    "links_back": pl.Boolean,
}
_CITIES_PER_JOB = 20

_Row = tuple[str, str, int, float, bool]


def overlaps(store: Store, cities: pl.Series, advance: Advance) -> pl.DataFrame:
    """`city`, `entity`, `shared_links`, `betweenness`, `links_back` of every local entity."""

    def score(some: pl.DataFrame) -> pl.DataFrame:
        rows = [row for city in some.to_series() for row in _local_rows(store, city)]
        advance(len(rows))
        return pl.DataFrame(rows, schema=_SCHEMA, orient="row")

    jobs = cities.to_frame().iter_slices(_CITIES_PER_JOB)
    return pl.concat([pl.DataFrame(schema=_SCHEMA), *side_by_side(score, jobs)], rechunk=True)


def _local_rows(store: Store, city: str) -> list[_Row]:
    # Sorted, so that the same input adds up to the same betweenness to the last bit.
    entities = sorted(row["entity"].value for row in _ask(store, "local-entities", city))
    if len(entities) <= 1:
        return [(city, city, 0, 0.0, False)]
    node = {entity: index for index, entity in enumerate(entities)}
    home = node[city]
    shared = [0] * len(node)
    shared[home] = len(node) - 1
    back = [False] * len(node)
    edges = [(home, index) for index in range(len(node)) if index != home]
    for row in _ask(store, "link-overlap", city):
        source = node[row["entity"].value]
        targets = [node[link] for link in row["links"].value.split(" ")]
        shared[source], back[source] = int(row["shared"].value), home in targets
        edges += [(source, target) for target in targets]

    graph: rustworkx.PyDiGraph[int, None] = rustworkx.PyDiGraph()
    graph.add_nodes_from(range(len(node)))
    graph.add_edges_from_no_data(sorted(edges))
    between = rustworkx.digraph_betweenness_centrality(graph, parallel_threshold=len(node) + 1)
    return [(city, entity, shared[i], between[i], back[i]) for entity, i in node.items()]


def _ask(store: Store, query: str, city: str) -> QuerySolutions:
    solutions = store.query(query_text(query), substitutions={Variable("city"): NamedNode(city)})
    assert isinstance(solutions, QuerySolutions)
    return solutions
