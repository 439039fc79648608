"""Hold the endpoint under load with runaway queries mixed in; check every reply, watch memory.

python benchmarks/serve_soak.py --kb DIR
"""

import argparse
import asyncio
from collections import Counter
from contextlib import suppress
from pathlib import Path
from statistics import median, quantiles

import psutil
import uvloop
from serve_clients import Query, kbsparql_command, load, query_mix, running

import kbsparql

TIMEOUT, MEMORY = 2, 300
JOIN = "?a ?b ?c . ?d ?e ?f . ?g ?h ?i"
RUNAWAYS = [
    Query("endless", f"SELECT (COUNT(*) AS ?n) {{ {JOIN} }}"),
    Query("greedy", f"SELECT * {{ {JOIN} }} ORDER BY ?c"),
    Query("flooding", f"SELECT * {{ ?a ?b ?c BIND ('{'x' * 2000}' AS ?x) }}"),
]
PERIODS = 6


def megabytes(process: psutil.Process) -> float:
    with suppress(psutil.Error):
        return process.memory_info().rss / 1e6
    return 0.0


async def soak(port: int, pid: int, mix: list[Query], options: argparse.Namespace) -> bool:
    outcomes, waits, samples = Counter(), [], []
    server = psutil.Process(pid)

    def record(query: Query, status: int, body: bytes, seconds: float) -> None:
        if query.expected:
            outcomes["right" if (status, body) == (200, query.expected) else "wrong"] += 1
            waits.append(seconds)
        else:
            outcomes[f"runaways ended with {status}" if status in (503, 504, 507) else "wrong"] += 1

    async def watch() -> None:
        for _ in range(int(options.seconds * 4)):
            samples.append((megabytes(server), sum(map(megabytes, server.children()))))
            await asyncio.sleep(0.25)

    await asyncio.gather(  # a lost reply raises, or never comes
        asyncio.wait_for(load(port, mix, options.clients, options.seconds, record), 600),
        asyncio.wait_for(load(port, RUNAWAYS, options.runaways, options.seconds, record), 600),
        watch(),
    )
    print(
        f"{options.clients} clients and {options.runaways} that send runaways, {options.seconds} s"
    )
    print(", ".join(f"{n:,} {name}" for name, n in {"wrong": 0, **outcomes}.items()), "and 0 lost")
    cuts = quantiles(waits, n=100)
    print(f"Wait: median {cuts[49]:.3f} s, 99% {cuts[98]:.3f} s, longest {max(waits):.3f} s\n")
    print("| period | server, MB | workers, median MB | workers, most MB |\n|---|---|---|---|")
    size = len(samples) // PERIODS
    for period in range(PERIODS):
        own, workers = zip(*samples[period * size : (period + 1) * size], strict=True)
        print(f"| {period + 1} | {median(own):.0f} | {median(workers):.0f} | {max(workers):.0f} |")
    return not outcomes["wrong"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kb", type=Path, help="default: the one that kbsparql would use")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--runaways", type=int, default=4, help="clients that send only runaways")
    parser.add_argument("--seconds", type=int, default=60)
    options = parser.parse_args()
    with kbsparql.open(options.kb) as kb:
        mix = query_mix(kb.store, each=100)
    where = ["--kb", options.kb] if options.kb else []
    with running(kbsparql_command(*where, "--timeout", TIMEOUT, "--memory", MEMORY)) as (port, pid):
        raise SystemExit(not uvloop.run(soak(port, pid, mix, options)))


if __name__ == "__main__":
    main()
