"""Loads that are really killed, or really cannot write, in processes of their own."""

import resource
import signal
import subprocess
import sys
import threading

import pytest

import kbsparql
from kbsparql.kb.folder import read_pointer

POSTS = [{"id": "fan", "posts": ["Fenway Park and the Charles River"]}]

# Forks a load for each line of input, which dies just before its nth change to the folder.
KILLER = """
import os, signal, sys
import kbsparql.api.load
folder, export = sys.argv[1:]

def count_down(event, arguments):
    global left
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if writes or event in ("os.mkdir", "os.rename", "os.remove", "os.rmdir", "sqlite3.connect"):
        left -= 1
        if left == 0:
            os.kill(os.getpid(), signal.SIGKILL)

for line in sys.stdin:
    left = int(line)
    if not os.fork():
        sys.addaudithook(count_down)
        kbsparql.load(export, kb=folder)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


def state(folder):
    with kbsparql.open(folder) as kb:
        return (
            list(kbsparql.predict(POSTS, kb=kb, measure="tversky", top=3)),
            kbsparql.entities("Boston", kb=kb).rows(),
            kbsparql.query("saved-accounts", kb=kb).rows(),
        )


def leftovers(folder):
    current = read_pointer(folder).generation
    kept = {current, "knowledge-base.json", "knowledge-base.lock", "accounts.sqlite"}
    return {path.name for path in folder.iterdir()} - kept - {"snapshots.lock"}


@pytest.fixture
def used_kb(own_kb):
    list(kbsparql.predict(POSTS, kb=own_kb, save=True))
    return own_kb


@pytest.fixture
def export(used_kb, tmp_path):
    kbsparql.export(tmp_path / "kb.nt", accounts=True, kb=used_kb)
    return tmp_path / "kb.nt"


def load_command(*arguments):
    return [sys.executable, "-m", "kbsparql", "load", *map(str, arguments)]


def test_a_load_killed_at_any_step_leaves_a_whole_knowledge_base(used_kb, export):
    before, pointers = state(used_kb), []
    command = [sys.executable, "-c", KILLER, used_kb, export]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as killer:
        step, code = 1, -signal.SIGKILL
        while code == -signal.SIGKILL:
            pointer = read_pointer(used_kb)
            killer.stdin.write(b"%d\n" % step)
            killer.stdin.flush()
            code = int(killer.stdout.readline())
            assert state(used_kb) == before
            pointers.append(read_pointer(used_kb) == pointer)
            step += 1 + step // 3
    assert code == 0
    assert set(pointers[:-1]) == {True, False}, "kills fell both before and after the swap"
    assert leftovers(used_kb) == set()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_load_from_dumps_that_is_stopped_changes_nothing(
    used_kb, export, tiny_dump, tiny_cities, how
):
    before, pointer = state(used_kb), read_pointer(used_kb)
    command = load_command(tiny_dump, "--cities", tiny_cities, "--beta", 2, "--kb", used_kb)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as load:
        assert any("Cities: 4" in line for line in load.stderr)
        load.send_signal(how)
        said = load.stderr.read()
    assert (read_pointer(used_kb), state(used_kb)) == (pointer, before)
    if how == signal.SIGINT:
        assert (load.returncode, said.splitlines()[-1]) == (130, "Stopped.")
    else:
        assert leftovers(used_kb)
        kbsparql.load(export, kb=used_kb)
    assert leftovers(used_kb) == set()


@pytest.mark.parametrize(
    ("source", "limit"), [("dumps", 100), ("export", 100), ("export", 100_000), ("export", 1 << 20)]
)
def test_a_load_that_cannot_write_says_so_and_changes_nothing(
    used_kb, export, tiny_dump, tiny_cities, source, limit
):
    before, pointer = state(used_kb), read_pointer(used_kb)
    given = [export] if source == "export" else [tiny_dump, "--cities", tiny_cities]
    load = subprocess.run(
        load_command(*given, "--kb", used_kb),
        timeout=300,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
        text=True,
    )
    assert load.returncode == 1
    assert "Traceback" not in load.stderr
    assert f"Error: Cannot write to {used_kb}" in load.stderr.splitlines()[-1]
    assert (read_pointer(used_kb), state(used_kb)) == (pointer, before)
    assert leftovers(used_kb) == set()


def test_readers_get_the_same_answers_throughout_loads(used_kb, export):
    before, answers = state(used_kb), []
    loads = threading.Thread(target=lambda: [kbsparql.load(export, kb=used_kb) for _ in range(3)])
    loads.start()
    while loads.is_alive():
        answers.append(state(used_kb))
    assert answers
    assert all(answer == before for answer in answers)


@pytest.mark.parametrize("text", ["", "name,age\nAda,36\n", None])
def test_a_wrong_dump_changes_nothing(used_kb, tiny_cities, tmp_path, cli, text):
    pointer, dump = read_pointer(used_kb), tmp_path / "links.ttl"
    if text is not None:
        dump.write_text(text)
    run = cli("load", dump, "--cities", tiny_cities, "--kb", used_kb)
    assert run.code == 3
    assert ("dbo:wikiPageWikiLink" if text == "" else "links.ttl") in run.error
    assert read_pointer(used_kb) == pointer
    assert leftovers(used_kb) == set()
