"""The process that runs queries, on a read-only store."""

from collections.abc import Sequence
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import IO, Any

from pyoxigraph import Store

from kbsparql.kb.sparql import formats_for, read_binding, run_query, write_result
from kbsparql.server.jobs import Answer, work
from kbsparql.server.negotiation import choose


def _prepare(store_path: Path) -> Answer:
    return partial(_answer, Store.read_only(str(store_path)))


def _answer(
    store: Store,
    output: IO[bytes],
    accept: str,
    bindings: Sequence[tuple[str, str]] = (),
    **query: Any,
) -> str:
    result = run_query(store, substitutions=dict(starmap(read_binding, bindings)), **query)
    name, media_type = choose(accept, formats_for(result))
    write_result(result, name, output)
    return media_type


if __name__ == "__main__":
    work(_prepare)
