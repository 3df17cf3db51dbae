// The exports for other viewers, as speedscope's own viewer reads them.

import assert from "node:assert/strict";
import { resolve } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import type { Browser } from "playwright-core";
import { Script, scratchFile } from "./recordings";
import { launch } from "./report";

const VIEWER = pathToFileURL(resolve("node_modules/speedscope/dist/release/index.html")).href;
const ODD = 'Odd."quoted";<b>\\';

/** At 10 ms a sample. The second thread's time must stay out of the first's. */
function script(): Script {
  const recording = new Script().process("hotspot", "21", ["java"]);
  const [busy, other] = [recording.thread("busy"), recording.thread("other")];
  const [main, total, odd] = ["Shop.main", "Cart.total", ODD].map((name) => recording.frame(name));
  recording.sample(busy, 300, [main, total]);
  recording.sample(other, 50, [main, odd]);
  recording.sample(busy, 200, [main, total, total, odd]);
  recording.sample(busy, 100, [main]);
  return recording;
}

/** The list of threads, and then the first one's methods as "total self name". */
async function tableOf(browser: Browser, file: string): Promise<string[]> {
  const page = await browser.newPage({ offline: true });
  await page.goto(VIEWER);
  await page.locator("input[type=file]").setInputFiles(file);
  await page.getByText("Sandwich").click();
  await page.getByText("Shop.main").waitFor();
  const rows = await page.locator("tr").allInnerTexts();
  const cells = rows.map((row) => row.replace(/\(.*?%\)/g, "").replace(/\s+/g, " "));
  return cells.map((row) => row.trim()).filter((row) => /^\d/.test(row));
}

for (const ending of ["speedscope.json", "trace.json"]) {
  test(`a ${ending} has each method's times and name`, async () => {
    const file = script().exportTo(scratchFile(ending));
    const browser = await launch();
    assert.deepEqual(await tableOf(browser, file).finally(() => browser.close()), [
      "1busy (pid 101, tid 102)6.00s",
      "2other (pid 101, tid 103)500.00ms",
      "5.00s 3.00s Cart.total",
      `2.00s 2.00s ${ODD}`,
      "6.00s 1.00s Shop.main",
    ]);
  });
}
