"""Pyroscope and OTLP, against receivers that hold the daemon to their rules."""

import gzip
import threading
import time

import pytest

from testbed.otlp import read_otlp
from testbed.process import run
from testbed.profile import Profile, Stacks
from testbed.readers import decode_otlp
from testbed.receivers import Reply, read_push, serve

INTERVAL_NS = 5_000_000
CPU_TYPE = "process_cpu:cpu:nanoseconds:cpu:nanoseconds"
BACKENDS = pytest.mark.parametrize("backend", ["pyroscope", "otlp"])


def scaled(stacks, factor):
    return Stacks({stack: count * factor for stack, count in stacks.items()})


@pytest.fixture
def push(daemon):
    """Sends segments to a server that gives these replies, and then takes all."""
    def send(backend, segments, *replies, more=""):
        requests, script = [], list(replies)

        def answer(request):
            requests.append(request)
            return script.pop(0) if script else Reply()

        daemon.spool(backend, segments)
        with serve(answer) as url:
            daemon.configure(rest=f'[{backend}]\nurl = "{url}"\n{more}')
            daemon.start({"SECRET": "hush-hush"})
            daemon.wait_until_sent()
        return requests

    return send


@pytest.fixture(scope="module")
def segment(recorded):
    return max(recorded.folder.glob("shop/*.wick"), key=lambda path: path.stat().st_size)


def test_pyroscope_gets_every_sample_once(push, recorded):
    requests = push("pyroscope", recorded.segments(), more='tenant = "a"\ntoken_env = "SECRET"')
    assert {(each.headers["x-scope-orgid"], each.headers["authorization"])
            for each in requests} == {("a", "Bearer hush-hush")}
    pushes = list(map(read_push, requests))
    assert len({each.id for each in pushes}) == len(pushes)
    assert len({(str(each.labels), each.time_ms) for each in pushes}) == len(pushes)
    assert {each.labels["service_name"] for each in pushes} == {"shop", "busy"}
    assert {each.labels["a_b_c"] for each in pushes} == {"it's \\,\""}
    for kind, event, factor in [(CPU_TYPE, "cpu", INTERVAL_NS),
                                ("memory:alloc_space:bytes:space:bytes", "alloc", 1),
                                ("mutex:delay:nanoseconds:contentions:count", "locks", 1)]:
        got = sum((each.stacks.get(kind, Stacks()) for each in pushes), Stacks())
        assert got == scaled(Profile(recorded.folder).collapsed("-e", event), factor) != Stacks()


def test_a_large_segment_is_fitted_to_pyroscopes_limits(jvm, push, hotwick, tmp_path):
    profile = hotwick.launch(jvm.workload("Deep", 1, 1200), "-i", "1ms")
    large = hotwick.launch(jvm.workload("Split", 2.5), "-i", "100us")
    for run_id, each in enumerate((profile, large)):
        each.path = each.path.rename(tmp_path / f"{time.time_ns() // 10**6}_{run_id:016x}-0_1.wick")
    pushes = list(map(read_push, push("pyroscope", [profile.path, large.path])))
    stacks = sum((each.stacks[CPU_TYPE] for each in pushes), Stacks())
    assert stacks.total() == profile.report["cpu_ns"] + large.report["cpu_ns"]
    assert max(map(len, profile.stacks)) > 1000 == max(map(len, stacks))
    assert len(pushes) > 2


def test_a_collector_gets_every_sample_once(push, segment, tmp_path):
    profiles, ids = [], set()
    for request in push("otlp", [segment]):
        assert request.path == "/v1development/profiles"
        assert request.headers["content-type"] == "application/x-protobuf"
        (tmp_path / "request").write_bytes(gzip.decompress(request.body))
        profiles += read_otlp(tmp_path / "request")
        (resource,) = decode_otlp(tmp_path / "request")["resource_profiles"]
        ids |= {each["profile_id"] for each in resource["scope_profiles"][0]["profiles"]}
    assert len(ids) == len(profiles) > 1 and {len(each) for each in ids} == {24}
    for kind in ("cpu", "wall"):
        (profile,) = (each for each in profiles if each.sample_type == f"{kind}/nanoseconds")
        assert profile.stacks() == scaled(Profile(segment).collapsed("-e", kind), INTERVAL_NS)
        assert profile.resource["service.name"] == "shop" and profile.resource["service.version"]


