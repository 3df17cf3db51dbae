import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import type { Browser } from "playwright-core";
import { Script } from "./recordings";
import { launch, type Report, visit } from "./report";

const ODD = "</script><img src=x onerror=alert(1)>";

const total = async (report: Report) =>
  /Total 100% ([\d,]+)/.exec(await report.tooltip(50, 0))?.[1];

/** One thread works for /cart, /pay and an odd endpoint, and for none. */
function endpoints(): Script {
  const script = new Script({ groups: ["exceptions"] }).process("hotspot", "21", ["java"]);
  const [thread, main] = [script.thread("pool"), script.frame("Shop.main")];
  for (const [endpoint, name, weight] of [
    ["/cart", "Cart", 60],
    ["/pay", "Pay", 20],
    [ODD, "Odd", 5],
    ["", "Chore", 15],
  ] as const) {
    const stack = [main, script.frame(`Shop.do${name}`)];
    script.add("labels", "endpoint", endpoint);
    script.sample(thread, weight, stack, 1000);
    const type = `${name}Error`;
    const thrown = [...stack, script.frame(type, 5)];
    script.event("exception", thread, { at: 2000, weight, texts: [type], stack: thrown });
  }
  return script;
}

describe("labels", () => {
  let browser: Browser;
  before(async () => {
    browser = await launch();
  });
  after(() => browser?.close());

  it("a click or a glob chooses a label, which graphs, tables and the address follow", () =>
    visit(browser, endpoints().export(), async (report) => {
      await report.keys("b");
      const listed = await report.page.locator(".labels .row .name").allTextContents();
      assert.deepEqual(listed, ["endpoint=/cart", "endpoint=/pay", `endpoint=${ODD}`]);
      await report.page.getByTitle("endpoint=/pay").click();
      await report.keys("Escape");
      assert.equal(await report.address(), "#cpu?label=endpoint%3D%2Fpay");
      assert.equal(await total(report), "20");
      assert.equal(await report.text(".caption"), "CPU time: 200 ms selected, of 1 s");
      for (const [condition, samples] of [
        ["endpoint=", "15"],
        ["endpoint=/*", "80"],
      ]) {
        await report.keys("b");
        await report.page.getByLabel("Search labels").fill(condition);
        await report.keys("Enter", "Escape");
        assert.equal(await total(report), samples);
      }
      await report.press("Exceptions");
      const shown = await report.text("main:visible");
      assert.match(shown, /CartError.*PayError/);
      assert.doesNotMatch(shown, /OddError|ChoreError/);
      await report.keys("1", "x");
      assert.equal(await total(report), "100");
    }));

  it("a filtered page has no other label", () =>
    visit(browser, endpoints().export("--label", "endpoint=/pay"), async (report) => {
      assert.equal(await total(report), "20");
      assert.doesNotMatch(await report.page.content(), /\/cart/);
    }));
});
