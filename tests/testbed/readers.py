"""Other people's readers of the exports. scripts/test installs them."""

import contextlib
import json
import re
import shutil
import tempfile
import unittest
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from testbed.paths import CACHE, REPOSITORY
from testbed.process import Process, run
from testbed.profile import Stacks

_PROGRAMS = CACHE / "readers" / "bin"
_SCRIPTS = REPOSITORY / "tests" / "readers"


def _installed(path: Path) -> Path:
    if not path.exists():
        raise FileNotFoundError(f"{path} is absent: scripts/test installs it")
    return path


def _from_conda(program: str) -> Path:
    """As with a runtime, its tests are skipped by name where nothing can install it."""
    if not any(map(shutil.which, [str(_PROGRAMS / program), "micromamba", "conda"])):
        raise unittest.SkipTest("this reader comes from conda-forge, through micromamba or conda")
    return _installed(_PROGRAMS / program)


def sqlite(database: Path, query: str) -> list[dict[str, Any]]:
    shell = run(["sqlite3", "-init", "/dev/null", "-bail", "-readonly", "-json", database],
                stdin=query)
    return list(json.loads(shell.stdout or "[]"))


def decode_otlp(path: Path) -> Any:
    decoder = run([_from_conda("python"), "-I", _SCRIPTS / "decode_otlp.py", path])
    return json.loads(decoder.stdout)


def jq(path: Path, program: str) -> list[Any]:
    return [json.loads(line) for line in run(["jq", "-c", program, path]).stdout.split("\n")[:-1]]


def pprof_stacks(path: Path, sample_type: str, unit: str) -> Stacks:
    """As `go tool pprof` lists them, so no name may have a newline."""
    listing = run(["go", "tool", "pprof", "-traces", f"-sample_index={sample_type}",
                   f"-unit={unit}", path]).stdout
    stacks = Stacks()
    for trace in re.split(r"^-+\+-+\n", listing, flags=re.MULTILINE)[1:-1]:
        found = re.search(r"^ *(\d+)[a-zA-Z]*   (.*)", trace, re.MULTILINE | re.DOTALL)
        assert found, trace
        stacks[tuple(line.strip() for line in reversed(found[2].splitlines()))] += int(found[1])
    return Stacks(+stacks)


def speedscope(path: Path) -> Any:
    """The file, once it has passed speedscope's schema."""
    schema = REPOSITORY / "web/node_modules/speedscope/dist/release/file-format-schema.json"
    run(["/usr/bin/python3", "-m", "jsonschema", "-i", path, _installed(schema)])
    return json.loads(path.read_bytes())


@contextlib.contextmanager
def current_clickhouse(folder: Path) -> Iterator[str]:
    """The URL of the engine in chdb, which ClickHouse's makers publish."""
    node = _from_conda("node")
    env = {"NODE_PATH": str(_installed(CACHE / "chdb/node_modules"))}
    with Process([node, _SCRIPTS / "chdb_server.cjs", folder], env=env) as server:
        server.wait_for("http://")
        yield server.stdout.strip()


@contextlib.contextmanager
def firefox_profiler(path: Path) -> Iterator[Callable[..., Any]]:
    """Gives a function that runs a command of profiler-cli on the file, and returns its JSON."""
    cli = [_from_conda("node"), _installed(_SCRIPTS / "node_modules/.bin/profiler-cli")]
    # The folder holds a socket, whose path must be short.
    with tempfile.TemporaryDirectory() as sessions:
        env = {"PROFILER_CLI_NO_SYMBOLICATE": "1", "PROFILER_CLI_SESSION_DIR": sessions}

        def ask(*words: str, check: bool = True) -> Process:
            return run([*cli, *words, "--json", "--session", "test"], env=env, check=check)

        def is_loaded() -> bool:
            status = ask("status", check=False)
            assert "load failed" not in status.stdout + status.stderr, status
            return status.returncode == 0

        # In the foreground, since `load` detaches it and gives it only 500 ms to start.
        with Process([*cli, "--daemon", path, "--session", "test"], env=env) as daemon:
            daemon.wait_until(lambda: Path(sessions, "test.json").exists(), "its session")
            daemon.wait_until(is_loaded, "the profile")
            yield lambda *words: json.loads(ask(*words).stdout)
