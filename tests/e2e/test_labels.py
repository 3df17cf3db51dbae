"""Labels on samples and names for generated code, through the files of api/."""

import json
import re
from collections import Counter

import pytest

from testbed.hotwick import Hotwick
from testbed.otlp import read_otlp
from testbed.paths import REPOSITORY, WORKLOADS
from testbed.process import run
from testbed.profile import Profile
from testbed.readers import sqlite

API = REPOSITORY / "api"
CART, PAY = ("--label", "endpoint=/cart"), ("--label", "endpoint=/p*")
ODD_KEY, ODD_VALUE = "</script><b>", "\x1b[2J\"');--\n<img src=x onerror=alert(1)>"


def labels_under(runtime, events, method):
    """The labels of each event that has the method in its stack, as many times as it weighs."""
    return [event.get("labels", {}) for event in events
            if runtime.method(f"Endpoints.{method}") in event["stack"]
            for _ in range(event["weight"] if event["type"] in ("cpu", "wall") else 1)]


def check_requests(runtime, profile):
    events = profile.events("cpu")
    for method, endpoint, trace in (("cart", "/cart", "ca"), ("pay", "/pay", "ba")):
        labels = labels_under(runtime, events, method)
        known = [each for each in labels if each]
        assert len(labels) > 50 and len(known) > 0.97 * len(labels)
        for each in known:
            assert each == {"endpoint": endpoint, "span_id": each["span_id"],
                            "trace_id": trace + each["span_id"].zfill(30)}
        assert len({each["span_id"] for each in known}) > 20
    cart, pay = (profile.collapsed(*only).total() for only in (CART, PAY))
    assert 100 * cart / (cart + pay) == pytest.approx(profile.target.figures["cart"], abs=5)
    assert profile.target.figures["cart"] == pytest.approx(75, abs=5)
    chores = labels_under(runtime, events, "chore")
    assert len(chores) > 10
    return chores


@pytest.fixture(scope="module")
def pool(runtime, tmp_path_factory):
    hotwick = Hotwick(tmp_path_factory.mktemp("pool"))
    return hotwick.launch(runtime.workload("Endpoints", "pool", 1.5), "-i", "1ms")


def test_a_launch_tells_endpoints_apart_on_a_shared_pool(runtime, pool):
    assert not any(check_requests(runtime, pool))


def test_so_does_an_attach(runtime, start, hotwick):
    flags = ["-Xcheck:jni"] if runtime.family == "jdk" else []
    target = start(runtime.workload("Endpoints", "pool", 2, flags=flags))
    target.wait_for_cpu(0.3)
    profile = hotwick.attach(target, "-i", "1ms")
    target.wait(check=True)
    assert not any(check_requests(runtime, profile))
    assert "JNI" not in target.stdout.partition("READY")[2] + target.stderr


def test_the_api_finds_an_agent_between_two_attaches(runtime, start, hotwick):
    target = start(runtime.workload("Endpoints", "late", 600), ready="WAITING")
    assert "labels" not in hotwick.attach(target, "-d", "50ms").report
    target.write("\n")
    target.wait_for_cpu(0.3)
    with hotwick.recording(target, "-i", "1ms") as profile:
        target.wait_for_cpu(0.3)
    assert profile.collapsed(*CART).total() > 50
    assert "native" not in target.stderr  # From JDK 24 on, a library's method would warn.


@pytest.mark.parametrize("collector", ["G1", "Z"])
@pytest.mark.usefixtures("virtual_threads")
def test_labels_stay_with_a_virtual_thread(jvm, record, collector):
    command = jvm.workload("Endpoints", "virtual", 2, flags=[f"-XX:+Use{collector}GC"])
    profile = record(command, "-i", "1ms", "-e", "cpu,wall")
    assert not any(check_requests(jvm, profile))
    parked = [event for event in profile.events("wall") if "virtual threads" in event["thread"]]
    found = Counter(each.get("endpoint") for each in labels_under(jvm, parked, "request"))
    assert found["/cart"] and found["/pay"] and found[None] < found.total() / 10


def test_labels_follow_an_await(dotnet, record):
    profile = record(dotnet.workload("Endpoints", "async", 1.5), "-i", "1ms")
    chores = Counter(map(str, check_requests(dotnet, profile)))
    assert set(chores) - {"{}"} == {str({"kind": "chore"})} and chores["{}"] < chores.total() / 10


