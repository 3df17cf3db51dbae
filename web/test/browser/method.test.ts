import assert from "node:assert/strict";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, before, describe, it } from "node:test";
import type { Browser } from "playwright-core";
import { Kind } from "../../src/profile/payload";
import { Script, scratchFile } from "./recordings";
import { launch, visit } from "./report";
import { timedShop } from "./timed-shop";

const MARKUP = "</script><img src=x onerror=alert(1)>";

function folderOf(files: Record<string, string | Buffer>): string {
  const folder = scratchFile("src");
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

describe("a method's calls, lines and hits", () => {
  let browser: Browser;
  let file: string;
  before(async () => {
    file = timedShop().export();
    browser = await launch();
  });
  after(() => browser?.close());

  it("the call tree opens its hot path, and follows the keys, the search and inversion", () =>
    visit(browser, file, async (report) => {
      await report.keys("v");
      assert.deepEqual(await report.rows("Call tree"), [
        "9.2 s 92.0% 0 s 0% java.lang. Thread.run",
        "9.2 s 92.0% 0 s 0% com.shop. Main.run",
        "8 s 80.0% 2 s 20.0% com.shop. Cart.total",
        "6 s 60.0% 6 s 60.0% java.util. HashMap.get",
        "1.2 s 12.0% 0 s 0% com.shop. Index.find",
        "800 ms 8.0% 800 ms 8.0% G1::mark",
      ]);
      await report.keys("ArrowDown", "ArrowLeft");
      assert.equal((await report.rows("Call tree")).length, 2);
      await report.keys("/", ..."hashmap", "Enter", "Enter");
      assert.match(await report.text(".call-tree [aria-selected=true]"), /^1.2 s .*HashMap.get$/);
      await report.keys("Escape", "ArrowLeft", "Enter");
      assert.equal((await report.rows("Call tree")).length, 2);
      await report.keys("i");
      assert.match((await report.rows("Call tree"))[0], /^7.2 s 72.0% 7.2 s .*HashMap.get$/);
    }));

  it("callers and callees lead from method to method", () =>
    visit(browser, file, async (report) => {
      await report.keys("a");
      assert.deepEqual(await report.rows("Callers"), [
        "6 s 83.3% com.shop. Cart.total",
        "1.2 s 16.7% com.shop. Index.find",
      ]);
      await report.page.getByRole("grid", { name: "Callers" }).press("ArrowDown");
      await report.keys("Enter");
      assert.equal(await report.text(".subject"), "com.shop. Cart.total total 80.0%, self 20.0%");
      assert.deepEqual(await report.rows("Callees"), ["6 s 75.0% java.util. HashMap.get"]);
      await report.keys("l");
      assert.deepEqual(await report.rows("Lines"), ["2 s 20.0% 2 s 20.0% 3", "6 s 60.0% 4"]);
      assert.match(await report.text(".source > p"), /--source DIR/);
    }));

  it("my code only gives a library's time to its caller, and loses no sample", () =>
    visit(browser, file, async (report) => {
      await report.keys("m");
      assert.deepEqual(await report.methods(), [
        "com.shop.Cart.total",
        "com.shop.Index.find",
        "[other code]",
        "com.shop.Main.run",
      ]);
      assert.match(await report.tooltip(5, 2), /^com.shop.Cart.total .*Self 80.0%/);
      assert.match(await report.tooltip(99, 1), /^\[other code\] .*Total 8.0%/);
    }));

  it("the source shows as text, whatever its line ends, its encoding and its content", () => {
    const first = folderOf({
      "main/com/shop/Cart.java": `\ufeffclass Cart {\r\n\r\n\tx\t= 1;\r\n${MARKUP}\x1b\u202e\r}`,
      "main/com/other/Cart.java": "wrong",
      "main/com/shop/HashMap.java": "package com.shop;\nwrong",
    });
    const second = folderOf({
      "Index.java": Buffer.from("\ufeffpackage com.shop;\n// 🔥", "utf16le"),
    });
    return visit(
      browser,
      timedShop().export("--source", first, "--source", second),
      async (report) => {
        const code = () => report.page.locator(".source .code").allTextContents();
        assert.match(await report.text(".source > p"), /no folder of --source has HashMap.java/);
        await report.go("#cpu?method=com.shop.Cart.total&pane=lines");
        assert.deepEqual(await code(), [
          "class Cart {",
          "",
          "    x   = 1;",
          `${MARKUP}\\x1b\\u202e`,
          "}",
        ]);
        assert.match(await report.text(".source [aria-selected=true]"), /^6 s 60.0% 4 /);
        assert.equal(await report.page.locator("script, img").count(), 2);
        await report.go("#cpu?method=com.shop.Index.find&pane=lines");
        assert.deepEqual(await code(), ["package com.shop;", "// 🔥", ""]);
        assert.match(await report.text(".source > p"), /shorter than the one that was compiled/);
      },
      { hash: "#cpu?pane=lines" },
    );
  });

  it("a file's name reaches nothing outside the folder, and nothing but source in it", () => {
    const outer = folderOf({
      "Out.cs": "SECRET",
      "lib/Far.cs": "SECRET",
      "in/key.pem": "SECRET",
      "in/.git/Hidden.cs": "SECRET",
      "in/Big.cs": "SECRET".repeat(200_000),
      "in/a/Twin.cs": "SECRET",
      "in/b/Twin.cs": "SECRET",
      "in/a/Built.cs": "built on Windows",
      "in/b/Built.cs": "SECRET",
    });
    symlinkSync("../Out.cs", join(outer, "in/Link.cs"));
    symlinkSync(join(outer, "lib"), join(outer, "in/lib"));
    const script = new Script().process("coreclr", "10", ["dotnet"]);
    const thread = script.thread("main");
    for (const name of [
      "../Out.cs",
      join(outer, "Out.cs"),
      "./Link.cs",
      "lib/Far.cs",
      "./key.pem",
      ".git/Hidden.cs",
      "/Big.cs",
      "/Twin.cs",
      "C:\\work\\a\\Built.cs",
    ]) {
      script.sample(thread, 1, [
        script.frame(`App.Work${name.length}`, Kind.managed, 0, "", name, 1),
      ]);
    }
    const page = readFileSync(script.export("--source", join(outer, "in")), "utf8");
    assert.doesNotMatch(page, /SECRET/);
    for (const text of [
      "built on Windows",
      "Big.cs is larger than",
      "several files could be Twin.cs",
    ])
      assert.ok(page.includes(text), text);
    assert.throws(() => script.export("--source", join(outer, "absent")), /give --source a folder/);
    assert.throws(
      () => script.exportTo(scratchFile("collapsed"), "--source", outer),
      /is for -f html/,
    );
  });

  it("a probe has its counts, and hits with their values and stacks", () => {
    const script = new Script({ cpu: false, probe: true }).process("hotspot", "21", ["java"]);
    const thread = script.thread("main");
    const stack = [
      script.frame("Main.run", Kind.managed, 0, "", "Main.java", 9),
      script.frame(MARKUP),
    ];
    const hit = (at: number, lasts: number, values: string) =>
      script.event("hit", thread, {
        at,
        lasts,
        stack,
        texts: [MARKUP, `{"probe":"trace",${values}}`],
      });
    hit(1000, 5, '"args":[9007199254740993],"result":true');
    hit(4000, 70, `"args":["${MARKUP}"],"exception":"Boom"`);
    const counts =
      '{"probe":"trace","p50_ns":2000,"p99_ns":5000000,"max_ns":70000000,"hits":3,"dropped":1}';
    script.event("summary", thread, { at: 11_000, texts: [MARKUP, counts], numbers: [1200, 1] });
    return visit(browser, script.export(), async (report) => {
      assert.deepEqual(await report.rows("Probed methods"), [
        `${MARKUP} trace 1,200 1 2 µs 5 ms 70 ms 3 1`,
      ]);
      assert.equal(
        (await report.rows("Hits"))[0],
        `1.000 s 5 ms ${MARKUP} main args [9007199254740993] · result true`,
      );
      await report.press("4.000 s");
      await report.page.reload();
      assert.equal(
        await report.text(".hit"),
        `${MARKUP} at 4.000 s args ["${MARKUP}"] exception "Boom" Stack ${MARKUP} Main.run (Main.java:9)`,
      );
      await report.go("#probes?to=2");
      assert.equal((await report.rows("Hits")).length, 1);
      assert.match(await report.text(".scope-note"), /all of the time/);
      await report.go("#probe");
      assert.match(await report.tooltip(50, 1), /^Main.run .*Hits Total 100% 2/);
      assert.equal(await report.page.locator("script, img").count(), 2);
    });
  });
});
