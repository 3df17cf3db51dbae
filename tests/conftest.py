"""Fixtures of the end-to-end tests. A test reads:

    def test_finds_the_hot_method(runtime, record):
        profile = record(runtime.workload("Split", 2), "-i", "1ms")
        assert profile.stacks.share(runtime.method("Split.sixty")) > 50

`runtime`, `jvm` and `dotnet` run a test once for each runtime of that kind.
"""

import contextlib
import itertools
import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

from testbed import arm64, c_libraries, discovery
from testbed.crashing import Crasher
from testbed.daemon import DIRECT, Daemon
from testbed.hotwick import Hotwick
from testbed.paths import WORKLOADS
from testbed.probing import Probe
from testbed.process import Process, run
from testbed.profile import Profile


def pytest_addoption(parser):
    parser.addoption("--all-runtimes", action="store_true",
                     help="test every supported version, not only the installed JDK and .NET SDK")
    parser.addoption("--arm64", action="store_true",
                     help="record with the arm64 build, on arm64 runtimes, under qemu-user")


def pytest_configure(config):
    if config.getoption("arm64"):
        Hotwick.path = arm64.emulated(arm64.CLI)
        arm64.compile_for_arm64()
    os.environ.update(DIRECT)
    # As Ctrl-C does, this lets the fixtures end the processes that they started.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A background job ignores these two, and would pass that on to the programs under test.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)


def _parameter(name, runtime):
    if runtime is None:
        return pytest.param(None, id=name, marks=pytest.mark.skip(reason=f"{name} is absent"))
    return pytest.param(runtime, id=runtime.name)


def pytest_generate_tests(metafunc):
    everything = metafunc.config.getoption("all_runtimes")
    runtimes = discovery.every_version() if everything else discovery.defaults()
    if metafunc.config.getoption("arm64"):
        runtimes = arm64.runtimes(everything)
    for fixture, family in {"jvm": "jdk", "dotnet": "dotnet", "runtime": ""}.items():
        if fixture in metafunc.fixturenames:
            values = [_parameter(name, runtime) for name, runtime in runtimes.items()
                      if name.startswith(family)]
            # The session scope lets fixtures of any scope use a runtime.
            metafunc.parametrize(fixture, values, scope="session")


def _if_it_samples(runtime):
    if runtime.name == "jdk-8":
        pytest.skip("JDK 8 cannot sample allocations")
    return runtime


@pytest.fixture
def sampling_runtime(runtime):
    return _if_it_samples(runtime)


@pytest.fixture
def sampling_jvm(jvm):
    return _if_it_samples(jvm)


@pytest.fixture
def virtual_threads(jvm):
    if jvm.version < 21:
        pytest.skip("virtual threads came with JDK 21")


@pytest.fixture(scope="session")
def other_profiler(tmp_path_factory):
    """The environment in which another profiler has .NET's main slot."""
    library = tmp_path_factory.mktemp("profiler") / "other.so"
    run(["cc", "-shared", "-fPIC", "-o", library, WORKLOADS / "dotnet/other_profiler.c"])
    return {"CORECLR_ENABLE_PROFILING": "1", "CORECLR_PROFILER_PATH_64": str(library),
            "CORECLR_PROFILER": "{11111111-2222-3333-4444-555555555555}"}


@pytest.fixture
def on_musl(dotnet):
    launcher = c_libraries.musl_launcher(dotnet)
    if launcher is None:
        pytest.skip(f"NuGet did not give {dotnet.name} for musl")
    return lambda *workload: [launcher, *dotnet.workload(*workload)[1:]]


@pytest.fixture
def hotwick(tmp_path):
    return Hotwick(tmp_path)


@pytest.fixture
def public(hotwick):
    """A folder that anyone can write, with a copy of hotwick in it."""
    if os.geteuid() != 0:
        pytest.skip("only root can be two users")
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        for part in ("bin", "lib"):
            shutil.copytree(hotwick.path.parents[1] / part, Path(name) / part)
        Path(name).chmod(0o777)
        yield Path(name)


@pytest.fixture
def start(tmp_path):
    """Starts a command, waits for its `ready` text unless that is None, and ends it and its
    children after the test."""
    with contextlib.ExitStack() as processes:
        def start_process(command, *, ready="READY", env=None):
            process = processes.enter_context(Process(command, env=env, cwd=tmp_path))
            if ready is not None:
                process.wait_for(ready)
            return process

        yield start_process


@pytest.fixture
def crasher(start, tmp_path):
    return Crasher(start, tmp_path)


@pytest.fixture
def daemon(tmp_path):
    with Daemon(tmp_path) as daemon:
        yield daemon


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    """A daemon that has ended. On each installed runtime it has recorded the service "shop", whose
    version is the runtime's family, and the service "busy", with every event."""
    with contextlib.ExitStack() as running:
        daemon = running.enter_context(Daemon(tmp_path_factory.mktemp("recorded")))
        daemon.configure(events="cpu,wall,alloc,locks,exceptions", alloc_interval="128k")
        programs = [("shop", "Split", 600), ("busy", "Locks", 600), ("busy", "Ailing", "healthy")]
        runtimes = list(filter(None, discovery.defaults().values()))
        for (service, *workload), runtime in itertools.product(programs, runtimes):
            env = daemon.marked(service, f"service.version={runtime.family},a-b.c=it's \\%2C\"")
            command = ["sh", "-c", 'exec "$@" </dev/null', "sh", *runtime.workload(*workload)]
            running.enter_context(Process(command, env=env)).wait_for("READY")
        daemon.start()
        daemon.wait_for_metric("targets", len(programs) * len(runtimes), "recording")
        daemon.wait_for_segments(4 * len(programs) * len(runtimes))
        for event in ("alloc", "lock-holders", "exceptions"):
            daemon.process.wait_until(lambda: Profile(daemon.folder).collapsed("-e", event), event)
        daemon.stop()
    return daemon


@pytest.fixture
def probe(hotwick, start):
    """Sets a probe in a running process, as in `probe(target, "trace", "Cart.total")`."""
    def attach(target, *arguments):
        return Probe(start([hotwick.path, *arguments, "--json", "--pid", target.pid],
                           ready="hotwick: probing"))

    return attach


@pytest.fixture(params=["launched", "attached"])
def record(request, hotwick, start):
    """Records a workload to its end: once launched, and once attached when it is ready."""
    def attach(command, *options, env=None):
        target = start(command, env=env)
        profile = hotwick.attach(target, *options)
        target.wait(check=True)
        return profile

    return hotwick.launch if request.param == "launched" else attach


@pytest.fixture
def attach_first(hotwick, start, tmp_path):
    """Records all the work of a workload that waits for the end of its input."""
    def attach(command, *options, stdin="", env=None):
        target, output = start(command, env=env), tmp_path / "attached.wick"
        recorder = start([hotwick.path, "record", "-o", output, *options, "--pid", target.pid],
                         ready="recording")
        target.wait(stdin=stdin, check=True)
        recorder.wait(check=True)
        return Profile(output, target)

    return attach
