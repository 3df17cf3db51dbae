import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { after, before, describe, it } from "node:test";
import type { Browser } from "playwright-core";
import { Kind } from "../../src/profile/payload";
import { launch, type Report, visit } from "./report";
import { emptyShop, MS, tidOf, waitingShop } from "./waiting-shop";

const openTab = (report: Report) => report.text(".tabs [aria-pressed=true]");
const rows = (report: Report, label: string) => report.rows(label);
const threads = (report: Report) => report.texts(".lane.thread .name");

/** The place of a second of the 12, in the row of that name. */
async function placeOf(report: Report, name: string, second: number): Promise<[number, number]> {
  await report.settle();
  const canvas = await report.page.locator("main canvas").boundingBox();
  const row = await report.page.locator(".lane").getByText(name, { exact: true }).boundingBox();
  assert.ok(canvas && row);
  return [canvas.x + (canvas.width * second) / 12, row.y + row.height / 2];
}

async function reading(report: Report, name: string, second: number): Promise<string> {
  await report.page.mouse.move(...(await placeOf(report, name, second)));
  return report.text("[role=tooltip]");
}

async function colour(report: Report, name: string, second: number): Promise<string> {
  const place = await placeOf(report, name, second);
  return report.page.locator("main canvas").evaluate((canvas: HTMLCanvasElement, [x, y]) => {
    const { left, top } = canvas.getBoundingClientRect();
    const pixel = canvas.getContext("2d")?.getImageData(x - left, y - top, 1, 1).data ?? [];
    return [...pixel].map((part) => part.toString(16).padStart(2, "0")).join("");
  }, place);
}

