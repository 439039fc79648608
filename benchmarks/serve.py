"""The endpoint's throughput beside the `oxigraph` server and rdflib-endpoint, on one store.

    pip install ".[bench]"
    python benchmarks/serve.py --kb DIR

The servers take turns, and each figure is the median of the rounds. Every reply is checked.
"""

import argparse
import json
import shutil
import sys
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import uvloop
from serve_clients import Query, kbsparql_command, load, query_mix, running

import kbsparql


def rows(body: bytes) -> int:
    return len(json.loads(body)["results"]["bindings"])


def rate(name: str, port: int, queries: list[Query], clients: int, seconds: float) -> float:
    """Replies a second. Oxigraph's must be exact; rdflib spells numbers its own way."""
    replies = 0

    def record(query: Query, status: int, body: bytes, _: float) -> None:
        nonlocal replies
        replies += 1
        exact = body == query.expected
        if status != 200 or not (
            exact or (name == "rdflib" and rows(body) == rows(query.expected))
        ):
            raise SystemExit(f"{name} gave a wrong reply ({status}) to\n{query.text}")

    if (
        name == "rdflib"
    ):  # it runs one query at a time, so more clients would only queue for minutes
        clients = min(clients, 2)
    elapsed = uvloop.run(load(port, queries, clients, seconds, record))
    return replies / elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kb", type=Path, help="default: the one that kbsparql would use")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=2, help="for each figure and round")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--no-rdflib", action="store_true", help="it is slow to load")
    options = parser.parse_args()
    oxigraph = shutil.which("oxigraph") or shutil.which(
        "oxigraph", path=Path(sys.executable).parent
    )
    if oxigraph is None:
        parser.error('run `pip install ".[bench]"` first')

    with kbsparql.open(options.kb) as kb, ExitStack() as servers:
        mix = query_mix(kb.store, each=100)
        store, rival = kb.store_path, Path(__file__).with_name("serve_rdflib.py")
        commands = {
            "kbsparql": kbsparql_command(*(["--kb", options.kb] if options.kb else [])),
            "oxigraph": lambda port: [
                *(oxigraph, "serve-read-only", "--location", store, "--bind", f"127.0.0.1:{port}")
            ],
        }
        if not options.no_rdflib:
            commands["rdflib"] = lambda port: [sys.executable, rival, store, port]
        ports = {name: servers.enter_context(running(c))[0] for name, c in commands.items()}
        for name, port in ports.items():
            rate(name, port, mix[:5], options.clients, 0.5)  # starts threads, and fills caches

        workloads = {"the mix": (mix, options.clients), "the mix, one client": (mix, 1)}
        # rdflib joins two sub-selects by a nested loop, which would decide the whole ratio.
        rest = [query for query in mix if query.kind != "shared-entities"]
        workloads["the mix without shared-entities"] = (rest, options.clients)
        for kind in dict.fromkeys(query.kind for query in mix):
            workloads[kind] = ([query for query in mix if query.kind == kind], options.clients)
        print(f"{len(kb.store):,} triples, {options.clients} clients; replies a second\n")
        rivals = list(ports)[1:]
        print("| queries |", " | ".join([*ports, *(f"ratio to {name}" for name in rivals)]), "|")
        print("|---" * (2 * len(ports)) + "|")
        for label, (queries, clients) in workloads.items():
            rates = defaultdict(list)
            for _ in range(options.rounds):
                for name, port in ports.items():
                    rates[name].append(rate(name, port, queries, clients, options.seconds))
            middle = {name: median(found) for name, found in rates.items()}
            cells = [f"{found:,.0f}" for found in middle.values()]
            cells += [f"{middle['kbsparql'] / middle[name]:.2f}" for name in rivals]
            print(f"| {label} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