def test_every_event_has_labels(runtime, record):
    heap = [] if runtime.name == "jdk-8" else ["alloc"]
    profile = record(runtime.workload("Endpoints", "events", 1), "-i", "2ms", "-e",
                     ",".join(["cpu", "wall", "locks", "exceptions", *heap]))
    cases = [(kind, "cartEvents", "/cart") for kind in ("wall", "exception", "lock_holder", *heap)]
    for kind, method, endpoint in [*cases, ("wall", "payEvents", "/pay"),
                                   ("lock", "payEvents", "/pay")]:
        found = Counter(each.get("endpoint")
                        for each in labels_under(runtime, profile.events(kind), method))
        assert set(found) - {None} == {endpoint} and found[endpoint] > 0.8 * found.total(), kind
    # Its label is older than an attach, and it never runs again.
    asleep = profile.collapsed("-e", "wall", "--label", "role=sleeper").total()
    assert asleep > 0.8 * profile.collapsed("-e", "wall", "--thread", "sleeper").total() > 0
    for event in ("wall", "exceptions", *heap):
        assert 0 < profile.collapsed("-e", event, *CART).total() == sum(
            sum(sample.values) for sample in otlp_samples(profile, "-e", event)
            if sample.attributes.get("endpoint") == "/cart") // (2e6 if event == "wall" else 1)


def test_no_sample_has_half_a_label_or_that_of_an_ended_thread(runtime, hotwick):
    events = hotwick.launch(runtime.workload("Endpoints", "storm", 1), "-i", "250us").events("cpu")
    labels = labels_under(runtime, events, "flip")
    for key, whole in (("run", {"a" * 100, "b" * 60}), ("trace_id", {"f" * 32, "1" * 32}),
                       ("span_id", {"f" * 16, "1" * 16})):
        assert {each[key] for each in labels if key in each} == whole
    assert all(each["trace_id"][0] == each["span_id"][0] for each in labels if "span_id" in each)
    chores = labels_under(runtime, events, "chore")
    assert chores and not any(chores)


def test_a_probes_hits_have_labels(runtime, start, hotwick, tmp_path):
    target = start(runtime.workload("Endpoints", "pool", 600))
    hotwick.run("trace", runtime.method("Endpoints.pay"), "--args", "--limit", 5, "-o", "hits.wick",
                "--pid", target.pid)
    hits = Profile(tmp_path / "hits.wick").events("hit")
    assert {hit["labels"]["endpoint"] for hit in hits} == {"/pay"}


def otlp_samples(profile, *options):
    path = profile.path.with_suffix(".otlp")
    profile.export("otlp", "-o", path, *options)
    (only,) = read_otlp(path)
    return only.samples


def pprof_tags(profile, key):
    """Samples by the label's value, as `go tool pprof` counts them."""
    path = profile.path.with_suffix(".pb.gz")
    profile.export("pprof", "-o", path)
    listing = run(["go", "tool", "pprof", "-tags", "-sample_index=samples", path]).stdout
    (part,) = (part for part in listing.split("\n\n") if part.lstrip().startswith(f"{key}: Total"))
    return {value: float(count) for count, value in re.findall(r"([\d.]+) *\(.*?\): (.*)", part)}


def test_exports_carry_labels(pool):
    def by_label(key):
        counts: Counter[str] = Counter()
        for event in pool.events("cpu"):
            counts[event.get("labels", {}).get(key)] += event["weight"]
        return {value: count for value, count in counts.items() if value}

    endpoints, spans = by_label("endpoint"), by_label("span_id")
    assert endpoints["/cart"] == pool.collapsed(*CART).total()
    assert pprof_tags(pool, "endpoint") == endpoints and pprof_tags(pool, "span_id") == spans
    imported = Profile(pool.path.with_suffix(".pb.gz"))
    assert imported.collapsed(*PAY) == pool.collapsed(*PAY)

    linked: Counter[str] = Counter()
    for sample in otlp_samples(pool):
        assert not {"trace_id", "span_id"} & set(sample.attributes)
        if sample.link:
            assert sample.link[0][2:] == sample.link[1].zfill(30)
            linked[sample.link[1]] += sum(sample.values) // 1_000_000
    assert linked == spans

    database = pool.path.with_suffix(".db")
    pool.export("sqlite", "-o", database)
    rows = sqlite(database, "SELECT value, sum(weight) AS weight FROM samples JOIN labels "
                            "USING (label_set_id) WHERE key = 'endpoint' GROUP BY value")
    assert {row["value"]: row["weight"] for row in rows} == endpoints


