"""Names are data: through report, diff and every export, none breaks a format or moves a cursor."""

import json
import re
import subprocess
from collections import Counter
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import Path

import pytest

from testbed import discovery, readers
from testbed.hotwick import Hotwick
from testbed.otlp import read_otlp
from testbed.paths import HOTWICK
from testbed.process import run

HAZARDS = {
    "quotes": b"\"'`\\",
    "sql": b"'); DROP TABLE cpu; --",
    "formats": b"{} {0:>9} %s%n",
    "semicolons": b";x 7;",
    "newlines": b"\nINJECTED 7\r\n\t",
    "controls": b"\0\a\b\v\f\x7f",
    "escapes": b"\x1b[2J\x1b]0;x\a\x1bc",
    "unicode controls": "\x9b2J\x85\u2028\u202e".encode(),
    "not UTF-8": b"\xff\x9b\xc0\x80\xed\xa0\x80\xf0",
    "markup": b"</script><img src=x><!--&lt;",
    "emoji": "🔥👩‍💻名".encode(),
    "length": "é<\x1b".encode() * 400,
}
CONTROL = "[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"
EVENTS = ["cpu", "alloc", "live", "wall", "locks", "lock-holders", "exceptions", "runtime"]
# As the workload Hostile has them.
NAME = "\"q' \\ &amp \n\t\x1bc\x9b2J\u202e 🔥"
TEXT = NAME + ";\r\x1b[2J</script><img src=x>"


@dataclass
class Names:
    """A byte that is not UTF-8 is a surrogate, as in Python's file names."""
    methods: set[str]
    types: set[str]
    threads: set[str]
    messages: set[str]


def details_of(text):
    """Of a crash, and of running out of memory."""
    def members(names):
        return dict.fromkeys(names.split(), text)

    return json.dumps({
        **members("signal_name code address pc evidence missing ended_by"),
        "registers": {text: text}, "instruction": members("bytes text"),
        "libraries": [members("path build_id start end")],
        "sites": [{**members("type place"), "stack": [text]}]})


def write_recording(path, hazards, samples=200, throws=90_000, start=b"a", dies=False):
    """Every text of every record has a hazard. `samples` are those of the hostile method."""
    lines = [["events", 1, 1024, 1, 15]]
    for index, hazard in enumerate(hazards):
        text, waiter, holder = start + hazard + b"z", 2 * index, 2 * index + 1
        main, method, kind, native, broken, chromes = range(6 * index, 6 * index + 6)
        lines += [["process", "hotspot", text, text, text, text], *[["thread", text]] * 2,
                  ["frame", f"App.main{index}", 0, 4, "", "", 0],
                  ["frame", b"App." + text, 0, 4, "", text, 7],
                  ["frame", b"Type" + text, 5, 0, "", "", 0], ["frame", text, 1, 0, text, "", 0],
                  ["frame", b"[broken: " + text + b"]", 4, 0, "", "", 0],
                  ["frame", "Profile", 1, 0, b"/lib/" + text, "", index],
                  *[["sample", waiter, 1, main, method]] * samples,
                  *[["sample", holder, 1, main]] * 60,
                  *[["sample", holder, 1, broken, chromes, native]] * 40,
                  *(["alloc", waiter, 250 * n, 1 << 20, 1 << 20, n, n, main, method, kind]
                    for n in range(1, 41)),
                  *(["sweep", 250 * n + 1, n, 1024, n << 20, n + 1] for n in range(1, 41)),
                  ["census", text, 40, 40 << 20], ["path", 1, 40, text, 1, text, 2],
                  ["walk", 11_000, 5, ""]]

        def event(kind, thread, texts, *frames, at=1000, lasts=0, weight=1, numbers=("", "", "")):
            lines.append(["event", kind, thread, at, lasts, weight, *(texts + ["", ""])[:3],
                          *numbers, *frames])

        tids = [3 * index + 102, 3 * index + 103]
        event("wall", waiter, ["blocked", text], main, method, lasts=9000, weight=900)
        event("wall", holder, [text, text], main, method, lasts=9000, weight=900)
        for lock in (0, 1):  # A deadlock.
            event("lock", waiter + lock, [text], main, method, lasts=11_000, weight=11 * 10**9,
                  numbers=(lock + 1, tids[1 - lock], 1))
        event("lock_holder", holder, [text], main, method, weight=9 * 10**9, numbers=(1, 1, ""))
        event("exception", waiter, [b"Type" + text, text, text], main, method, kind, weight=throws)
        for at in (1000, 2000):  # They overlap.
            event("gc", waiter, [text] * 3, at=at, lasts=3000, numbers=(3 * 10**9, 9, 1))
            event("counter", waiter, [text], at=at, numbers=(at, "", ""))
        for other in ("pause", "compile", "resource_exhausted", "lost", "class_load"):
            event(other, waiter, [text, text], lasts=5)
        if dies:
            details = details_of(text.decode(errors="replace"))
            for ending in ("thread_at_crash", "out_of_memory", "save", "crash"):
                event(ending, waiter, [text, text, details], main, method, native, at=5000)

    def spell(field):
        raw = field if isinstance(field, bytes) else str(field).encode()
        return raw.replace(b"\n", b"\x1e").replace(b"\t", b"\x1f")

    subprocess.run([HOTWICK.parents[1] / "web" / "write_recording", path], check=True,
                   input=b"".join(b"\t".join(map(spell, line)) + b"\n" for line in lines))
    return path


