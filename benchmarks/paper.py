"""The paper's measures in plain Python and networkx: the tests' oracle and the plain way's scorer.

It shares no code with kbsparql.
"""

import math

import networkx


def follow(page, redirects):
    """The end of a chain of redirects, or None if the chain is a cycle."""
    seen = set()
    while page in redirects:
        if page in seen:
            return None
        seen.add(page)
        page = redirects[page]
    return page


def overlap_measures(city, links, alpha=0.0, beta=1.0):
    """Every measure but PMI, for each local entity. `links` maps a page to its set IL(page)."""
    own = links.get(city, set())
    local = own | {city}
    graph = networkx.DiGraph()
    graph.add_nodes_from(local)
    graph.add_edges_from((e, to) for e in local for to in links.get(e, set()) & local)
    betweenness = networkx.betweenness_centrality(graph)
    scores = {}
    for entity in local:
        theirs = links.get(entity, set())
        shared = len(own & theirs)
        unshared = alpha * (len(own) - shared) + beta * (len(theirs) - shared)
        scores[entity] = {
            "baseline": 1.0,
            "betweenness": betweenness[entity],
            "jaccard": shared / (len(own) + len(theirs) - shared) if shared else 0.0,
            "tversky": shared / (shared + unshared) if shared else 0.0,
        }
    return scores


def pmi(to_city, to_entity, page_count):
    """From the sets of pages that link to each. None if no page links to both."""
    both = len(to_city & to_entity) / page_count
    if not both:
        return None
    return math.log2(both / ((len(to_city) / page_count) * (len(to_entity) / page_count)))
