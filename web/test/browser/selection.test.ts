import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { after, before, describe, it } from "node:test";
import type { Browser } from "playwright-core";
import { leakyShop } from "./leaky-shop";
import { hotwick, scratchFile } from "./recordings";
import { launch, type Report, visit } from "./report";
import { timedShop } from "./timed-shop";
import { waitingShop } from "./waiting-shop";

const total = async (report: Report) =>
  /Total 100% ([\d,]+)/.exec(await report.tooltip(50, 0))?.[1];

describe("the selection and the address", () => {
  let browser: Browser;
  let file: string;
  before(async () => {
    file = timedShop().export();
    browser = await launch();
  });
  after(() => browser?.close());

  it("a drag or the keys select a time, which the graph, the table and the timeline follow", () =>
    visit(browser, file, async (report) => {
      await report.drag("#strip", [9.01 / 12, 0.5], [10.99 / 12, 0.5]);
      assert.equal(await report.address(), "#cpu?from=9&to=11");
      assert.equal(await total(report), "100");
      assert.equal(await report.text(".caption"), "CPU time: 1 s selected, of 10 s");
      assert.match((await report.rows("Methods"))[0], /^800 ms 80.0% .*G1:: ?mark/);
      await report.press("Timeline");
      assert.match(await report.text(".selection"), /^All threads, 9.0 s to 11.0 s/);
      await report.page.locator(".lane").getByText("timer").click({ force: true });
      await report.keys("1");
      assert.equal(await total(report), "20");
      await report.keys("x");
      assert.equal(await total(report), "1,000");
      await report.keys("r", "Home", "Shift+ArrowRight", "Shift+ArrowRight");
      assert.equal(await report.address(), "#cpu?from=0&to=0.55");
      await report.keys("Escape");
      assert.equal(await report.address(), "#cpu");
    }));

  it("the heat map lines up what recurs, in either theme, and selects within a second", () =>
    visit(browser, file, async (report) => {
      await report.keys("h");
      assert.match(await report.text(".heat-key"), /1 s, .* cells of 20 ms.* is 40 ms/);
      const cell = (column: number, row: number) =>
        report.page
          .locator("#heat-map canvas")
          .evaluate(
            (canvas: HTMLCanvasElement, [x, y]) =>
              String(canvas.getContext("2d")?.getImageData(x, y, 1, 1).data),
            [column, row],
          );
      const light = await cell(9, 12);
      assert.deepEqual(
        [await cell(11, 10), await cell(11, 9), await cell(11, 15)],
        [light, "0,0,0,0", "0,0,0,0"],
      );
      assert.notEqual(await cell(2, 12), light);
      await report.page.emulateMedia({ colorScheme: "dark" });
      await report.settle();
      assert.notEqual(await cell(9, 12), light);
      await report.drag("#heat-map", [9.5 / 12, 0.21], [9.5 / 12, 0.25]);
      assert.equal(await report.address(), "#cpu?from=9.2&to=9.26&heatmap");
      assert.equal(await total(report), "6");
      await report.page.mouse.move(0, 0);
      await report.page.locator("#heat-map").press("ArrowRight");
      assert.match(await report.text("[role=tooltip]"), /^10.20 s to 10.22 s CPU time: 40 ms$/);
    }));

  it("each table for a selection is that of an export with the same filters", async () => {
    const tables = {
      wall: ["Wall time"],
      locks: ["Locks"],
      exceptions: ["Exceptions", "Types"],
      runtime: ["Collections", "Pauses", "Compilations"],
    };
    async function read(page: string, query: string): Promise<string[][]> {
      const found: string[][] = [];
      await visit(browser, page, async (report) => {
        for (const [view, labels] of Object.entries(tables)) {
          await report.go(`#${view}${query}`);
          for (const label of labels) found.push(await report.rows(label));
        }
      });
      return found;
    }
    const whole = waitingShop().export();
    for (const [query, ...filters] of [
      ["?from=1.5&to=7.8", "--from", "1500ms", "--to", "7800ms"],
      ["?from=2.5&to=9.2", "--from", "2500ms", "--to", "9200ms"],
      ["?threads=0", "--thread", "main"],
    ]) {
      const selected = await read(whole, query);
      assert.ok(selected.flat().length >= 6);
      assert.deepEqual(selected, await read(waitingShop().export(...filters), ""), query);
    }
    // A waiter's holders are on other threads.
    assert.match(
      (await read(whole, "?threads=1&to=1"))[1].join("|"),
      /^1 s 100% .* 100% com.shop. Cart.total :20 1 1 s 1$/,
    );
  });

  it("live objects follow it, and the view says what cannot", () =>
    visit(browser, leakyShop().export(), async (report) => {
      assert.deepEqual(await report.texts(".scope-note"), []);
      await report.go("#memory?threads=1");
      assert.match(
        (await report.rows("Live objects by site")).join("|"),
        /^10 MB 100% com.shop. Entry[^|]*$/,
      );
      assert.match(await report.text(".scope-note"), /the census are of the whole recording/);
      assert.equal((await report.rows("Census"))[0], "45 MB 75.0% byte[] 41,000");
      await report.page.locator(".leak .size").first().click();
      assert.equal(await report.text(".current"), "com.shop. Cart.add 80.0% 40 MB");
    }));

  it("the address restores the state, and Back undoes it step by step", () =>
    visit(browser, file, async (report) => {
      await report.go("#cpu?from=1&to=3&threads=0-1");
      await report.keys("m", "i");
      await report.click(95, 1);
      await report.keys("/", ..."t.t&#");
      await report.press("Regular expression");
      await report.press("Lines");
      const address = await report.address();
      assert.match(
        address,
        /^#cpu\?from=1&to=3&threads=0-1&zoom=\d&search=t.t%26%23&pane=lines&regex&inverted&mine$/,
      );
      const before = await report.text("#app");
      await report.page.reload();
      assert.equal(await report.text("#app"), before);
      assert.equal(await report.page.inputValue("#search"), "t.t&#");
      await report.page.goBack();
      await report.page.goBack();
      assert.equal(await report.page.inputValue("#search"), "");
      assert.equal(await report.current(), "com.shop.Index.find");
      await report.page.goBack();
      assert.equal(await report.address(), "#cpu?from=1&to=3&threads=0-1&inverted&mine");
      assert.equal(await report.current(), "");
    }));

  it("a malformed address is harmless", () =>
    visit(
      browser,
      file,
      async (report) => {
        for (const hash of [
          "#%",
          "#__proto__?constructor=1&pane=toString",
          "#cpu?from=NaN&to=-1&threads=x-y&row=-1&zoom=..&states=9",
          "#cpu?from=5&to=2&threads=99-999999999&row=7&zoom=999999999.1",
          "#cpu?from=1e999&threads=0-999999999&method=%3Cimg%20src%3Dx%3E%E0%A4&search=(&regex",
        ]) {
          await report.go(hash);
          assert.equal(await total(report), "1,000", hash);
        }
      },
      { hash: "#?&=?" },
    ));

  it("a finding leads to its evidence, from whatever is selected", () =>
    visit(
      browser,
      file,
      async (report) => {
        const link = report.page.locator(".findings a", { hasText: "Cart.total" });
        assert.match(
          await report.text(".findings li"),
          /^Cart.total takes 80% .* 800 of 1,000 samples/,
        );
        await link.click();
        assert.equal(await report.address(), "#cpu?method=com.shop.Cart.total");
        assert.match(await report.text("[role=status]"), /^80.0% in the picked method/);
        await report.go("#cpu?method=com.shop.Cart.total&threads=2");
        assert.equal(await report.text("[role=status]"), "0% in the picked method 0 samples Clear");
        await report.keys("f");
        assert.deepEqual(await report.texts(".findings li"), []);
      },
      { hash: "#timeline?from=10&threads=2" },
    ));

  it("a file without times has all the rest", () => {
    const [text, page] = [scratchFile("collapsed"), scratchFile("html")];
    writeFileSync(text, "a.A.main;a.A.work 30\na.A.main 10\n");
    hotwick("export", text, "-o", page);
    return visit(
      browser,
      page,
      async (report) => {
        assert.match(await report.text(".selection-bar"), /This file has no times$/);
        assert.equal(await report.tooltip(50, 0), "All samples shown Share Samples Total 100% 40");
        await report.keys("h", "a");
        assert.deepEqual(await report.rows("Callers"), ["30 100% a. A.main"]);
      },
      { hash: "#timeline?from=1&to=2&heatmap" },
    );
  });
});
