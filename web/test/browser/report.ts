import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { ROW_HEIGHT } from "../../src/graph/layout";

function findChromium(): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    folders.map((folder) => join(folder, name)),
  );
  const found = process.env.CHROMIUM || candidates.find((path) => existsSync(path));
  assert.ok(found, "No Chromium is on PATH. Install it, or put its path in CHROMIUM.");
  return found;
}

export function launch(): Promise<Browser> {
  return chromium.launch({
    executablePath: findChromium(),
    args: ["--disable-gpu", "--disable-quic", "--disable-sync"],
  });
}

/** An open page, in the words of its user. */
export class Report {
  constructor(readonly page: Page) {}

  /** After the page has drawn what the last action caused. */
  async settle(): Promise<void> {
    await this.page.evaluate(
      () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
    );
  }

  /** With each run of white space as one blank. */
  async texts(selector: string): Promise<string[]> {
    await this.settle();
    const texts = await this.page.locator(selector).allInnerTexts();
    return texts.map((text) => text.replace(/\s+/g, " ").trim());
  }

  async text(selector: string): Promise<string> {
    return (await this.texts(selector)).join(" ");
  }

  /** The names of the table's rows. */
  async methods(): Promise<string[]> {
    await this.settle();
    return this.page.locator(".methods .method-name").allTextContents();
  }

  /** The name of the selected or zoomed frame. */
  async current(): Promise<string> {
    await this.settle();
    return (await this.page.locator(".current .method-name").allTextContents()).join("");
  }

  /** `percent` is of the graph's width, and `row` counts from the top of the view. */
  async point(percent: number, row: number): Promise<[number, number]> {
    await this.settle();
    const box = await this.page.locator("main canvas").boundingBox();
    assert.ok(box);
    return [box.x + (box.width * percent) / 100, box.y + (row + 0.5) * ROW_HEIGHT];
  }

  async tooltip(percent: number, row: number): Promise<string> {
    await this.page.mouse.move(...(await this.point(percent, row)));
    return this.text("[role=tooltip]");
  }

  async click(percent: number, row: number): Promise<void> {
    await this.page.mouse.click(...(await this.point(percent, row)));
  }

  /** The texts that canvases were given during `action`. */
  async painted(action: () => Promise<void>): Promise<string[]> {
    const texts = await this.page.evaluateHandle(() => {
      const seen: string[] = [];
      CanvasRenderingContext2D.prototype.fillText = (text) => seen.push(text);
      return seen;
    });
    await action();
    await this.settle();
    return texts.jsonValue();
  }

  press(name: string): Promise<void> {
    return this.page.getByRole("button", { name, exact: true }).click();
  }

  async keys(...keys: string[]): Promise<void> {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** From "#" on. */
  async address(): Promise<string> {
    await this.settle();
    return this.page.evaluate(() => location.hash);
  }

  /** As if it were typed into the address bar. */
  async go(hash: string): Promise<void> {
    await this.page.evaluate((it) => location.assign(it), hash);
    await this.settle();
  }

  /** The places are shares of the element's width and height. */
  async drag(selector: string, from: number[], to: number[]): Promise<void> {
    await this.settle();
    const box = await this.page.locator(selector).boundingBox();
    assert.ok(box);
    const { mouse } = this.page;
    await mouse.move(box.x + from[0] * box.width, box.y + from[1] * box.height);
    await mouse.down();
    await mouse.move(box.x + to[0] * box.width, box.y + to[1] * box.height);
    await mouse.up();
  }

  rows(label: string): Promise<string[]> {
    return this.texts(`[aria-label="${label}"] :is(tbody tr, .rows .row)`);
  }

  /** Red, green, blue and alpha, from above the row's text. */
  async colour(percent: number, row: number): Promise<number[]> {
    await this.settle();
    return this.page.locator("main canvas").evaluate(
      (canvas: HTMLCanvasElement, [share, y]) => {
        const pixel = canvas
          .getContext("2d")
          ?.getImageData(canvas.width * share, y * devicePixelRatio, 1, 1);
        return [...(pixel?.data ?? [])];
      },
      [percent / 100, row * ROW_HEIGHT + 1],
    );
  }
}

/** Fails if the page logs an error, opens a dialog or asks for anything but its own file. */
export async function visit(
  browser: Browser,
  file: string,
  use: (report: Report) => Promise<void>,
  { hash = "", ...options }: BrowserContextOptions & { hash?: string } = {},
): Promise<void> {
  const url = pathToFileURL(file).href;
  const viewport = { width: 1280, height: 900 };
  const page = await browser.newPage({ viewport, offline: true, ...options });
  const faults: string[] = [];
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on(
    "request",
    (request) => request.url().split("#")[0] !== url && faults.push(request.url()),
  );
  page.on("dialog", (dialog) => {
    faults.push(`dialog: ${dialog.message()}`);
    return dialog.dismiss();
  });
  try {
    await page.goto(url + hash);
    await use(new Report(page));
    assert.deepEqual(faults, []);
  } finally {
    await page.close();
  }
}