def harmless(output):
    """The text of bytes that a terminal would only print."""
    text = output.decode()
    assert not re.findall(f".{{0,40}}{CONTROL}", "".join(text.split("\n"))), "a control character"
    assert not re.search(r"^\s*INJECTED", text, re.MULTILINE), "a name began a line"
    return text


def shown(*arguments, status=0):
    ended = subprocess.run([HOTWICK, *arguments], capture_output=True, timeout=60)
    assert ended.returncode == status, harmless(ended.stderr)
    harmless(ended.stderr)
    return harmless(ended.stdout)


def kept(name):
    return re.sub("[\udc80-\udcff]", "\ufffd", name)


def spelled(name):
    def escape(found):
        code = ord(found[0])
        short = {9: r"\t", 10: r"\n", 13: r"\r"}
        if code < 0x80 or code >= 0xdc80:
            return short.get(code, rf"\x{code & 0xff:02x}")
        return rf"\u{code:04x}"

    return re.sub(f"{CONTROL}|[\udc80-\udcff]", escape, name)


def tags_of(page):
    tags = Counter()
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.update([(tag, *dict(attributes))])
    parser.feed(harmless(page.read_bytes()))
    return tags


@pytest.fixture(scope="module")
def tame(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tame")
    return [write_recording(folder / f"{n}.wick", [b"-"], n) for n in (200, 2000)]


@pytest.mark.parametrize("hazard", HAZARDS.values(), ids=HAZARDS)
def test_report_and_diff_only_print_a_name(hazard, tame, tmp_path):
    text = (b"a" + hazard + b"z").decode(errors="surrogateescape")
    before, after = (write_recording(tmp_path / f"{n}.wick", [hazard], n) for n in (200, 2000))
    for options in [[], ["--lines"], *(["-e", event] for event in EVENTS)]:
        screen = shown("report", before, *options)
        # A long name is cut at one end.
        assert spelled(text)[:3] in screen or spelled(text)[-3:] in screen, options
    report = json.loads(shown("report", before, "--json"))
    assert report["methods"][0]["name"] == kept(f"App.{text}")
    assert report["threads"][0]["name"] == kept(text)
    assert report["exceptions"]["sites"][0]["messages"][0]["text"] == kept(text)
    assert report["live"]["sites"][0]["type"] == kept(f"Type{text}")

    for event in EVENTS[:-1]:
        shown("diff", before, after, "-e", event)
    gate = ["diff", before, after, "--fail-above", "1%"]
    assert "Rose" in shown(*gate, "-o", tmp_path / "diff.html", status=3)
    assert json.loads(shown(*gate, "--json", status=3))["over_limit"][0] == kept(f"App.{text}")
    shown("diff", *tame, "-o", tmp_path / "tame.html")
    assert tags_of(tmp_path / "diff.html") == tags_of(tmp_path / "tame.html")


@pytest.mark.parametrize("hazard", HAZARDS.values(), ids=HAZARDS)
def test_the_views_of_a_crash_only_print_its_texts(hazard, tmp_path):
    text = (b"a" + hazard + b"z").decode(errors="surrogateescape")
    path, plain = (write_recording(tmp_path / f"{n}.wick", [each], dies=True)
                   for n, each in enumerate((hazard, b"-")))
    for options in ([], ["-e", "crash"], ["-e", "cpu"]):
        assert shown("report", path, *options).startswith("! Process 101 crashed")
    [crash] = json.loads(shown("report", path, "--json"))["crashes"]
    assert crash["message"] == kept(text) and crash["stack"][-1] == kept(text)
    lines = shown("export", path, "-f", "jsonl", "-e", "crash").split("\n")[:-1]
    assert [json.loads(line)["stack"] for line in lines] == [crash["stack"]] * 4
    for each in (path, plain):
        shown("export", each, "-o", each.with_suffix(".html"))
    assert tags_of(path.with_suffix(".html")) == tags_of(plain.with_suffix(".html"))


# Each of these reads an export back, and gives None for the names that its format does not hold.

def read_collapsed(export):
    def lines(*options):
        return [re.fullmatch(r"(.+) \d+", line)[1].split(";") for line in
                harmless(export("--threads", *options).read_bytes()).split("\n")[:-1]]

    with readers.firefox_profiler(export()) as ask:
        functions = ask("thread", "functions", "--limit", "0", "--include-idle")["functions"]
    throws = lines("-e", "exceptions")
    # It takes what comes before a "!" for a library.
    return Names({each["nameWithLibrary"] for each in functions}, {stack[-1] for stack in throws},
                 {stack[0].rpartition(" (tid")[0] for stack in throws}, None)


def read_jsonl(export):
    harmless(export().read_bytes())
    throws = readers.jq(export(), 'select(.type == "exception")')
    return Names({name for throw in throws for name in throw["stack"]},
                 *({throw.get(key) for throw in throws} for key in ("name", "thread", "message")))


def read_pprof(export):
    # Its listings do not quote names, so each is looked up in one.
    listing = subprocess.run(["go", "tool", "pprof", "-raw", export("-e", "exceptions")],
                             capture_output=True, check=True).stdout.decode()
    return Names(listing, listing, listing, None)


def read_speedscope(export):
    path = export("-e", "exceptions")
    harmless(path.read_bytes())
    file = readers.speedscope(path)
    frames = {frame["name"] for frame in file["shared"]["frames"]}
    return Names(frames, frames,
                 {thread["name"].rpartition(" (pid")[0] for thread in file["profiles"]}, None)


def read_chrome(export):
    ends = {}
    for event in json.loads(harmless(export().read_bytes()))["traceEvents"]:
        if event["ph"] == "X":
            assert round(event["ts"], 3) >= ends.get(event["tid"], 0), "slices of a row overlap"
            ends[event["tid"]] = round(event["ts"] + event["dur"], 3)
    with readers.firefox_profiler(export()) as ask:
        markers = ask("profile", "markers", "--limit", "100000")["markers"]
    throws = [marker for marker in markers if marker["category"] == "exception"]
    return Names({marker["name"] for marker in markers},
                 {throw["name"].removeprefix("exception: ") for throw in throws},
                 {throw["threadName"] for throw in throws},
                 {throw["data"]["detail"] for throw in throws})


def read_otlp_names(export):
    samples = [sample for profile in read_otlp(export()) for sample in profile.samples]
    frames = {frame["name"] for sample in samples for frame in sample.frames}
    return Names(frames, frames, {each.attributes.get("thread.name") for each in samples}, None)


def read_sqlite(export):
    database = export()
    tables = readers.sqlite(database, "SELECT name FROM sqlite_master WHERE type != 'index'")
    everything = "".join(f"SELECT * FROM {table['name']};" for table in tables)
    harmless(subprocess.run(["sqlite3", "-init", "/dev/null", "-bail", database, everything],
                            capture_output=True, check=True).stdout)
    return Names(*({row["name"] for row in readers.sqlite(database, query)} for query in [
        "SELECT method AS name FROM hot_methods", "SELECT name FROM exception",
        "SELECT thread AS name FROM threads", "SELECT message AS name FROM exception"]))


def read_jfr(export):
    jdk = next(runtime for name, runtime in discovery.defaults().items() if name.startswith("jdk"))
    printed = run([jdk.tool("jfr"), "-J-Dfile.encoding=UTF-8", "-J-Dstdout.encoding=UTF-8", "print",
                   "--json", "--events", "jdk.JavaExceptionThrow", export()]).stdout
    throws = [event["values"] for event in json.loads(printed)["recording"]["events"]]
    methods = [frame["method"] for throw in throws for frame in throw["stackTrace"]["frames"]]
    # In the name of a class, "/" stands for ".".
    return Names(*({name.replace("/", ".") for name in names if name} for names in [
        (f"{method['type']['name']}.{method['name']}" for method in methods),
        (throw["thrownClass"]["name"] for throw in throws),
        (throw["eventThread"]["javaName"] for throw in throws),
        (throw["message"] for throw in throws)]))


# By format: its reader, and how it spells a name.
FORMATS = {
    "collapsed": (read_collapsed, lambda name: spelled(name).replace(";", ":")),
    "jsonl": (read_jsonl, kept),
    "pprof": (read_pprof, kept),
    "jfr": (read_jfr, lambda name: kept(name).replace("/", ".")),
    "speedscope": (read_speedscope, kept),
    "chrome": (read_chrome, kept),
    "otlp": (read_otlp_names, kept),
    "sqlite": (read_sqlite, spelled),
}


def check_export(recording: Path, form: str, expected: Names):
    def export(*options):
        output = recording.with_suffix(f".{form}")
        shown("export", recording, "-f", form, "-o", output, *options)
        return output

    read, spell = FORMATS[form]
    for kind, names in vars(read(export)).items():
        if names is not None:
            for name in getattr(expected, kind):
                assert spell(name) in names, (form, kind)


@pytest.fixture(scope="module")
def made_up(tmp_path_factory):
    path = tmp_path_factory.mktemp("hostile") / "all.wick"
    return write_recording(path, HAZARDS.values(), samples=1, throws=1)


def test_no_format_is_left_out(hotwick):
    choices = hotwick.run("export", "a.wick", check=False).stderr.partition("-f: ")[2]
    assert set(re.findall(r"\w+", choices)) - {"or"} == {"html", *FORMATS}


@pytest.mark.parametrize("form", FORMATS)
def test_an_export_has_every_name(made_up, form):
    texts = {(b"a" + each + b"z").decode(errors="surrogateescape") for each in HAZARDS.values()}
    check_export(made_up, form, Names({f"App.{text}" for text in texts},
                                      {f"Type{text}" for text in texts}, texts, texts))


def test_collapsed_text_reads_back_with_every_sample(tmp_path):
    recording = write_recording(tmp_path / "a.wick", HAZARDS.values(), samples=1, start=b"# ")
    shown("export", recording, "--threads", "-o", tmp_path / "a.folded")
    before, after = (json.loads(shown("report", path, "--json"))
                     for path in (recording, tmp_path / "a.folded"))
    assert after["samples"] == before["samples"] > 0


def test_sqlite_has_the_heaps_walks(made_up, tmp_path):
    shown("export", made_up, "-o", tmp_path / "a.db")
    text = spelled((b"a" + HAZARDS["sql"] + b"z").decode())
    assert readers.sqlite(tmp_path / "a.db", """
        SELECT held_by, sum(live_bytes) AS live, census.name, census.bytes
        FROM alloc JOIN threads USING (thread_id) JOIN heap_walks USING (process_id)
        JOIN heap_census AS census USING (walk_id) WHERE process_id = 1""") == [
        {"held_by": f"{text} -> {text}", "live": 40 << 20, "name": text, "bytes": 40 << 20}]


def test_no_name_adds_to_the_pages_markup(made_up, tame, tmp_path):
    for name, recording in {"hostile.html": made_up, "tame.html": tame[0]}.items():
        shown("export", recording, "-o", tmp_path / name)
    assert tags_of(tmp_path / "hostile.html") == tags_of(tmp_path / "tame.html")


def test_a_real_programs_names_arrive_whole(runtime, tmp_path):
    profile = Hotwick(tmp_path).launch(runtime.workload("Hostile"), "-e", "all", "-i", "2ms")
    harmless(profile.target.stderr.encode())
    for event in ("cpu", "wall", "exceptions", "runtime"):
        shown("report", profile.path, "-e", event)
    for form in FORMATS:
        check_export(profile.path, form, Names({f"Type{NAME}.{NAME}"}, {f"Type{NAME}"}, {TEXT},
                                               {TEXT}))