describe("the page of every event", () => {
  let browser: Browser;
  let file: string;
  before(async () => {
    file = waitingShop().export();
    browser = await launch();
  });
  after(() => browser?.close());

  it("opens on a timeline of counters, pauses and the busy threads, in either theme", () =>
    visit(browser, file, async (report) => {
      assert.equal(await report.text(".tabs"), "CPU Wall Locks Exceptions Runtime Timeline");
      assert.deepEqual(await report.texts(".lane"), [
        "CPU max 50%",
        "Resident memory max 220 MB",
        "Collections and pauses",
        "main 102",
        "worker 103",
      ]);
      assert.match(await reading(report, "CPU", 3.5), /^CPU 50% of a core at 4.00 s$/);
      assert.match(await reading(report, "Resident memory", 3.5), /130 MB at 3.00 s$/);
      assert.match(
        await reading(report, "Collections and pauses", 9.2),
        /Collection, 540 ms at 9.000 s: G1 · System.gc\(\) · full · pause 540 ms · heap before 300 MB/,
      );
      assert.match(await reading(report, "worker", 1.5), /Blocked (\d+ ms) Lock wait \1$/);
      assert.match(await reading(report, "main", 7), /I\/O \d+ ms Exceptions 60$/);
      assert.match(await reading(report, "main", -1), /Running 6 s I\/O 6 s Exceptions 100$/);

      assert.equal(await colour(report, "CPU", 0.5), await colour(report, "CPU", 3.5));
      assert.equal(await colour(report, "main", 3.5), "2aa06aff");
      assert.equal(await colour(report, "main", 7.5), "3f86dcff");
      await report.page.emulateMedia({ colorScheme: "dark" });
      await report.page.getByLabel("Idle threads (1)").click();
      assert.deepEqual(await threads(report), ["main", "worker", "spare"]);
      assert.equal(await colour(report, "main", 7.5), "4a8ce0ff");
    }));

  it("opens a graph of the time and the thread that the timeline shows", () =>
    visit(browser, file, async (report) => {
      const { mouse } = report.page;
      await mouse.click(...(await placeOf(report, "main", 1)));
      await mouse.move(...(await placeOf(report, "main", 8)));
      await mouse.down();
      await mouse.move(...(await placeOf(report, "main", 11)));
      await mouse.up();
      assert.match(await report.text(".selection"), /^main, 8.0 s to 11.0 s/);
      await report.keys("Enter");
      assert.equal(await openTab(report), "Wall");
      assert.deepEqual(await report.methods(), ["com.shop.Db.query", "com.shop.Main.run"]);
      assert.match(await report.text(".narrowing"), /^I\/O 3(.0\d)? s$/);
      assert.equal(await report.text(".chosen-time b"), "8.0 s to 11.0 s");
      await report.keys("r", "Escape");
      assert.equal(await report.text(".narrowing"), "Running 6 s I/O 6 s");

      await report.page.goBack();
      await report.page.goBack();
      await report.press("Zoom in");
      await report.keys("Escape", "Escape", "+");
      assert.match(await report.text(".selection"), /^All threads, 0.5 s to 6.5 s/);
      await report.page.locator("#lanes").focus();
      await report.keys("End", "ArrowRight");
      assert.match(await report.text("[role=tooltip]"), /^worker 103 .* Blocked/);
    }));

  it("lists where wall time went, and leads from a row to its stacks", () =>
    visit(browser, file, async (report) => {
      await report.keys("2");
      assert.match(await report.text(".summary"), /Wall time 16 s Idle 20 s/);
      assert.equal(await report.text(".wall .legend"), "Running 37.5% Blocked 25.0% I/O 37.5%");
      assert.deepEqual(await rows(report, "Wall time"), [
        "6 s 37.5% Running com.shop. Cart.total (Cart.java:20) 1",
        "6 s 37.5% I/O com.shop. Db.query (Db.java:30) 1",
        "3 s 18.8% Blocked com.shop. Cart.add (Cart.java:40) 1",
        "1 s 6.3% Blocked com.shop. Index.put (Index.java:50) 1",
      ]);
      await report.page.getByRole("button", { name: "Cart.add" }).click();
      assert.deepEqual(await report.methods(), ["com.shop.Cart.add", "com.shop.Main.run"]);
      assert.equal(await report.text(".narrowing"), "Blocked 3 s Blocked at Cart.add:40 ×");
    }));

  it("labels each graph's frames in its own unit", async () => {
    const graphs = [
      ["2", "Stacks", "16 s"],
      ["3", "Waiters", "4 s"],
      ["3", "Holders", "4 s"],
      ["4", "Throws", "100"],
    ];
    await visit(browser, file, async (report) => {
      for (const [key, graph, total] of graphs) {
        await report.keys(key);
        const painted = await report.painted(() => report.press(graph));
        assert.deepEqual(painted.slice(0, 2), ["all", total]);
      }
    });
  });

  it("folds the wait for work out of wall time, and divides the rest by state", () =>
    visit(browser, file, async (report) => {
      await report.keys("2");
      await report.press("Stacks");
      assert.equal(await report.text(".narrowing"), "Running 6 s Blocked 4 s I/O 6 s Idle 20 s");
      assert.match(
        await report.tooltip(50, 1),
        /Main.run .*Total 100% 1,600 16 s.* Running 37.5% ?Blocked 25.0% ?I\/O 37.5%$/,
      );
      await report.page.getByLabel("Idle").click();
      assert.match(await report.tooltip(5, 1), /getTask .*Total 55.6% 2,000 20 s/);
      for (const state of ["Idle", "Running", "I/O"]) {
        await report.page.getByLabel(state).click();
      }
      assert.deepEqual((await report.methods()).slice(0, 2), [
        "com.shop.Cart.add",
        "com.shop.Index.put",
      ]);
      await report.page.getByLabel("Blocked").click();
      assert.match(await report.text(".notice"), /^No samples are in this selection/);
    }));

  it("leads from a lock to its waiters and to its holders, and from a site to its throws", () =>
    visit(browser, file, async (report) => {
      await report.keys("3");
      assert.deepEqual(await rows(report, "Locks"), [
        "3 s 75.0% com.shop. Cart com.shop. Cart.add (Cart.java:40) 100% com.shop. Cart.total :20 1 3 s 1",
        "1 s 25.0% com.shop. Index com.shop. Index.put (Index.java:50) 100% com.shop. Index.save :60 1 1 s 1",
      ]);
      await report.page.getByRole("button", { name: "Index.save" }).click();
      assert.deepEqual(await report.methods(), ["com.shop.Index.save", "com.shop.Main.run"]);
      assert.equal(await report.text(".chip"), "Holders of com.shop.Index at Index.put:50 ×");
      await report.press("Table");
      await report.page.getByRole("button", { name: "Cart.add" }).click();
      assert.match(await report.tooltip(50, 2), /^com.shop.Cart.add .*Total 100% 3 s/);

      await report.keys("4");
      assert.deepEqual(await rows(report, "Exceptions"), [
        "~80 80.0% java.io. IOException com.shop. Db.query (Db.java:30) 75.0% timed out 25.0% reset com.shop. Main.run",
        "~20 20.0% com.shop. Missing com.shop. Cart.total (Cart.java:20) no such item com.shop. Main.run",
      ]);
      await report.page.getByRole("button", { name: "Cart.total" }).click();
      assert.match(await report.tooltip(50, 3), /^com.shop.Missing Type .*Thrown Total 100% 20$/);
    }));

  it("sums what the runtime did, and searches its events", () =>
    visit(browser, file, async (report) => {
      await report.keys("5");
      assert.deepEqual(await rows(report, "Collections"), [
        "full System.gc() 1 540 ms 540 ms 540 ms 200 MB",
        "young Allocation 2 60 ms 40 ms 60 ms 400 MB",
      ]);
      assert.match(
        await report.text(".runtime"),
        /3 collections \(G1\) .* 600 ms, 5.0% of the time/,
      );
      assert.deepEqual(await rows(report, "Compilations"), ["C2 1 5 ms 2.0 KB"]);
      assert.equal(await report.text(".losses"), "3 dropped (25.0%)");
      await report.keys("/");
      await report.page.keyboard.type("cart");
      assert.deepEqual(await rows(report, "Events"), [
        "0.100 s Class load com.shop.Cart VM",
        "0.500 s 5 ms Compilation com.shop.Cart.total · C2 · code 2.0 KB VM",
      ]);
    }));

  it("opens on a deadlock, and keeps the target's text as text", () => {
    const markup = "</script><img src=x onerror=alert(1)>";
    const script = emptyShop();
    const stack = [script.frame(markup)];
    const pair = [script.thread("left"), script.thread(markup)];
    for (const thread of pair) {
      const wait = { at: 0, lasts: 12_000, weight: 12_000 * MS, texts: [markup], stack };
      script.event("lock", thread, { ...wait, numbers: [thread, tidOf(1 - thread), 1] });
    }
    const texts = [markup, markup, markup];
    script.event("exception", 1, {
      at: 1,
      texts,
      stack: [...stack, script.frame(markup, Kind.type)],
    });
    script.event("wall", 1, { at: 1, lasts: 10, texts: ["io", markup], stack });
    script.event("gc", 1, { at: 1, texts });
    script.event("counter", 1, { at: 1, texts: [markup], numbers: [1] });
    return visit(browser, script.export(), async (report) => {
      assert.deepEqual(await report.texts(".alarm li p"), [
        `left waits for a ${markup} that ${markup} holds`,
        `${markup} waits for a ${markup} that left holds`,
      ]);
      for (const key of "2456") {
        await report.keys(key);
        assert.ok((await report.text("main:not([hidden])")).includes(markup));
      }
      assert.ok((await reading(report, "Collections and pauses", 0.01)).includes(markup));
      assert.equal(await report.page.locator("img").count(), 0);
    });
  });

  it("names the call that waits, marks estimates, and takes a sum of pauses for no loss", () => {
    const script = emptyShop();
    const stack = [
      "com.shop.Cart.add",
      "java.util.concurrent.locks.ReentrantLock.lock",
      "jdk.internal.misc.Unsafe.park",
    ].map((name) => script.frame(name));
    for (const thread of [script.thread("left"), script.thread("right")]) {
      const wait = { at: 2000, lasts: 10_000, weight: 10_000 * MS, texts: ["Gate"], stack };
      script.event("lock", thread, { ...wait, numbers: [thread, tidOf(1 - thread), 1] });
      script.event("wall", thread, { at: 0, lasts: 1000, weight: 30, texts: ["running"], stack });
    }
    script.event("lock", 0, {
      at: 1,
      lasts: 1,
      weight: 8 * MS,
      texts: ["Gate"],
      numbers: [0],
      stack,
    });
    script.event("pause", 0, { at: 5000, lasts: 2, weight: 20, texts: ["other safepoints"] });
    return visit(browser, script.export(), async (report) => {
      assert.deepEqual(await report.texts(".alarm li:first-child .place"), [
        "java.util.concurrent.locks. ReentrantLock.lock",
        "com.shop. Cart.add",
      ]);
      assert.match(
        (await rows(report, "Locks"))[0],
        /Cart.add › ReentrantLock.lock .* ~10 10 s 2$/,
      );
      await report.keys("5");
      assert.deepEqual(await rows(report, "Events"), [
        "5.000 s 2 ms Pause other safepoints · the sum of 20 left",
      ]);
      assert.deepEqual(await report.texts(".left-out"), []);
      await report.keys("6");
      assert.equal(await colour(report, "left", 0.5), "2aa06aff", "few samples still fill a lane");
    });
  });

  it("leads from a lock of unknown type to its waiters", () => {
    const script = emptyShop(["locks"]);
    const stack = [script.frame("com.shop.Cart.add")];
    script.event("lock", script.thread("main"), { at: 1, lasts: 5, weight: 5 * MS, stack });
    return visit(browser, script.export(), async (report) => {
      await report.page.getByRole("button", { name: "Cart.add" }).click();
      assert.equal(await report.text(".chip"), "[unknown] at Cart.add ×");
      assert.deepEqual(await report.methods(), ["com.shop.Cart.add"]);
    });
  });

  it("fits every view into a narrow screen", () =>
    visit(
      browser,
      file,
      async (report) => {
        for (const key of "123456") {
          await report.keys(key);
          await report.settle();
          const tab = await report.page.locator(".tabs [aria-pressed=true]").boundingBox();
          assert.ok(tab && tab.x + tab.width <= 360, key);
          assert.equal(await report.page.evaluate(() => document.documentElement.scrollWidth), 360);
        }
      },
      { viewport: { width: 360, height: 700 } },
    ));

  it("has a view for the runtime alone, and says when an event did not happen", async () => {
    await visit(browser, waitingShop().export("-e", "runtime", "--from", "8s"), async (report) => {
      assert.equal(await report.text(".tabs"), "Runtime Timeline");
      assert.equal((await rows(report, "Collections")).length, 1);
      await report.keys("2");
      assert.equal(await report.text(".selection"), "All threads, 8.0 s to 12.0 s");
    });
    await visit(browser, emptyShop().export(), async (report) => {
      const titles: string[] = [];
      for (const key of "234") {
        await report.keys(key);
        titles.push(await report.text(".notice h2"));
      }
      assert.deepEqual(titles, [
        "No thread was sampled",
        "No wait for a lock was recorded",
        "No exception was recorded",
      ]);
    });
    await visit(
      browser,
      waitingShop().export("-e", "wall", "--thread", "spare"),
      async (report) => {
        assert.equal(await report.text(".notice h2"), "Every thread only waited for work");
        await report.press("Show where they waited");
        assert.deepEqual(await report.methods(), [
          "java.util.concurrent.ThreadPoolExecutor.getTask",
        ]);
      },
    );
  });

  it("stays small with a thousand threads and many events, and says what it left out", () => {
    const script = emptyShop();
    const stack = [script.frame("com.shop.Main.run")];
    for (let index = 0; index < 1000; index++) {
      const thread = script.thread(`t${index}`);
      const ran = 10 * (index + 1);
      script.event("wall", thread, {
        at: 0,
        lasts: ran,
        weight: ran / 10,
        texts: ["running"],
        stack,
      });
    }
    for (let index = 0; index < 21_000; index++) {
      script.event("pause", 0, {
        at: index >> 1,
        lasts: index === 20_999 ? 7 : 0,
        texts: ["Stop"],
      });
    }
    const page = script.export();
    assert.ok(statSync(page).size < 2_500_000);
    return visit(browser, page, async (report) => {
      const first = await threads(report);
      assert.ok(first[0] === "t999" && first.length < 50);
      await report.keys("End");
      assert.equal((await threads(report)).at(-1), "t0");
      await report.keys("/");
      await report.page.keyboard.type("t500");
      assert.deepEqual(await threads(report), ["t500"]);
      await report.press("Runtime");
      assert.match(await report.text(".left-out"), /Pause: 20,000 of 21,000/);
      await report.page.locator("#events").getByRole("button", { name: "Took" }).click();
      assert.equal((await rows(report, "Events"))[0], "10.499 s 7 ms Pause Stop t0");
    });
  });
});