def test_views_show_and_choose_labels(runtime, pool, hotwick):
    cart, pay = (pool.collapsed(*only).total() for only in (CART, PAY))
    report = hotwick.run("report", pool.path).stdout
    assert re.search(r"% +endpoint +[\d.]+% /cart, [\d.]+% /pay", report)
    endpoint, traces, _ = pool.report["labels"]["keys"]
    assert endpoint["values"][:2] == [{"value": "/cart", "total": cart},
                                      {"value": "/pay", "total": pay}]
    one = traces["values"][0]
    assert pool.collapsed("--label", f"trace_id={one['value']}").total() == one["total"]
    assert pool.collapsed(*CART, *PAY).total() == cart + pay
    assert not pool.collapsed(*PAY, "--label", "trace_id=ca*")
    assert (pool.collapsed("--label", "endpoint=*") + pool.collapsed("--label", "endpoint=")
            == pool.stacks)

    changes = hotwick.run("diff", pool.path, pool.path, *PAY, "--json").stdout
    assert runtime.method("Endpoints.cart") not in changes and str(pay) in changes
    empty = hotwick.run("report", pool.path, "--label", "endpiont=/cart")
    assert "no sample passes" in empty.stderr and re.search("endpoint=.*/pay", empty.stderr)
    assert "hardly uses the CPU" not in empty.stdout
    refusal = hotwick.run("report", pool.path, "--label", "cart", check=False)
    assert refusal.returncode == 2 and "KEY=GLOB" in refusal.stderr


def test_top_shows_one_endpoint(runtime, start, hotwick):
    target = start(runtime.workload("Endpoints", "pool", 600))
    views = hotwick.run("top", "--pid", target.pid, "-d", "1s", "-i", "1ms", "--json", "--rows",
                        1000, *PAY).stdout
    names = {method["name"] for method in json.loads(views.splitlines()[-1])["methods"]}
    assert runtime.method("Endpoints.pay") in names
    assert not names & {runtime.method("Endpoints.cart"), runtime.method("Endpoints.chore")}


def test_odd_labels_stay_text_and_losses_are_counted(runtime, hotwick):
    profile = hotwick.launch(runtime.workload("Endpoints", "hostile", 0.3), "-i", "2ms")
    expected = {ODD_KEY: ODD_VALUE, "thread": "mine", "thread.name": "mine too",
                "long": "x" + "é" * 63, **{f"key{n}": "value" for n in range(4, 8)}}
    assert labels_under(runtime, profile.events("cpu"), "cart")[-1] == expected
    assert re.search(r"\b4 refused .*; 1 cut", profile.notes)
    shown = [hotwick.run("report", profile.path, *options) for options in ([], ["--label", "a=b"])]
    assert ODD_KEY in shown[0].stdout and ODD_KEY in shown[1].stderr
    assert not any("\x1b" in each.stdout + each.stderr for each in [*shown, profile.target])
    assert pprof_tags(profile, "label.thread").keys() == {"mine"}
    assert any(sample.attributes.get("label.thread.name") == "mine too"
               and sample.attributes[ODD_KEY] == ODD_VALUE for sample in otlp_samples(profile))
    hotwick.export_all(profile.path)
    page = (profile.path.parent / "exported-html").read_text()
    assert ODD_KEY not in page and "<img src=x" not in page


def test_an_unloaded_copy_of_the_class_leaves_no_false_losses(jvm, hotwick):
    profile = hotwick.launch(jvm.workload("Endpoints", "reloads", 0.3))
    assert "refused" not in profile.notes and "cut" not in profile.notes


def test_reloaded_copies_of_the_class_do_not_use_up_pthread_keys(dotnet, hotwick):
    profile = hotwick.launch(dotnet.workload("Endpoints", "reloads", 0))
    assert profile.target.figures["hubs"] == 17 and "over 16 copies" in profile.notes


@pytest.fixture(scope="session")
def generator(tmp_path_factory):
    library = tmp_path_factory.mktemp("generator") / "generator.so"
    run(["cc", "-O2", "-shared", "-fPIC", f"-I{API}", "-o", library,
         WORKLOADS / "native/generator.c"])
    return library


@pytest.mark.emulated
def test_generated_code_has_the_name_that_it_had_then(runtime, record, generator):
    other_keys = 0 if record.__name__ == "launch" else 40
    profile = record(runtime.workload("Generator", generator, 1, other_keys), "-i", "1ms")
    before, after = (profile.stacks.under(runtime.method(f"Generator.{method}"))
                     for method in ("before", "after"))
    for calls in (("run", "jit.leaf"), ("run", "jit.outer", "jit.leaf"), ("run", "jit.pushes")):
        assert before.share_where(lambda stack: stack[-len(calls):] == calls) > 20
    assert before.rooted_share() > 99 and before.share("jit.second") == 0
    assert after.share("jit.second") > 50
    assert after.share("jit.leaf") == after.share("jit.pushes") == 0
    labels = [event.get("labels") for event in profile.events("cpu")
              if event["stack"][-1].startswith("jit.")]
    whole = {"language": "c", "trace_id": b"0123456789abcdef".hex(), "span_id": b"01234567".hex()}
    assert labels.count(whole) > 0.97 * len(labels)


def test_the_wrappers_need_no_agent(runtime):
    program = run(runtime.workload("Endpoints", "hostile", 0))
    assert (program.stdout, program.stderr) == ("READY\n", "")
