import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import type { Browser } from "playwright-core";
import { Script } from "./recordings";
import { launch, visit } from "./report";

let browser: Browser;
before(async () => {
  browser = await launch();
});
after(() => browser.close());

const MB = 2 ** 20;
const HOSTILE = "</script><img src=x onerror=alert(1)>";
const LIBC = "/lib/libc.so.6";

/** Times are milliseconds from the fixture's start. */
function curve(limit: number): string {
  const readings = [1, 2, 3, 4, 5, 6, 7, 8].map(
    (at) =>
      `{"time_ns":170000000${at}000000000,"rss_bytes":${at * 30 * MB},"cgroup_bytes":${at * 32 * MB}}`,
  );
  return `"memory":[${readings}],"memory_limit_bytes":${limit}`;
}

function shop(options: ConstructorParameters<typeof Script>[0]) {
  const script = new Script(options).process("hotspot", "21", ["java", "Shop"]);
  const [main, ...pool] = ["main", "pool-1", "pool-2"].map((name) => script.thread(name));
  const [run, parse] = ["Shop.main", "Shop.parse"].map((name, index) =>
    script.frame(name, 0, 0, "", "Shop.java", 10 + index),
  );
  script.sample(main, 50, [run], 1000);
  script.sample(main, 30, [run, parse], 7000);
  return { script, main, pool, run, parse };
}

test("a crash opens first, with all of its parts", async () => {
  const { script, main, pool, run, parse } = shop({ groups: ["exceptions"] });
  const strlen = script.frame("strlen", 1, 0, LIBC);
  const thrown = script.frame("Busy", 5);
  script.event("exception", main, { at: 7500, texts: ["Busy", "later"], stack: [run, thrown] });
  for (const thread of pool) {
    script.event("thread_at_crash", thread, { at: 8000, texts: ["parked"], stack: [run] });
  }
  const details = JSON.stringify({
    cause: "signal",
    signal_name: "SIGSEGV",
    code: "SEGV_MAPERR",
    address: "0x8",
    pc: "0x7f01",
    printed: `at ${HOSTILE}`,
    registers: { rip: "0x7f01", rdi: "0x8" },
    instruction: { bytes: "48 8b 07", text: "mov rax, [rdi]" },
    libraries: [
      { path: "/lib/libm.so", build_id: "aa" },
      { path: LIBC, build_id: "c0ffee" },
    ],
  });
  script.event("crash", main, {
    at: 8000,
    texts: ["SIGSEGV", HOSTILE, `${details.slice(0, -1)},${curve(256 * MB)}}`],
    numbers: [11, 134],
    stack: [run, ...Array(500).fill(parse), strlen],
  });

  await visit(browser, script.export(), async (report) => {
    assert.equal(await report.text(".tabs [aria-pressed=true]"), "Crash");
    const alarm = await report.text(".crash .alarm");
    assert.match(alarm, /^Process 101 crashed at 8.0s: SIGSEGV \(SEGV_MAPERR\) at address 0x8\./);
    assert.ok(alarm.includes(HOSTILE));
    assert.match(alarm, /Instruction mov rax, \[rdi\] .*Exit code 134$/);
    const stack = (await report.texts(".dying li")).map((row) => row.replaceAll(" ", ""));
    assert.deepEqual(stack, [
      "0strlenlibc.so.6",
      "1Shop.parseShop.java:11500timesinarow",
      "501Shop.mainShop.java:10",
    ]);
    assert.ok((await report.text(".printed")).includes(`at ${HOSTILE}`));
    assert.equal(await report.text(".registers dl"), "rip 0x7f01 rdi 0x8");
    assert.match(await report.text(".others"), /^2 other threads pool-1 \(103\), pool-2 .* parked/);
    assert.match((await report.rows("Libraries"))[0], /libc.so.6 c0ffee yes/);
    assert.match((await report.rows("Samples")).join(), /^30 .*Shop.parse$/);
    assert.match((await report.rows("Exceptions"))[0], /500 ms 1 Busy later/);
    assert.match(await report.text(".crash"), /Collections: not recorded; that takes -e runtime/);
    assert.match(await report.text(".curve p"), /240 MB.* 256 MB of a limit of 256 MB/);
    assert.equal(await report.page.locator(".curve .limit").count(), 1);

    await report.press("CPU");
    assert.equal((await report.methods())[0], "Shop.main");
    await report.page.locator(".findings a").first().click();
    assert.equal(await report.text(".tabs [aria-pressed=true]"), "Crash");
  });
});

test("running out of memory opens first, and a save is a note", async () => {
  const { script, main, run, parse } = shop({ allocInterval: MB, live: true });
  const load = script.frame("Shop.load", 0, 0, "", "Shop.java", 7);
  script.add("alloc", main, 2000, 40 * MB, 40 * MB, 1, 0, run, load, script.frame("byte[]", 5));
  script.add("sweep", 7900, 1, MB, 41 * MB, 1);
  const texts = ["heap", "Java heap space"];
  script.event("out_of_memory", main, { at: 8000, texts, stack: [run, parse] });
  script.event("save", main, { at: 9000, texts: ["heap>90%", "the heap was 97% full"] });

  await visit(browser, script.export(), async (report) => {
    assert.match(await report.text(".crash .alarm"), /ran out of heap at 8.0s\. Java heap space/);
    assert.deepEqual(await report.rows("Largest live sites"), [
      "40 MB byte[] Shop.load (Shop.java:7)",
    ]);
    assert.match(await report.text(".notes"), /saved this at 9.0s, on 'heap>90%': the heap was 97/);
  });
});
