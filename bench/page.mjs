// Times the page of a large recording in Chromium. docs/page.md describes the method.
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { cpus, loadavg, tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parseArgs } from "node:util";

const USAGE = `usage: bench/page [--samples 1000000] [--stacks 100000] [--runs 5]

Opens the page of a generated recording, each time in a new Chromium, and times what a user does.
It fails if the median time to open is 2 s or more, or that of a zoom 100 ms or more.`;
const LIMITS_MS = { Open: 2000, Zoom: 100 };
const ROW_HEIGHT = 19;
const root = fileURLToPath(new URL("..", import.meta.url));

function findChromium() {
  const paths = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    process.env.PATH.split(delimiter).map((folder) => join(folder, name)),
  );
  return process.env.CHROMIUM || paths.find((path) => existsSync(path));
}

/** Runs in the page. It times each input, up to the end of the frame that shows its effect. */
function watch() {
  const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  async function timeOf({ timeStamp }) {
    await painted();
    return performance.now() - timeStamp;
  }
  function onInput(event) {
    window.latest = timeOf(event);
  }
  for (const type of ["pointerup", "keydown", "input"]) addEventListener(type, onInput, true);
  window.opened = (async () => {
    while (
      !document.querySelector("#graph canvas")?.width ||
      !document.querySelector(".methods .rows .row")
    )
      await painted();
    await painted();
    return performance.now();
  })();
}

async function measure(page, file, note) {
  await page.addInitScript(watch);
  await page.goto(pathToFileURL(file).href);
  note("Open", await page.evaluate(() => window.opened));
  async function time(name, action) {
    const before = await page.evaluate(() => location.hash);
    await action();
    note(name, await page.evaluate(() => window.latest));
    if ((await page.evaluate(() => location.hash)) === before)
      throw new Error(`"${name}" did nothing`);
  }
  const press = (key) => () => page.keyboard.press(key);
  async function clickRow(row) {
    const { x, y } = await page.locator("#graph").boundingBox();
    await page.mouse.click(x + 2, y + (row + 0.5) * ROW_HEIGHT);
  }

  await page.locator("#graph").evaluate((graph) => graph.scrollTo(0, 190));
  for (const row of [4, 6, 8]) await time("Zoom", () => clickRow(row));
  await time("Zoom out", press("Escape"));
  await time("Invert", press("i"));
  for (const row of [1, 2]) await time("Zoom, inverted", () => clickRow(row));
  await time("Invert", press("i"));
  await time("Select a time", async () => {
    const { x, y, width } = await page.locator("#strip").boundingBox();
    await page.mouse.move(x + width / 4, y + 5);
    await page.mouse.down();
    await page.mouse.move(x + width / 2, y + 5);
    await page.mouse.up();
  });
  await time("Select all", press("x"));
  await time("Heat map", press("h"));
  await time("Call tree", press("v"));
  await time("Callers and callees", press("a"));
  await time("Lines", press("l"));
  await page.keyboard.press("l");
  await page.keyboard.press("v");
  await time("Search", () => page.fill("#search", "handle12"));
  await page.keyboard.press("Escape");
  await time("My code only", press("m"));
}

function writePage(scratch, { samples, stacks }) {
  const [recording, file] = [join(scratch, "big.wick"), join(scratch, "big.html")];
  const build = join(root, "build/release");
  execFileSync(join(build, "web/page_recording"), [recording, samples, stacks]);
  const start = performance.now();
  execFileSync(process.env.HOTWICK || join(build, "bin/hotwick"), [
    "export",
    recording,
    "-o",
    file,
  ]);
  const seconds = ((performance.now() - start) / 1000).toFixed(2);
  const megabytes = (statSync(file).size / 2 ** 20).toFixed(1);
  console.log(
    `${samples} samples in ${stacks} stacks: a page of ${megabytes} MB, written in ${seconds} s.`,
  );
  return file;
}

async function main(options) {
  const { chromium } = createRequire(join(root, "web/package.json"))("playwright-core");
  const scratch = mkdtempSync(join(tmpdir(), "hotwick-bench-"));
  process.on("exit", () => rmSync(scratch, { recursive: true }));
  console.log(
    `${cpus()[0].model}, ${cpus().length} cores, load average ${loadavg()[0].toFixed(1)}.`,
  );
  const file = writePage(scratch, options);
  const times = new Map();
  const note = (name, ms) => times.set(name, [...(times.get(name) ?? []), ms]);
  for (let run = 0; run < Number(options.runs); run++) {
    const browser = await chromium.launch({
      executablePath: findChromium(),
      args: ["--disable-gpu"],
    });
    if (run === 0) console.log(`Chromium ${browser.version()}, without a GPU.\n`);
    const page = await browser.newPage({ viewport: { width: 1600, height: 1000 }, offline: true });
    await measure(page, file, note).finally(() => browser.close());
  }
  console.log("| Action | Median | Slowest |\n|---|--:|--:|");
  for (const [name, all] of times) {
    const median = all.sort((a, b) => a - b)[all.length >> 1];
    const isSlow = median >= (LIMITS_MS[name] ?? Infinity);
    console.log(
      `| ${name} | ${median.toFixed(0)} ms${isSlow ? ", too slow" : ""} | ${all.at(-1).toFixed(0)} ms |`,
    );
    if (isSlow) process.exitCode = 1;
  }
}

const { values } = parseArgs({
  options: {
    samples: { type: "string", default: "1000000" },
    stacks: { type: "string", default: "100000" },
    runs: { type: "string", default: "5" },
    help: { type: "boolean" },
  },
});
if (values.help) console.log(USAGE);
else await main(values);
