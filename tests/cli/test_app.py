import io
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

import kbsparql
from kbsparql.cli import common


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["lod"], "Did you mean 'load'?"),
        (["status", "--bogus"], "See `kbsparql status --help`."),
        (["entities"], "CITY"),
        (["entities", "Boston", "--format", "xlsx"], "graphml"),
        (["entities", "Boston", "--top", "many"], "--top"),
    ],
)
def test_a_usage_error_is_one_line(cli, arguments, message):
    run = cli(*arguments)
    assert (run.code, run.err.count("\n")) == (2, 1)
    assert message in run.error


def test_help_and_version_go_to_standard_output(cli):
    assert cli().out == cli("--help").out == cli("-h").out != ""
    assert cli("--version").out == f"kbsparql {kbsparql.__version__}\n"


def test_starting_up_loads_no_heavy_library():
    code = "import sys, kbsparql.cli.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"polars", "numpy", "rdflib", "rich", "networkx", "starlette"}.isdisjoint(loaded)


def test_output_to_a_full_device_is_one_line(tiny_kb):
    if not Path("/dev/full").exists():
        pytest.skip("this system has no /dev/full")
    with Path("/dev/full").open("wb") as full:
        command = [sys.executable, "-m", "kbsparql", "export", "-", "--kb", tiny_kb]
        run = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (run.returncode, run.stderr.count("\n")) == (1, 1)
    assert "No space left" in run.stderr


def test_a_message_is_one_line_with_no_control_codes(cli):
    assert r"a b\x1b[2J" in cli("status", "--kb", "a\nb\x1b[2J").error


@pytest.mark.parametrize(("terminal", "shown"), [(True, r"25%.*\d:\d\d"), (False, r"25%, about")])
def test_a_long_step_shows_its_progress(monkeypatch, terminal, shown):
    stderr = io.StringIO()
    stderr.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stderr)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(common, "_LOG_SECONDS", 0.05)
    deadline = time.monotonic() + 30
    with common.TerminalProgress().step("Reading [b]", total=4) as advance:
        advance(1)
        while not re.search(shown, stderr.getvalue()) and time.monotonic() < deadline:
            time.sleep(0.05)
    assert re.search(r"Reading \[b\].*" + shown, stderr.getvalue())
