import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, describe, it } from "node:test";
import type { Browser } from "playwright-core";
import { leakyShop } from "./leaky-shop";
import { launch, type Report, visit } from "./report";
import { shop } from "./shop";

const openTab = (report: Report) => report.text(".tabs [aria-pressed=true]");
const rows = (report: Report, label: string) => report.texts(`[aria-label="${label}"] tbody tr`);

describe("the page of a heap", () => {
  let browser: Browser;
  let file: string;
  before(async () => {
    file = leakyShop({ gcDetail: true }).export();
    browser = await launch();
  });
  after(() => browser?.close());

  it("opens on the leaks, and has the sites, the census and the collections", () =>
    visit(browser, file, async (report) => {
      assert.deepEqual(await report.texts(".tabs button"), [
        "CPU",
        "Allocations",
        "Live",
        "Memory",
        "Timeline",
      ]);
      assert.equal(await openTab(report), "Memory");
      assert.deepEqual(await report.texts(".leak .size"), [
        "40 MB growing 3.3 MB/s",
        "10 MB grew 1.7 MB/s until 5.7 s",
      ]);
      assert.deepEqual(await report.texts(".leak .site"), [
        "byte[] allocated at com.shop. Cart.add (Cart.java:20)",
        "com.shop. Entry[] allocated at com.shop. Audit.log (Audit.java:8) through java.util. ArrayList.add",
      ]);
      assert.deepEqual(await report.texts(".leak:first-child .chain li"), [
        "static Carts.ALL",
        "LinkedList.first",
        "LinkedList$Node.next ×1,200",
        "Cart.items",
      ]);
      assert.equal(
        await report.text(".walks"),
        "The walk of the heap paused the program for 120 ms.",
      );
      assert.match(
        await report.text(".summary"),
        /Allocated 500 MB Still live 50 MB Live samples 100 Interval 512 KB 40 MB dropped \(8.0%\).* 1 thinned$/,
      );
      assert.match(
        (await rows(report, "Live objects by site"))[0],
        /^40 MB 80.0% byte\[\] .* growing 6.\d+ s 25 41,000 40 MB$/,
      );

      assert.equal((await rows(report, "Census"))[0], "45 MB 75.0% byte[] 41,000");
      await report.press("Show more (6 left)");
      await report.page.locator(".census").getByRole("button", { name: "Objects" }).click();
      const census = await rows(report, "Census");
      assert.deepEqual([census.length, census[1]], [16, "1.0 MB 1.7% com.shop. Type14 1,014"]);
      assert.deepEqual(await rows(report, "Generations"), [
        "0 10 20 ms 30 MB 10 MB",
        "2 2 4 ms 6.0 MB 2.0 MB",
      ]);
      assert.equal((await rows(report, "Collections"))[1], "1.500 s 0 2 ms 3.0 MB 1.0 MB");
      assert.match(
        (await rows(report, "Promoted sites")).join("|"),
        /^9.5 MB com.shop. Request [^|]*$/,
      );
    }));

  it("plots the heap, and reads it out to the pointer and to the keys", () =>
    visit(browser, file, async (report) => {
      const axes = () => report.page.locator(".axes text").allTextContents();
      assert.equal((await report.texts(".key li")).length, 4);
      assert.deepEqual((await axes()).slice(0, 6), [
        "0",
        "20 MB",
        "40 MB",
        "60 MB",
        "80 MB",
        "0 s",
      ]);
      await report.page.locator(".plot").hover();
      assert.match(
        await report.text("[role=tooltip]"),
        /^\d\d MB live at [56][.\d]* s Heap in use/,
      );
      await report.page.locator(".plot").press("End");
      assert.equal(
        await report.text("[role=tooltip]"),
        "50 MB live at 12 s Heap in use, as the runtime counts it 68 MB Entry[] at Audit.log :8 10 MB byte[] at Cart.add :20 40 MB",
      );
      await report.page.locator(".key input").uncheck();
      await report.settle();
      assert.equal(await report.page.locator("polyline").count(), 0);
      assert.ok(!(await axes()).includes("80 MB"));
    }));

  it("shows a leak or a site in its flame graph, and goes back", () =>
    visit(browser, file, async (report) => {
      await report.keys("Tab", "Tab", "Enter");
      assert.equal(await openTab(report), "Live");
      assert.equal(await report.text(".current"), "com.shop. Audit.log 20.0% 10 MB");
      assert.match(await report.tooltip(50, 1), /^com.shop.Entry\[\] Type/);
      await report.keys("ArrowDown");
      assert.equal(await report.current(), "com.shop.Main.main");
      await report.page.goBack();
      await report.page.locator(".leak .size").first().click();
      assert.equal(await report.text(".current"), "com.shop. Cart.add 80.0% 40 MB");
      await report.keys("4");
      await report.page.locator("#promoted td").first().click();
      assert.equal(await openTab(report), "Allocations");
      assert.equal(await report.text(".current"), "com.shop. Page.render 2.0% 10 MB");
    }));

  it("explores allocations in bytes, and each view keeps its state", () =>
    visit(browser, file, async (report) => {
      await report.press("Allocations");
      assert.match(await report.text(".summary"), /Allocated 500 MB Rate 42 MB\/s Samples 920 /);
      assert.match(
        await report.tooltip(40, 2),
        /Share Bytes Total 82.0% 410 MB Self 82.0% 410 MB$/,
      );
      assert.equal(await report.tooltip(40, 3), "char[] Type Share Bytes Total 80.0% 400 MB");
      const [[red, green], [codeRed, codeGreen]] = [
        await report.colour(40, 3),
        await report.colour(40, 2),
      ];
      assert.ok(red > green && codeRed < codeGreen);
      await report.page.selectOption(".methods select", "Type");
      assert.deepEqual((await report.methods()).slice(0, 2), ["char[]", "byte[]"]);
      await report.page.fill("#search", "entry");
      assert.equal(await report.text(".outcome"), "2.0% matched 10 MB");
      await report.page.click("#threads");
      await report.page.getByTitle("Show only worker-1").click();
      await report.keys("Escape");
      await report.press("Inverted");
      assert.match(await report.tooltip(50, 1), /^char\[\] .* 97.6% 400 MB$/);

      await report.keys("1");
      assert.equal(await report.text(".notice h2"), "No samples are in this selection");
      await report.press("Clear the selection");
      assert.match(await report.tooltip(50, 2), /Samples Time Total 100% 100 1 s/);
      await report.page.goBack();
      await report.settle();
      await report.keys("2");
      assert.equal(await report.text("#threads"), "worker-1 · 82.0%");
      assert.equal(await report.text(".outcome"), "2.4% matched 10 MB");
    }));

  it("holds only the chosen event, and what passes the filters", async () => {
    const filtered = leakyShop().export("--thread", "main");
    assert.doesNotMatch(readFileSync(filtered, "utf8"), /Audit|ArrayList/);
    await visit(browser, filtered, async (report) => {
      assert.deepEqual(await report.texts(".leak .size b"), ["40 MB"]);
    });
    await visit(browser, leakyShop().export("-e", "alloc", "--from", "6s"), async (report) => {
      assert.match(await report.text(".summary"), /Allocated 206 MB Rate 34 MB\/s/);
      assert.deepEqual(await report.texts(".tabs, .memory"), []);
    });
    await visit(browser, shop().export(), async (report) => {
      assert.deepEqual(await report.texts(".tabs, .memory, .sampling"), ["CPU Timeline"]);
    });
  });

  it("folds what is small, and names the process among several", () => {
    const script = leakyShop({ smallPart: true }).process("coreclr", "10", ["dotnet"]);
    return visit(browser, script.export(), async (report) => {
      assert.equal((await report.texts(".leaked")).length, 2);
      assert.equal((await report.texts(".leak .size"))[0], "40 MB growing 3.3 MB/s");
      await report.press("Show 512 KB more, from 1 site");
      assert.match(
        (await report.texts(".leaked"))[1],
        /^with 512 KB of com.shop. Cart .*:20, java \(pid 101\)\) held by .*step5 7 more steps Hop.step13 .*step19$/,
      );
      await report.press("and by 1 smaller path");
      assert.match(
        await report.text(".leak:last-child"),
        / 9.5 MB held by thread .* 512 KB held by JNI global$/,
      );
      await report.press("7 more steps");
      assert.match(await report.text(".leak"), /step5 Hop.step6 /);
      assert.equal((await report.texts(".key li"))[1], "Other sites");
      await report.page.locator(".key button").last().click();
      assert.equal(await report.current(), "com.shop.Cart.add");
    });
  });

  it("says so when it found no leak, could not walk, or cannot tell", async () => {
    await visit(browser, leakyShop({ released: true }).export(), async (report) => {
      assert.match(await report.text("#leaks"), /^No leak was found .* less than about 4.0 MB/);
      assert.match(
        await report.text(".problem"),
        /^40 MB of byte\[\] from com.shop.Cart.add \(Cart.java:20\) piled up/,
      );
      await report.keys("3");
      assert.equal(await report.text(".notice h2"), "No sampled object is still live");
    });
    await visit(
      browser,
      leakyShop({ problem: "the heap is too large" }).export(),
      async (report) => {
        assert.match(
          await report.text(".walks"),
          /^There are no paths and no census: the heap is too large. Without/,
        );
        assert.equal((await report.texts(".leak")).length, 2);
        assert.deepEqual(await report.texts(".chain, .census, #collections"), []);
      },
    );
    await visit(browser, leakyShop({ collects: false, problem: null }).export(), async (report) => {
      assert.equal(await openTab(report), "CPU");
      await report.keys("4");
      assert.match(await report.text("#leaks"), /^Leaks cannot be told yet No collection ran/);
      assert.match(await report.text(".summary"), /Still live unknown/);
    });
  });

  it("keeps long names with markup as text, and within a narrow dark screen", () => {
    const suffix = `</script><img src=x onerror=alert(1)>${"x".repeat(200)}`;
    return visit(
      browser,
      leakyShop({ suffix, gcDetail: true }).export(),
      async (report) => {
        await report.page.locator(".plot").press("End");
        for (const part of [
          ".leak .site",
          ".chain",
          ".key",
          ".tooltip",
          "#sites",
          ".census",
          "#promoted",
        ]) {
          assert.ok((await report.text(part)).includes(suffix), part);
        }
        assert.equal(await report.page.locator("script, img").count(), 2);
        const widths = await report.page
          .locator("html, .memory")
          .evaluateAll((all) => all.map((each) => each.scrollWidth));
        assert.ok(Math.max(...widths) <= 360, `${widths}`);
      },
      { viewport: { width: 360, height: 700 }, colorScheme: "dark" },
    );
  });
});