@BACKENDS
def test_only_the_request_that_failed_is_repeated_and_not_too_soon(backend, push, segment, daemon):
    requests = push(backend, [segment], Reply(), Reply(429, headers={"Retry-After": "2"}), None)
    bodies = [each.body for each in requests]
    assert bodies[1] == bodies[2] == bodies[3] and len(set(bodies)) == len(bodies) - 2
    assert requests[2].time - requests[1].time >= 2
    assert daemon.metric("segments_sent_total") == 1


@pytest.mark.parametrize("backend, reply, kept", [
    ("otlp", Reply(400, b"no"), False), ("otlp", Reply(500), False), ("otlp", Reply(503), True),
    ("otlp", Reply(200, b"\x0a\x06\x08\x01\x12\x02no"), False),
    ("pyroscope", Reply(400, b"no"), False), ("pyroscope", Reply(401, b"bad hush-hush"), True)])
def test_a_refusal_is_retried_as_its_protocol_says(backend, reply, kept, push, segment, daemon):
    bodies = [each.body for each in push(backend, [segment], reply, more='token_env = "SECRET"')]
    assert (bodies[0] == bodies[1]) == kept
    assert daemon.metric("segments_dropped_total", "rejected") == (0 if kept else 1)
    daemon.stop()
    assert backend in daemon.process.stderr and "hush" not in daemon.process.stderr


def test_what_is_too_old_for_pyroscope_is_counted(push, segment, daemon, tmp_path):
    old = tmp_path / f"{time.time_ns() // 10**6 - 3_700_000}_{1:016x}-0_1.wick"
    old.write_bytes(segment.read_bytes())
    assert push("pyroscope", [old]) == []
    assert daemon.metric("segments_dropped_total", "too_old") == 1


@BACKENDS
def test_a_restart_goes_on_where_the_last_daemon_was_killed(backend, daemon, segment):
    bodies, held = [], threading.Event()

    def answer(request):
        bodies.append(request.body)
        if len(bodies) != 2:
            return Reply()
        daemon.kill()
        return held.set()

    daemon.spool(backend, [segment])
    with serve(answer) as url:
        daemon.configure(rest=f'[{backend}]\nurl = "{url}"')
        daemon.start()
        assert held.wait(180)
        daemon.start()
        daemon.wait_until_sent()
    assert bodies[1] == bodies[2] and len(set(bodies)) == len(bodies) - 1


def test_a_server_that_never_answers_holds_up_nothing(runtime, daemon, start):
    released = threading.Event()
    start(runtime.workload("Split", 600), env=daemon.marked())
    with serve(lambda _: released.wait(180) and None) as url:
        daemon.configure(rest=f'[otlp]\nurl = "{url}"')
        daemon.start()
        daemon.wait_for_metric("spool_segments", 3)
        daemon.stop()
        released.set()
    assert "wait in the spool" in daemon.process.stderr
    assert Profile(daemon.folder).report["lost"]["dropped"] == 0


def test_tls_is_verified(daemon, segment, tmp_path):
    certificate = tmp_path / "server.pem"
    run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
         "-nodes", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1",
         "-keyout", certificate, "-out", certificate])
    requests = []
    daemon.spool("otlp", [segment])
    with serve(lambda request: requests.append(request) or Reply(), certificate) as url:
        daemon.configure(rest=f'[otlp]\nurl = "{url}"')
        daemon.start()
        daemon.process.wait_for("certificate")
        assert requests == []
        daemon.configure(rest=f'[otlp]\nurl = "{url}"\nca_file = "server.pem"')
        daemon.start()
        daemon.wait_until_sent()
    assert requests != []
