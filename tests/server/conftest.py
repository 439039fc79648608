"""Real servers on loopback, started as a user starts them."""

import re
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress

import httpx
import psutil
import pytest
from pyoxigraph import Literal, NamedNode, Quad, Store

from kbsparql.kb.folder import commit, writing


class Server:
    RUNAWAY = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l . ?m ?o ?p }"

    def __init__(self, process, url):
        self.process, self.url = process, url
        self.http = httpx.Client(base_url=url, timeout=60, trust_env=False)

    def query(self, text, accept="*/*"):
        return self.http.post("/sparql", data={"query": text}, headers={"accept": accept})

    def rows(self, text):
        """A SELECT's rows, as dicts of strings."""
        response = self.query(text)
        assert response.status_code == 200, response.text
        found = response.json()["results"]["bindings"]
        return [{name: term["value"] for name, term in row.items()} for row in found]

    def workers(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def busy_workers(self):
        """The workers that use the processor over a short while."""

        def used():
            times = {}
            for worker in self.workers():
                with suppress(psutil.Error):
                    times[worker] = sum(worker.cpu_times()[:2])
            return times

        before = used()
        time.sleep(0.3)
        return [worker for worker, now in used().items() if now > before.get(worker, now)]

    def stop(self):
        """Press Ctrl-C, and return all that the server printed after it was ready."""
        self.process.send_signal(signal.SIGINT)
        return self.process.communicate(timeout=30)[0]


@contextmanager
def _serving(*options):
    command = [sys.executable, "-m", "kbsparql", "serve", "--port", "0", *map(str, options)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        try:
            said = ""
            while not (found := re.search(r"Serving (\S+)/ ", said)):
                line = process.stdout.readline()
                assert line, said
                said += line
            server = Server(process, found[1])
            with server.http:
                yield server
        finally:
            process.kill()


@pytest.fixture(scope="session")
def serving():
    """`with serving("--kb", folder) as server`."""
    return _serving


@pytest.fixture
def start():
    """Starts a server that lasts for one test."""
    with ExitStack() as stack:
        yield lambda *options: stack.enter_context(_serving(*options))


@pytest.fixture(scope="session")
def make_kb():
    """Makes a folder's knowledge base one that holds just the given quads."""

    def make(folder, quads):
        with writing(folder) as generation:
            store = Store(generation.store_path)
            store.extend(quads)
            store.flush()
            del store
            commit(generation, ["baseline"])
        return folder

    return make


@pytest.fixture(scope="session")
def plain_kb(make_kb, tmp_path_factory):
    """1,000 numbered things, one with an awkward name, and a named graph."""
    value, graph = NamedNode("urn:x:value"), NamedNode("urn:x:graph")
    quads = [Quad(NamedNode(f"urn:x:{i}"), value, Literal(i)) for i in range(1000)]
    quads.append(Quad(NamedNode("urn:x:0"), NamedNode("urn:x:name"), Literal('Zürich, "<b>"\n')))
    quads.append(Quad(graph, value, Literal("named"), graph))
    return make_kb(tmp_path_factory.mktemp("plain") / "kb", quads)


@pytest.fixture(scope="session")
def plain(plain_kb):
    with _serving("--kb", plain_kb) as server:
        yield server


@pytest.fixture(scope="session")
def tiny(tiny_kb):
    with _serving("--kb", tiny_kb) as server:
        yield server


@pytest.fixture(scope="session")
def eventually():
    """Waits until a function returns something true, and returns that."""

    def wait(condition, seconds=20):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        return result

    return wait
