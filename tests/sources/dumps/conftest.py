from contextlib import ExitStack

import pytest

from kbsparql.sources.dumps import corpus, lines, numbering, pairs, read_dumps, terms
from tests.wikis import Listener


@pytest.fixture
def heard():
    return Listener()


@pytest.fixture
def read(tmp_path, heard):
    """Opens a corpus from paths, and from texts or bytes, each of which becomes a file."""

    def file(number, content):
        if not isinstance(content, str | bytes):
            return content
        path = tmp_path / f"dump{number}.ttl"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    with ExitStack() as stack:
        yield lambda *contents: stack.enter_context(
            read_dumps([file(*each) for each in enumerate(contents)], tmp_path / "scratch", heard)
        )


@pytest.fixture
def cramped(monkeypatch):
    """Makes a few lines take the ways that a few hundred million do."""
    monkeypatch.setattr(lines, "CHUNK_BYTES", 1000)
    monkeypatch.setattr(corpus, "LINKS_PER_PIECE", 7)
    monkeypatch.setattr(corpus, "_TALLIES_KEPT_APART", 2)
    monkeypatch.setattr(pairs, "BLOCK_ROWS", 16)
    monkeypatch.setattr(numbering, "LINKS_PER_SORT", 20)
    monkeypatch.setattr(terms, "BUFFER_ROWS", 10)
    monkeypatch.setattr(terms, "RECENT_SLOTS", 4)
    monkeypatch.setattr(terms, "PARTITION_BITS", 2)
