"""`--lines`: in every view, and where the lines of native code come from."""

import http.server
import json
import re
import shutil
import threading
from types import SimpleNamespace

import pytest

from testbed.hotwick import Hotwick
from testbed.paths import WORKLOADS
from testbed.probing import line_of
from testbed.process import run

SOURCE = WORKLOADS / "native" / "lines.c"


HEAVY, LIGHT = f"spin:{line_of(SOURCE, 'heavy')}", f"spin:{line_of(SOURCE, 'light')}"


def compile_library(output, build_id):
    run(["gcc", "-O2", "-g", "-gz", "-shared", "-fPIC", f"-Wl,--build-id=0x{build_id}", SOURCE,
         "-o", output])


@pytest.fixture(scope="module")
def recorded(jvm, tmp_path_factory):
    """A recording of a stripped library, and the files that might describe it."""
    folder = tmp_path_factory.mktemp("lines")
    files = SimpleNamespace(build_id="ab" * 20, **{
        name: folder / name for name in ("whole", "other_build", "debug", "stripped")})
    files.library = folder / "app" / "liblines.so"
    compile_library(files.whole, files.build_id)
    compile_library(files.other_build, "cd" * 20)
    run(["objcopy", "--only-keep-debug", files.whole, files.debug])
    run(["objcopy", "--strip-all", f"--add-gnu-debuglink={files.debug}", files.whole,
         files.stripped])
    files.library.parent.mkdir()
    shutil.copy(files.stripped, files.library)
    files.profile = Hotwick(folder).launch(jvm.workload("NativeLines", files.library, 0.6),
                                           "-i", "1ms")
    return files


@pytest.fixture
def files(recorded, monkeypatch):
    """With the library's folder as it was when it ran."""
    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)
    shutil.rmtree(recorded.library.parent)
    recorded.library.parent.mkdir()
    shutil.copy(recorded.stripped, recorded.library)
    return recorded


@pytest.fixture
def server(files, tmp_path):
    """A debuginfod server on loopback that has one file."""
    state = SimpleNamespace(requests=[], file=files.debug)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests.append(self.path)
            if self.path != f"/buildid/{files.build_id}/debuginfo":
                return self.send_error(404)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(state.file.read_bytes())

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as listener:
        state.env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{listener.server_port}",
                     "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache"), "no_proxy": "*"}
        threading.Thread(target=listener.serve_forever, args=[0.01]).start()
        yield state
        listener.shutdown()


def has_lines(hotwick, files, *options, env=None):
    export = hotwick.run("export", files.profile.path, "-f", "collapsed", "--lines", *options,
                         env=env)
    found = HEAVY in export.stdout
    assert found != bool(re.search("no line information for .*liblines.so", export.stderr))
    return found


def test_inlined_native_code_counts_on_the_line_of_its_call(files):
    shutil.copy(files.whole, files.library)
    stacks = files.profile.collapsed("--lines").under("spin*")
    assert stacks.total() > 300
    assert stacks.self_share(HEAVY) == pytest.approx(75, abs=10)
    assert stacks.self_share(HEAVY) + stacks.self_share(LIGHT) > 98
    assert stacks.share(f"Java_NativeLines_work:{line_of(SOURCE, 'call')}") == 100


def test_without_the_option_a_function_is_one_frame(files):
    shutil.copy(files.whole, files.library)
    stacks = files.profile.stacks.under("Java_NativeLines_work")
    assert len({name for name in stacks.frames() if name.startswith("liblines.so+")}) == 1
    assert not [name for name in files.profile.stacks.frames() if re.search(r":\d+$", name)]


def test_every_view_has_the_same_lines(hotwick, files, tmp_path):
    shutil.copy(files.whole, files.library)
    profile = files.profile
    heavy = profile.collapsed("--lines").where(lambda stack: stack[-1] == HEAVY).total()
    report = json.loads(hotwick.run("report", profile.path, "--lines", "--json").stdout)
    assert {method["name"]: method["self"] for method in report["methods"]}[HEAVY] == heavy
    assert HEAVY in hotwick.run("report", profile.path, "--lines").stdout
    events = map(json.loads, profile.export("jsonl", "--lines").splitlines())
    assert sum(event["weight"] for event in events if event["stack"][-1] == HEAVY) == heavy
    page = profile.export("html", "--lines")
    assert f'"{HEAVY}"' in page and f'"{SOURCE}"' in page

    whole = profile.collapsed("--lines", "--include", "spin")
    assert profile.collapsed("--lines", "--include", HEAVY) == whole.under(HEAVY) != whole

    hotwick.run("export", profile.path, "--lines", "-o", "cpu.pb.gz")
    top = run(["go", "tool", "pprof", "-top", "-lines", "-sample_index=samples",
               tmp_path / "cpu.pb.gz"]).stdout
    line = line_of(SOURCE, "heavy")
    assert re.search(rf"^ *{heavy} .* spin \S*lines.c:{line}$", top, re.MULTILINE)


def test_lines_come_only_from_the_build_that_ran(hotwick, files):
    linked = files.library.with_name(files.debug.name)
    assert not has_lines(hotwick, files)
    shutil.copy(files.other_build, linked)
    assert not has_lines(hotwick, files)
    shutil.copy(files.debug, linked)
    assert has_lines(hotwick, files)
    shutil.copy(files.other_build, files.library)
    assert not has_lines(hotwick, files)


def test_debuginfod_is_asked_only_with_its_option(hotwick, files, server):
    assert not has_lines(hotwick, files, env=server.env)
    assert server.requests == []
    assert has_lines(hotwick, files, "--debuginfod", env=server.env)


def test_debuginfod_is_not_believed_about_another_build(hotwick, files, server):
    server.file = files.other_build
    assert not has_lines(hotwick, files, "--debuginfod", env=server.env)


@pytest.mark.parametrize("options, advice", [([], "add --lines"),
                                             (["--lines"], "set DEBUGINFOD_URLS")])
def test_debuginfod_says_what_it_lacks(hotwick, files, options, advice):
    report = hotwick.run("report", files.profile.path, "--debuginfod", *options, check=False)
    assert report.returncode == 2 and advice in report.stderr
