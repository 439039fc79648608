"""How many pages of the whole input link to both a city and an entity, for PMI."""

import numpy as np
from scipy.sparse import csr_array

from kbsparql.progress import Advance
from kbsparql.sources.dumps.pairs import Integers, Pairs


def count_co_links(
    links: Pairs, page_count: int, cities: Integers, entities: Integers, advance: Advance
) -> Integers:
    """The count for each city and the entity beside it. `links` is sorted and distinct."""
    is_city, is_entity, is_witness = np.zeros((3, page_count), bool)
    is_city[cities] = is_entity[entities] = True
    # Only the pages that link to a city count, and only their links to the entities.
    to_cities = links.select(right=is_city)
    is_witness[to_cities[:, 0]] = True
    row_of, column_of = (np.cumsum(mask, dtype=np.int32) - 1 for mask in (is_witness, is_entity))
    height, width = int(is_witness.sum()), int(is_entity.sum())
    lengths, columns = np.zeros(height, np.int64), []
    for block in links.blocks():
        block = block.compress(is_witness[block[:, 0]], axis=0)
        block = block.compress(is_entity[block[:, 1]], axis=0)
        lengths += np.bincount(row_of[block[:, 0]], minlength=height)
        columns.append(column_of[block[:, 1]])
    starts = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    matrix = csr_array(
        (np.ones(starts[-1], bool), np.concatenate(columns), starts), shape=(height, width)
    )

    witnesses = _grouped(to_cities[:, 1], row_of[to_cities[:, 0]])
    counts = np.zeros(len(cities), np.int64)
    for city, pairs in _grouped(cities, np.arange(len(cities))).items():
        if city in witnesses:
            linked = np.bincount(matrix[witnesses[city]].indices, minlength=width)
            counts[pairs] = linked[column_of[entities[pairs]]]
        advance(len(pairs))
    return counts


def _grouped(keys: Integers, values: Integers) -> dict[int, Integers]:
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(values[order], starts[1:]), strict=False))
